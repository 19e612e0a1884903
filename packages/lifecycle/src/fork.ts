import { addPendingOperation, type PendingFork, type PendingOperation } from "@runledger/engine";
import { hasCode, type Payload, prepareEvent } from "@runledger/events";
import { type EventLedger, erasedBy, erasuresOf, type Place, type SessionLog } from "@runledger/ledger";

type ErasureEvent = Payload<"payload.erased">;

/** After this long, a pending fork whose session does not exist is given up. It allows for clocks that differ. */
const UNDER_WAY_MS = 60 * 60 * 1000;

/** Forks a session. Erasures that the parent recorded after the fork point are recorded in the fork too. */
export async function fork(
  events: EventLedger,
  parent: SessionLog,
  name: string,
  at: number,
  started?: Payload<"session.started">,
): Promise<SessionLog> {
  const ledger = events.store;
  const erasures = await erasuresAfter(parent, at);
  const blanks = erasures.flatMap(erasedBy).map((seq): Place => [parent.ownerOf(seq), seq]);
  const note: PendingOperation = {
    kind: "fork",
    session: name,
    parent: parent.uid,
    at,
    time: events.now(),
    erasures,
    blanks,
  };
  // Stored even with no erasure to inherit yet, because one may finish while the fork is being made.
  const operation = ledger.cannotErase && erasures.length === 0 ? undefined : await addPendingOperation(ledger, note);
  const log = await events.fork(parent, name, at, started).catch(async (error: unknown) => {
    if (operation && !hasCode(error, "store_failed")) await ledger.endPendingOperation(operation);
    throw error;
  });
  if (operation) await finishFork(events, operation, note, log);
  return log;
}

/** Finishes a fork that another process began, or leaves it noted while that process may yet make the session. */
export async function resumeFork(events: EventLedger, operation: string, note: PendingFork): Promise<void> {
  const log = await events.find(note.session);
  const from = log?.info.parent;
  if (log && from?.uid === note.parent && from.seq === note.at) await finishFork(events, operation, note, log);
  else if (log || events.now() - note.time > UNDER_WAY_MS) await events.store.endPendingOperation(operation);
}

async function finishFork(events: EventLedger, operation: string, note: PendingFork, log: SessionLog): Promise<void> {
  await inherit(log, note.erasures);
  // An erasure that ended just before the fork was made has not seen it.
  await inherit(log, await parentsErasures(events, note));
  await events.store.endPendingOperation(operation);
}

/** A parent that was deleted meanwhile has none to give. */
async function parentsErasures(events: EventLedger, { parent, at }: PendingFork): Promise<ErasureEvent[]> {
  try {
    const log = await events.findByUid(parent);
    return log ? await erasuresAfter(log, at) : [];
  } catch (error) {
    if (hasCode(error, "session_not_found")) return [];
    throw error;
  }
}

/** The erasures recorded after `at`, each cut down to the payloads up to there. */
async function erasuresAfter(log: SessionLog, at: number): Promise<ErasureEvent[]> {
  const erasures: ErasureEvent[] = [];
  if (!Number.isSafeInteger(at)) return erasures;
  for (const erasure of await readErasures(log, at + 1)) {
    const [seq, ...derived] = erasedBy(erasure).filter((each) => each <= at);
    const eventId = seq === undefined ? undefined : (await log.event(seq))?.id;
    const { reason } = erasure;
    const fingerprint = seq === erasure.seq ? erasure.fingerprint : undefined;
    if (seq && eventId)
      erasures.push({ eventId, seq, reason, derived: derived.length > 0 ? derived : undefined, fingerprint });
  }
  return erasures;
}

/** Damage ends the list, because a fork is how the events before damage are salvaged. */
async function readErasures(log: SessionLog, from: number): Promise<ErasureEvent[]> {
  const erasures: ErasureEvent[] = [];
  try {
    for await (const erasure of erasuresOf(log, { from })) erasures.push(erasure);
  } catch (error) {
    if (!hasCode(error, "ledger_damaged") && !hasCode(error, "unsupported_format")) throw error;
  }
  return erasures;
}

/** Records in a fork those of its parent's erasures that it lacks. */
async function inherit(log: SessionLog, erasures: readonly ErasureEvent[]): Promise<void> {
  if (erasures.length === 0) return;
  const known = new Set<number>();
  const from = (log.info.parent?.seq ?? 0) + 1;
  for await (const { seq } of erasuresOf(log, { from })) known.add(seq);
  for (const payload of erasures) {
    if (!known.has(payload.seq)) await log.append([prepareEvent({ type: "payload.erased", payload }, "event")]);
  }
}
