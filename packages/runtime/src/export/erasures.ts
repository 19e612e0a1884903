import { findEvent } from "../context/decisions.ts";
import type { Engine } from "../engine.ts";
import { addChore, type EraseNote, type ImportNote } from "../lifecycle/chores.ts";
import { finishErasure } from "../lifecycle/erase.ts";
import { noteFor } from "../lifecycle/facts.ts";

/** Carries out the erasures that an import brought together, once all its events are stored. It is safe to repeat. */
export async function finishImport(
  engine: Engine,
  id: string,
  { uid, throughSeq, erasures }: ImportNote,
): Promise<void> {
  const { ledger } = engine.stores;
  // Until then the import may be under way, and an event appended here would fork its history.
  if (((await ledger.head(uid))?.seq ?? 0) < throughSeq) return;
  for (const { via, seq, reason, derived } of erasures) {
    const log = await engine.events.findByUid(via);
    if (!log) continue;
    const event = await findEvent(log, seq);
    const note: EraseNote = { ...(await noteFor(engine, log, event)), reason };
    const of = await addChore(ledger, { ...note, blanks: [note.target] });
    // An erasure does not find what is blank already, nor look in a session that has its event.
    await addChore(ledger, { kind: "derived", of, erasure: note, blanks: derived });
    await finishErasure(engine, of, note);
  }
  await ledger.endChore(id);
}
