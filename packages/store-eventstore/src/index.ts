import { Lock, RunledgerError } from "@runledger/events";
import type { LedgerStore } from "@runledger/ledger";
import { Chunks } from "./chunks.ts";
import { Connection } from "./connection.ts";
import { Directory } from "./directory.ts";
import { loadDriver } from "./driver.ts";
import { watchAll } from "./feed.ts";
import { openLayout } from "./layout.ts";
import { parseLocation } from "./location.ts";
import { readPage } from "./read.ts";
import { exists, Sessions } from "./sessions.ts";
import { Streams } from "./streams.ts";
import { eventStoreUpkeep } from "./upkeep.ts";
import { append } from "./write.ts";

const NO_BACKUP = "Back EventStoreDB up by the server's own procedure. `runledger export` copies one session.";

/** Opens the ledger at an `esdb://` or `kurrentdb://` URL. Without `create`, a missing one is an error. */
export async function openEventStoreLedger(url: string, options: { create: boolean }): Promise<LedgerStore> {
  const location = parseLocation(url);
  const streams = new Streams(new Connection(location, await loadDriver(location)));
  try {
    return eventStoreLedger(streams, await openLayout(streams, options.create));
  } catch (error) {
    streams.connection.close();
    throw error;
  }
}

function eventStoreLedger(streams: Streams, ledgerId: string): LedgerStore {
  const sessions = new Sessions(streams);
  const directory = new Directory(sessions);
  const queued = perSessionQueue();
  return {
    ...eventStoreUpkeep(sessions, directory),
    createSession: (info, first) => directory.create(info, first),
    findSession: (by) => directory.find(by),
    listSessions: (afterUid) => directory.list(afterUid),
    async head(uid) {
      const { state, head } = await sessions.load(uid);
      return state?.name === undefined ? undefined : head;
    },
    append: (uid, request) => queued(uid, () => append(sessions, uid, request)),
    async read(uid, range) {
      const tail = await sessions.load(uid);
      return exists(tail) ? readPage(streams, tail, range) : [];
    },
    async blob(uid, digest) {
      const tail = await sessions.load(uid);
      return exists(tail) ? new Chunks(streams, tail).getMedia(digest) : undefined;
    },
    watch: (watch) => watchAll(streams, ledgerId, watch),
    changes: (reader) => directory.changes(reader),
    backup: () => Promise.reject(new RunledgerError("unsupported", NO_BACKUP)),
    close: async () => streams.connection.close(),
  };
}

/** Queues this process's appends to each session. Otherwise all but one would lose the race and have to retry. */
function perSessionQueue(): <T>(uid: string, job: () => Promise<T>) => Promise<T> {
  const queues = new Map<string, { lock: Lock; jobs: number }>();
  return async (uid, job) => {
    const queue = queues.get(uid) ?? { lock: new Lock(), jobs: 0 };
    queues.set(uid, queue);
    queue.jobs++;
    try {
      return await queue.lock.run(job);
    } finally {
      if (--queue.jobs === 0) queues.delete(uid);
    }
  };
}
