import { LedgerRegressedError } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import { decodeValue, ifDamaged, isSound, SNAPSHOT_KEY, type Snapshot } from "./checked.ts";
import type { Cursor, Owner, ProjectionStore, ProjectorId } from "./store.ts";

/**
 * A session's undamaged cursors. A cursor that does not match the ledger is the only trace of a lost tail or a restored
 * backup, so it is an error and never a reason to replay.
 */
export async function trustedCursors(store: ProjectionStore, log: SessionLog): Promise<(Cursor & ProjectorId)[]> {
  const stored = await store.cursors(log.uid).catch(ifDamaged([]));
  const cursors = stored.filter(isSound);
  for (const [seq, hash] of new Map(cursors.map((cursor) => [cursor.seq, cursor.hash]))) {
    if ((await log.hashAt(seq)) === hash) continue;
    // If the event is there but damaged, this says so instead.
    await log.event(seq);
    throw new LedgerRegressedError(log.name, seq);
  }
  return cursors;
}

/** The ledger's head when a stored projection was begun, or 0 if it does not say. */
export async function foldedSince(store: ProjectionStore, owner: Owner): Promise<number> {
  const read = async (): Promise<number> => {
    const bytes = await store.snapshot(owner);
    return (bytes && decodeValue<Snapshot<unknown>>(owner, SNAPSHOT_KEY, bytes).since) ?? 0;
  };
  return read().catch(ifDamaged(0));
}

/** Of a session's cursors, that of this projector in this version. */
export function cursorOf(
  cursors: readonly (Cursor & ProjectorId)[],
  { projector, version }: ProjectorId,
): Cursor | undefined {
  return cursors.find((each) => each.projector === projector && each.version === version);
}
