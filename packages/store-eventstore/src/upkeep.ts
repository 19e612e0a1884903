import { RunledgerError } from "@runledger/events";
import { recordsDoNotFollow, type StoredOperation, sessionInUse, type Upkeep } from "@runledger/ledger";
import * as z from "zod";
import { freeChunks } from "./chunks.ts";
import type { Directory } from "./directory.ts";
import { STREAM } from "./layout.ts";
import { baseOf, exists, newLife, type Sessions, untilWon } from "./sessions.ts";
import { parse, type Streams } from "./streams.ts";
import { Writer } from "./write.ts";

const CANNOT_ERASE =
  "EventStoreDB cannot change or remove one event of a stream. Delete the session and its forks, then run a scavenge " +
  "on each node. To keep the rest of the session, first export it to a ledger in SQLite or PostgreSQL and erase there.";
const UNSCAVENGED =
  "EventStoreDB keeps the events on disk, and readable in $all, until you run a scavenge on each node.";

export function eventStoreUpkeep(sessions: Sessions, directory: Directory): Upkeep {
  const { streams } = sessions;
  return {
    cannotErase: CANNOT_ERASE,
    erase: () => Promise.reject(new RunledgerError("unsupported", CANNOT_ERASE)),
    setName: (uid, name) => directory.setName(uid, name),
    forks: (uid) => directory.forks(uid),
    truncate: (uid, throughSeq) => truncate(sessions, uid, throughSeq),
    async restore(info, records, blobs) {
      const writer = new Writer(sessions);
      await untilWon(info.uid, async () => {
        const tail = await sessions.load(info.uid);
        if (records[0]?.seq !== (tail.head?.seq ?? baseOf(tail.state ?? info)) + 1) {
          throw recordsDoNotFollow(info.uid);
        }
        if (exists(tail)) return (await writer.write(tail, records, blobs)) || undefined;
        // The session is made first and empty, so that `truncate` can reach the chunks that a crash would leave.
        await directory.announce(tail, info.parent);
        await sessions.mark(tail, { state: newLife(tail, info) });
        return undefined;
      });
    },
    extent: async (uid) => (await sessions.load(uid)).head?.seq ?? 0,
    async scrub() {
      streams.connection.closed.throwIfAborted();
      return [{ code: "unscavenged", message: UNSCAVENGED }];
    },
    addPendingOperation: async ({ id, note }) =>
      void (await streams.add(STREAM.pendingOperations, { type: "chore", data: { id, note } })),
    pendingOperations: async () => (await readPendingOperations(streams)).open,
    async endPendingOperation(id) {
      await streams.add(STREAM.pendingOperations, { type: "chore", data: { id } });
      const { idleAt } = await readPendingOperations(streams);
      await streams.dropBefore(STREAM.pendingOperations, idleAt);
    },
  };
}

/** One mark starts a new life, which hides all records at once. It is the last event, which a scavenge keeps. */
async function truncate(sessions: Sessions, uid: string, throughSeq: number): Promise<void> {
  const state = await untilWon(uid, async () => {
    const tail = await sessions.existing(uid);
    if (tail.state.name !== undefined) throw sessionInUse(uid);
    if (tail.head && throughSeq > baseOf(tail.state)) return tail.state;
    return (await sessions.mark(tail, { state: newLife(tail, tail.state) }))?.state;
  });
  // Free the chunks of every earlier life, because an earlier call may have crashed at this point.
  for (let life = 0; life < state.life; life++) await freeChunks(sessions.streams, STREAM.chunks(uid, life));
  await sessions.streams.dropBefore(STREAM.session(uid), state.start);
}

/** An event without a note ends the pending operation. */
const operationEvent = z.object({ id: z.string(), note: z.string().optional() });

/** `idleAt` is the last revision at which no operation was pending, so earlier events need never be read again. */
async function readPendingOperations(streams: Streams): Promise<{ open: StoredOperation[]; idleAt: number }> {
  const open = new Map<string, StoredOperation>();
  let idleAt = 0;
  for await (const event of streams.scan(STREAM.pendingOperations)) {
    const { id, note } = parse(operationEvent, event);
    if (note === undefined) open.delete(id);
    else open.set(id, { id, note });
    if (open.size === 0) idleAt = event.revision;
  }
  return { open: [...open.values()].sort((a, b) => (a.id < b.id ? -1 : 1)), idleAt };
}
