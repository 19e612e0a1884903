import {
  checkName,
  failpoint,
  hasCode,
  interpret,
  type Payload,
  prepareEvent,
  RunledgerError,
} from "@runledger/events";
import { erasedBy, erasureIn, type Place, type SessionLog } from "@runledger/ledger";
import { trustedCursors } from "@runledger/projections";
import { type EventRef, findEvent } from "../decisions.ts";
import type { Engine } from "../engine.ts";
import { Journal } from "../journal.ts";
import { addChore, choresOf, type EraseNote } from "./chores.ts";
import { derivedIn, reachOf, requestsThatHeld } from "./derived.ts";
import { holdersOf } from "./family.ts";
import { Quotes } from "./quotes.ts";
import { scrub } from "./scrub.ts";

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
  /** Later events that repeat some of its words. They are left as they are, for the operator to judge. */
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
  const id = await addChore(ledger, { ...note, blanks: [target] });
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
  const quotedBy = new Map<string, Located>();
  const sessions: Erasure["sessions"] = [];
  for (const log of await liveHolders(engine, note.root)) {
    await trustedCursors(engine.stores.projections, log);
    const to = (await recordOf(log, note))?.at ?? (await log.head()).seq;
    const derived = await derivedIn(log, note, { from: note.root[1], to });
    sessions.push({ session: log.name, derived });
    const going = new Set(derived);
    for await (const raw of log.read()) {
      const { id, seq, type, payload } = raw;
      interpret(raw, log.name);
      if (seq > note.target[1] && !going.has(seq) && !quotedBy.has(id) && quotes?.foundIn(payload))
        quotedBy.set(id, { session: log.name, seq, id, type });
    }
  }
  return { sessions, quotedBy: [...quotedBy.values()] };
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
  const done = new Map<SessionLog, number[]>();
  // A fork may be made meanwhile.
  for (let count = -1; count !== done.size; ) {
    count = done.size;
    for (const log of await liveHolders(engine, note.root)) {
      if (!done.has(log)) done.set(log, await eraseIn(new Journal(engine, log), id, note));
    }
  }
  failpoint("erase.recorded");
  for (const log of done.keys()) await engine.rebuild(log, Object.values(engine.workers));
  failpoint("erase.purged");
  await scrub(engine);
  for (const chore of await choresOf(ledger))
    if (chore.note.kind === "derived" && chore.note.of === id) await ledger.endChore(chore.id);
  await ledger.endChore(id);
  return [...done].map(([log, derived]) => ({ session: log.name, derived }));
}

/** Where the session records this erasure, and what it took with it there. */
async function recordOf(log: SessionLog, note: EraseNote): Promise<{ at: number; derived: number[] } | undefined> {
  const [uid, seq] = note.target;
  if (log.ownerOf(seq) !== uid) return undefined;
  for await (const event of log.read({ from: seq, types: ["payload.erased"] })) {
    const erasure = erasureIn(event);
    if (erasure?.seq === seq) return { at: event.seq, derived: erasure.derived ?? [] };
  }
  return undefined;
}

/** Erases what one session derived from the payload, and records it all there. It gives the seqs of the former. */
async function eraseIn(journal: Journal, id: string, note: EraseNote): Promise<number[]> {
  const { engine, log } = journal;
  const blank = async (seqs: readonly number[]): Promise<void> => {
    const blanks = seqs.map((seq): Place => [log.ownerOf(seq), seq]);
    if (blanks.length > 0) await addChore(engine.stores.ledger, { kind: "derived", of: id, blanks });
    for (const place of blanks) await engine.events.blank(place);
    failpoint("erase.derived");
  };
  const recorded = await recordOf(log, note);
  if (recorded) return recorded.derived;

  let range = { from: note.root[1], to: (await log.head()).seq };
  await blank(await derivedIn(log, note, range));
  await blank(await requestsThatHeld(journal, range));
  for (let tries = 1; ; tries++) {
    const payload = await factFor(engine, log, id, note);
    try {
      const drafts = payload ? [prepareEvent({ type: "payload.erased", payload, actor: note.actor }, "event")] : [];
      if (payload) await journal.append(drafts, { expectedSeq: range.to });
      return payload?.derived ?? [];
    } catch (error) {
      if (!hasCode(error, "conflict") || tries === MAX_TRIES) throw error;
    }
    // An agent that is at work here has not seen the erasure yet, so what it has added may derive from the payload.
    range = { from: range.to + 1, to: (await log.head()).seq };
    const raced = await recordOf(log, note);
    if (raced) return raced.derived;
    await blank(await derivedIn(log, note, { ...range, allRequests: true }));
  }
}

/** The event that accounts for this erasure's blanks in a session, unless they all are accounted for. */
async function factFor(
  engine: Engine,
  log: SessionLog,
  id: string,
  { reason, target, root }: EraseNote,
): Promise<Payload<"payload.erased"> | undefined> {
  const chores = await choresOf(engine.stores.ledger);
  const derived = chores.flatMap(({ note }) => (note.kind === "derived" && note.of === id && note.blanks) || []);
  const held = (places: Place[]): number[] => places.filter(([uid, at]) => log.ownerOf(at) === uid).map(([, at]) => at);
  const seqs = new Set([...held([target]), ...held(derived).sort((a, b) => a - b)]);
  for await (const event of log.read({ from: root[1], types: ["payload.erased"] })) {
    const erasure = erasureIn(event);
    for (const seq of erasure ? erasedBy(erasure) : []) seqs.delete(seq);
  }
  const [seq, ...rest] = seqs;
  const first = seq === undefined ? undefined : await log.event(seq);
  if (!first?.erased) return undefined;
  return { eventId: first.id, seq: first.seq, reason, derived: rest.length > 0 ? rest : undefined };
}
