import {
  addPendingOperation,
  checkedInUse,
  type EventRef,
  findEvent,
  flag,
  optionsSchema,
  type PendingErasure,
  pendingOperationsOf,
  retryConflicts,
  type SessionWriter,
} from "@runledger/engine";
import { checkName, failpoint, prepareEvent, RunledgerError } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import type * as z from "zod";
import { ifDeleted, liveHolders } from "../family.ts";
import { type Scrubbed, scrub } from "../scrub.ts";
import { derivedIn, takeDerived } from "./derived.ts";
import { dryRun } from "./dry-run.ts";
import { ErasedPayloads } from "./erased-payloads.ts";
import {
  copyFingerprintToSession,
  derivedBy,
  erasureEventFor,
  pendingErasureOf,
  recordedErasureOf,
} from "./erasure-events.ts";
import { type Located, QuoteSearch } from "./quote-search.ts";
import type { EraseServices } from "./services.ts";

export const eraseOptions = optionsSchema({
  /** Why, for whoever reads the ledger. It is recorded, so it must not repeat what is erased. */
  reason: checkedInUse<string>(),
  actor: checkedInUse<string>(),
  /** Changes nothing, and gives the result that the erasure would. */
  dryRun: flag,
});

/** The options of `ledger.erase`. */
export interface EraseOptions extends z.input<typeof eraseOptions> {}

/** What an erasure did. */
export interface Erasure extends Scrubbed {
  event: Located;
  /** The sessions that hold the event, each with the seqs of the summaries, prunes and requests that went with it. */
  sessions: { session: string; derived: number[] }[];
  /** Events that repeat some of its words, there or in threads and subagents. They are left for the operator to judge. */
  quotedBy: Located[];
  /** Requests and tools that had no outcome yet. What they bring is not compared with the payload. */
  underWay: Located[];
}

const MAX_TRIES = 1000;

/** Erases one payload and all that was made from it. Doing so again finishes whatever is left. */
export async function erase(
  engine: EraseServices,
  log: SessionLog,
  ref: EventRef,
  options: EraseOptions,
): Promise<Erasure> {
  const { ledger } = engine.stores;
  if (ledger.cannotErase) throw new RunledgerError("unsupported", ledger.cannotErase);
  const { reason, actor } = options;
  if (actor !== undefined) checkName("actor", actor);
  const event = await findEvent(log, ref);
  const { id: eventId, seq, type } = event;
  prepareEvent({ type: "payload.erased", payload: { eventId, seq, reason } }, "options");
  const note: PendingErasure = { ...(await pendingErasureOf(engine, log, event)), reason, actor };

  // This reads all that the erasure will have to, so damage or an unknown event stops it before it has started.
  const search = new QuoteSearch(engine, note, event);
  await search.run();
  const { sessions, ...scrubbed } = options.dryRun
    ? { sessions: await dryRun(engine, note) }
    : await start(engine, note);
  // An agent that is at work may have recorded an answer meanwhile.
  if (!options.dryRun) await search.run();
  const gone = new Map(sessions.map(({ session, derived }) => [session, new Set([seq, ...derived])]));
  const stays = (each: Located): boolean => !gone.get(each.session)?.has(each.seq);
  return {
    event: { session: log.name, seq, id: eventId, type },
    sessions,
    quotedBy: search.quotedBy.filter(stays),
    underWay: search.underWay.filter(stays),
    ...scrubbed,
  };
}

async function start(engine: EraseServices, note: PendingErasure): ReturnType<typeof finishErasure> {
  const { ledger } = engine.stores;
  for (const { id, note: begun } of await pendingOperationsOf(ledger)) {
    if (begun.kind === "erase" && begun.eventId === note.eventId)
      return finishErasure(engine, id, { ...note, fingerprint: begun.fingerprint });
  }
  return finishErasure(engine, await addPendingOperation(ledger, { ...note, blanks: [note.target] }), note);
}

/**
 * Payloads go first and the events that record it after, so whoever reads such an event can no longer read the
 * payloads. Each step is safe to repeat.
 */
export async function finishErasure(
  engine: EraseServices,
  id: string,
  note: PendingErasure,
): Promise<Pick<Erasure, "sessions" | "remains">> {
  const { ledger } = engine.stores;
  failpoint("erase.noted");
  await engine.events.blank(note.target);
  failpoint("erase.blanked");
  const blanks = new ErasedPayloads(engine.events, id, note);
  const done = new Map<SessionLog, number[]>();
  // A fork may be made meanwhile, and another process may be finishing this erasure too.
  for (let count = -1; count !== done.size; ) {
    if (await blanks.adopt()) done.clear();
    count = done.size;
    for (const log of await liveHolders(engine.events, note.root)) {
      if (!done.has(log)) done.set(log, await eraseIn(engine.writer(log), blanks, note).catch(ifDeleted([])));
    }
  }
  for (const log of done.keys()) await copyFingerprintToSession(engine, log, note).catch(ifDeleted(undefined));
  failpoint("erase.recorded");
  for (const log of done.keys())
    await engine.projections.rebuild(log, Object.values(engine.projections.builtIn)).catch(ifDeleted(undefined));
  failpoint("erase.purged");
  const scrubbed = await scrub(engine.stores);
  await blanks.end();
  await ledger.endPendingOperation(id);
  return { sessions: [...done].map(([log, derived]) => ({ session: log.name, derived })), ...scrubbed };
}

/** Erases what one session derived from the payload, and records it all there. It gives the seqs of the former. */
async function eraseIn(writer: SessionWriter, blanks: ErasedPayloads, note: PendingErasure): Promise<number[]> {
  const { log } = writer;
  let range: { from: number; to: number } | undefined;
  return retryConflicts(async () => {
    const isFirst = range === undefined;
    range = { from: range ? range.to + 1 : note.root[1], to: (await log.head()).seq };
    const recorded = await recordedErasureOf(log, note.target);
    const take = (seqs: readonly number[]): Promise<void> => blanks.take(log, seqs);
    if (!recorded && isFirst) await takeDerived(writer, note, range, take);
    // An agent that is at work here has not seen the erasure yet, so any request that it adds may hold the payload.
    else if (!recorded) await take(await derivedIn(log, note, { ...range, requests: "all" }));
    // Even if another process has recorded the erasure, it may not have known all that this one took.
    const payload = await erasureEventFor(log, blanks.taken, note);
    const drafts = payload ? [prepareEvent({ type: "payload.erased", payload, actor: note.actor }, "event")] : [];
    if (payload) await writer.append(drafts, { expectedSeq: range.to });
    return derivedBy(recorded, payload);
  }, MAX_TRIES);
}
