// The events that record an erasure.

import { erasedFingerprintOf } from "@runledger/agent";
import { type PendingErasure, sessionOf } from "@runledger/engine";
import { interpret, type Payload, prepareEvent, type RuntimeEvent } from "@runledger/events";
import { erasedBy, erasuresOf, type Place, type SessionLog } from "@runledger/ledger";
import { THREAD_ERASURE } from "@runledger/projections";
import { reachOf } from "./derived.ts";
import type { Places } from "./erased-payloads.ts";
import type { EraseServices } from "./services.ts";

type ErasureEvent = Payload<"payload.erased">;

/** All that it takes to finish an event's erasure once its payload is gone. */
export async function pendingErasureOf(
  engine: EraseServices,
  log: SessionLog,
  event: RuntimeEvent,
): Promise<PendingErasure> {
  const target: Place = [event.session, event.seq];
  // Copies in a session's forks and threads get one salt. With several, the bits of their fingerprints would add up.
  const salt = (await sessionOf(engine.events, log)).ownerOf(1);
  const fingerprint = event.erased
    ? (await recordedErasureOf(log, target))?.fingerprint
    : erasedFingerprintOf(event, salt);
  return { kind: "erase", target, eventId: event.id, fingerprint, ...(await reachOf(log, event)) };
}

/** The event by which the session records this erasure, if it does. */
export async function recordedErasureOf(log: SessionLog, [uid, seq]: Place): Promise<ErasureEvent | undefined> {
  if (log.ownerOf(seq) !== uid) return undefined;
  for await (const erasure of erasuresOf(log, { from: seq })) if (erasure.seq === seq) return erasure;
  return undefined;
}

/** The `payload.erased` event that a session still needs for this erasure, if any. */
export async function erasureEventFor(
  log: SessionLog,
  taken: Places,
  note: PendingErasure,
): Promise<ErasureEvent | undefined> {
  const [owner, target] = note.target;
  const seqs = new Set([...(log.ownerOf(target) === owner ? [target] : []), ...taken.heldBy(log)]);
  for await (const erasure of erasuresOf(log, { from: note.root[1] }))
    for (const seq of erasedBy(erasure)) seqs.delete(seq);
  const [seq, ...rest] = seqs;
  const first = seq === undefined ? undefined : await log.event(seq);
  if (!first?.erased) return undefined;
  const fingerprint = first.id === note.eventId ? note.fingerprint : undefined;
  const derived = rest.length > 0 ? rest : undefined;
  return { eventId: first.id, seq: first.seq, reason: note.reason, derived, fingerprint };
}

/** The seqs of the derived payloads that went, by the session's earlier erasure event and the one that it gets now. */
export function derivedBy(recorded: ErasureEvent | undefined, added: ErasureEvent | undefined): number[] {
  return recorded ? [...(recorded.derived ?? []), ...(added ? erasedBy(added) : [])] : (added?.derived ?? []);
}

/** Copies the short fingerprint of what was erased in a thread to its session, so that the other threads recognise it too. */
export async function copyFingerprintToSession(
  engine: EraseServices,
  thread: SessionLog,
  note: PendingErasure,
): Promise<void> {
  const { eventId, target, fingerprint, actor } = note;
  const log = await sessionOf(engine.events, thread);
  if (!fingerprint || log === thread || log.ownerOf(target[1]) === target[0]) return;
  for await (const raw of log.read({ types: ["custom"] })) {
    const { name, data } = Object(interpret(raw, log.name)?.payload);
    if (name === THREAD_ERASURE && data?.eventId === eventId) return;
  }
  const payload = { name: THREAD_ERASURE, data: JSON.parse(JSON.stringify({ eventId, seq: target[1], fingerprint })) };
  await engine.writer(log).append([prepareEvent({ type: "custom", payload, actor }, "event")]);
}
