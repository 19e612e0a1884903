import { addPendingOperation, findEvent, type PendingErasure, type PendingImport } from "@runledger/engine";
import { finishErasure } from "./erase.ts";
import { pendingErasureOf } from "./erasure-events.ts";
import type { EraseServices } from "./services.ts";

/** Carries out the erasures that an import brought together, once all its events are stored. It is safe to repeat. */
export async function finishImport(
  engine: EraseServices,
  id: string,
  { uid, throughSeq, erasures }: PendingImport,
): Promise<void> {
  const { ledger } = engine.stores;
  // Until then the import may be under way, and an event appended here would fork its history.
  if (((await ledger.head(uid))?.seq ?? 0) < throughSeq) return;
  for (const { via, seq, reason, derived } of erasures) {
    const log = await engine.events.findByUid(via);
    if (!log) continue;
    const event = await findEvent(log, seq);
    const note: PendingErasure = { ...(await pendingErasureOf(engine, log, event)), reason };
    const of = await addPendingOperation(ledger, { ...note, blanks: [note.target] });
    // These are named outright, since an erasure skips payloads that are gone already, and sessions that have recorded
    // it.
    await addPendingOperation(ledger, { kind: "derived", of, erasure: note, blanks: derived });
    await finishErasure(engine, of, note);
  }
  await ledger.endPendingOperation(id);
}
