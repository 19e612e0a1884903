import {
  checkName,
  failpoint,
  hasCode,
  interpret,
  type Payload,
  prepareEvent,
  type RawEvent,
  RunledgerError,
} from "@runledger/events";
import { erasedBy, erasuresOf, type Place, type SessionLog } from "@runledger/ledger";
import { trustedCursors } from "@runledger/projections";
import { type EventRef, findEvent } from "../context/decisions.ts";
import type { Engine } from "../engine.ts";
import { retryConflicts } from "../journal/conflicts.ts";
import { Journal } from "../journal/journal.ts";
import { Blanks } from "./blanks.ts";
import { addChore, choresOf, type EraseNote } from "./chores.ts";
import { derivedIn, reachOf, requestsThatHeld } from "./derived.ts";
import { holdersOf } from "./family.ts";
import { Quotes } from "./quotes.ts";
import { scrub } from "./scrub.ts";

/** The options of `ledger.erase`. */
export interface EraseOptions {
  /** Why, for whoever reads the ledger. It is recorded, so it must not repeat what is erased. */
  reason?: string;
  actor?: string;
  /** Changes nothing, and tells which sessions hold the event and which events quote it. */
  dryRun?: boolean;
}

/** An event, and a session that holds it. */
export interface Located {
  session: string;
  seq: number;
  id: string;
  type: string;
}

/** What an erasure did. */
export interface Erasure {
  event: Located;
  /** The sessions that hold the event, each with the seqs of the summaries, prunes and requests that went with it. */
  sessions: { session: string; derived: number[] }[];
  /** Later events that repeat some of its words, and earlier copies of it. They are left for the operator to judge. */
  quotedBy: Located[];
}

const MAX_TRIES = 1000;

/** Erases one payload and all that was made from it. Doing so again finishes whatever is left. */
export async function erase(engine: Engine, log: SessionLog, ref: EventRef, options: EraseOptions): Promise<Erasure> {
  const { ledger } = engine.stores;
  if (ledger.cannotErase) throw new RunledgerError("unsupported", ledger.cannotErase);
  const { reason, actor, dryRun } = options;
  if (actor !== undefined) checkName("actor", actor);
  const event = await findEvent(log, ref);
  const { id: eventId, seq, type } = event;
  prepareEvent({ type: "payload.erased", payload: { eventId, seq, reason } }, "options");
  const target: Place = [event.session, seq];
  const note: EraseNote = { kind: "erase", target, eventId, reason, actor, ...(await reachOf(log, event)) };

  // Only now can the payload be compared with anything.
  const { quotedBy, sessions } = await survey(engine, note, event.erased ? undefined : new Quotes(event.payload));
  const located = { session: log.name, seq, id: eventId, type };
  if (dryRun) return { event: located, sessions, quotedBy };
  const begun = (await choresOf(ledger)).find((each) => each.note.kind === "erase" && each.note.eventId === eventId);
  const id = begun?.id ?? (await addChore(ledger, { ...note, blanks: [target] }));
  return { event: located, sessions: await finishErasure(engine, id, note), quotedBy };
}

async function liveHolders(engine: Engine, place: Place): Promise<SessionLog[]> {
  const logs: SessionLog[] = [];
  for (const info of await holdersOf(engine.stores.ledger, place))
    if (!info.retired) logs.push(await engine.events.open(info));
  return logs;
}

/** Reads all that the erasure will have to, so that damage or an unknown event stops it before it has started. */
async function survey(engine: Engine, note: EraseNote, quotes: Quotes | undefined): Promise<Omit<Erasure, "event">> {
  const quotedBy: Located[] = [];
  const readThrough = new Map<string, number>();
  const sessions: Erasure["sessions"] = [];
  for (const log of await liveHolders(engine, note.root)) {
    await trustedCursors(engine.stores.projections, log);
    const to = (await recordOf(log, note))?.at ?? (await log.head()).seq;
    const derived = await derivedIn(log, note, { from: note.root[1], to });
    sessions.push({ session: log.name, derived });
    const going = new Set(derived);
    for await (const raw of unread(log, readThrough)) {
      const { id, seq, type, payload } = raw;
      interpret(raw, log.name);
      if (id === note.eventId || going.has(seq)) continue;
      if (seq > note.target[1] ? quotes?.foundIn(payload) : quotes?.copiedIn(payload))
        quotedBy.push({ session: log.name, seq, id, type });
    }
  }
  return { sessions, quotedBy };
}

