import { type ErasedFingerprint, newId, type Payload } from "@runledger/events";
import type { LedgerStore, Place } from "@runledger/ledger";

/** An erasure. It reaches every session that holds the event at `root`. */
export interface PendingErasure {
  kind: "erase";
  target: Place;
  eventId: string;
  reason?: string;
  actor?: string;
  root: Place;
  /** Summaries that reach this seq or further hold something of the payload. */
  coveredFrom?: number;
  fingerprint?: ErasedFingerprint;
}

/** An erasure that is recorded at `seq` of the live session `via`, and that other sessions have yet to learn of. */
export interface CarriedErasure {
  via: string;
  seq: number;
  reason?: string;
  derived: Place[];
}

/** An import of an export. Its erasures are carried out once the session has its name and has reached `throughSeq`. */
export interface PendingImport {
  kind: "import";
  uid: string;
  throughSeq: number;
  erasures: CarriedErasure[];
}

/** A fork of the session `parent` at the seq `at`, begun at `time`, with the erasures that it was then to inherit. */
export interface PendingFork {
  kind: "fork";
  session: string;
  parent: string;
  at: number;
  time: number;
  erasures: Payload<"payload.erased">[];
}

/**
 * Stored before a multi-step operation starts, so that any process can finish it after a crash. `blanks` lists the
 * payloads that may be missing meanwhile, before their sessions have recorded the erasure.
 */
export type PendingOperation = { blanks?: Place[] } & (
  | PendingErasure
  | PendingImport
  | { kind: "derived"; of: string; erasure: PendingErasure }
  | PendingFork
  | { kind: "delete"; uid: string }
  | { kind: "scrub" }
);

export async function addPendingOperation(store: LedgerStore, note: PendingOperation): Promise<string> {
  const id = newId(Date.now());
  await store.addPendingOperation({ id, note: JSON.stringify(note) });
  return id;
}

export async function pendingOperationsOf(store: LedgerStore): Promise<{ id: string; note: PendingOperation }[]> {
  return (await store.pendingOperations()).map(({ id, note }) => ({ id, note: JSON.parse(note) }));
}