/** A session's events, less those that were read in a relative. `readThrough` says how far, by who recorded them. */
async function* unread(log: SessionLog, readThrough: Map<string, number>): AsyncGenerator<RawEvent, void> {
  for (const { uid, from, to } of log.segments) {
    for await (const raw of log.read({ from: (readThrough.get(uid) ?? from - 1) + 1, to })) {
      readThrough.set(uid, raw.seq);
      yield raw;
    }
  }
}

/**
 * Payloads go first and the events that record it after, so whoever reads such an event can no longer read the
 * payloads. Each step is safe to repeat.
 */
export async function finishErasure(engine: Engine, id: string, note: EraseNote): Promise<Erasure["sessions"]> {
  const { ledger } = engine.stores;
  failpoint("erase.noted");
  await engine.events.blank(note.target);
  failpoint("erase.blanked");
  const blanks = new Blanks(engine, id, note);
  const done = new Map<SessionLog, number[]>();
  // A fork may be made meanwhile, and another process may be finishing this erasure too.
  for (let count = -1; count !== done.size; ) {
    if (await blanks.adopt()) done.clear();
    count = done.size;
    for (const log of await liveHolders(engine, note.root)) {
      if (!done.has(log)) done.set(log, await eraseIn(new Journal(engine, log), blanks, note).catch(ifDeleted([])));
    }
  }
  failpoint("erase.recorded");
  for (const log of done.keys()) await engine.rebuild(log, Object.values(engine.workers)).catch(ifDeleted(undefined));
  failpoint("erase.purged");
  await scrub(engine);
  await blanks.end();
  await ledger.endChore(id);
  return [...done].map(([log, derived]) => ({ session: log.name, derived }));
}

/** A session that is deleted meanwhile needs nothing more, and must not keep the erasure from the others. */
function ifDeleted<T>(result: T): (error: unknown) => T {
  return (error) => {
    if (hasCode(error, "session_not_found")) return result;
    throw error;
  };
}

/** Where the session records this erasure, and what it took with it there. */
async function recordOf(log: SessionLog, note: EraseNote): Promise<{ at: number; derived: number[] } | undefined> {
  const [uid, seq] = note.target;
  if (log.ownerOf(seq) !== uid) return undefined;
  for await (const erasure of erasuresOf(log, { from: seq }))
    if (erasure.seq === seq) return { at: erasure.at, derived: erasure.derived ?? [] };
  return undefined;
}

/** Erases what one session derived from the payload, and records it all there. It gives the seqs of the former. */
async function eraseIn(journal: Journal, blanks: Blanks, note: EraseNote): Promise<number[]> {
  const { log } = journal;
  let range: { from: number; to: number } | undefined;
  return retryConflicts(async () => {
    const isFirst = range === undefined;
    range = { from: range ? range.to + 1 : note.root[1], to: (await log.head()).seq };
    const recorded = await recordOf(log, note);
    // An agent that is at work here has not seen the erasure yet, so any request that it adds may hold the payload.
    const requests = isFirst ? "summarised" : "all";
    if (!recorded) await blanks.take(log, await derivedIn(log, note, { ...range, requests }));
    if (!recorded && isFirst) await blanks.take(log, await requestsThatHeld(journal, range));
    // Even if another process has recorded the erasure, it may not have known all that this one took.
    const payload = await factFor(log, blanks, note);
    const drafts = payload ? [prepareEvent({ type: "payload.erased", payload, actor: note.actor }, "event")] : [];
    if (payload) await journal.append(drafts, { expectedSeq: range.to });
    return recorded ? [...recorded.derived, ...(payload ? erasedBy(payload) : [])] : (payload?.derived ?? []);
  }, MAX_TRIES);
}

/** The event that accounts for this erasure's blanks in a session, unless they all are accounted for. */
async function factFor(
  log: SessionLog,
  blanks: Blanks,
  { reason, target: [owner, target], root }: EraseNote,
): Promise<Payload<"payload.erased"> | undefined> {
  const seqs = new Set([...(log.ownerOf(target) === owner ? [target] : []), ...blanks.heldBy(log)]);
  for await (const erasure of erasuresOf(log, { from: root[1] })) for (const seq of erasedBy(erasure)) seqs.delete(seq);
  const [seq, ...rest] = seqs;
  const first = seq === undefined ? undefined : await log.event(seq);
  if (!first?.erased) return undefined;
  return { eventId: first.id, seq: first.seq, reason, derived: rest.length > 0 ? rest : undefined };
}
