import { type ErasedFingerprint, newId, type Payload } from "@runledger/events";
import type { LedgerStore, Place } from "@runledger/ledger";

/** An erasure. It reaches every session that holds the event at `root`. */
export interface EraseNote {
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

/** An import of an export. Its erasures are due once the session is live and has reached `throughSeq`. */
export interface ImportNote {
  kind: "import";
  uid: string;
  throughSeq: number;
  erasures: CarriedErasure[];
}

/** A fork of the session `parent` at the seq `at`, begun at `time`, with the erasures that it was then to inherit. */
export interface ForkNote {
  kind: "fork";
  session: string;
  parent: string;
  at: number;
  time: number;
  erasures: Payload<"payload.erased">[];
}

/**
 * What is noted in the ledger's store before upkeep starts, so that it can be finished after a crash. `blanks` are the
 * payloads that may be missing meanwhile, in a session that has no event for that yet.
 */
export type Note = { blanks?: Place[] } & (
  | EraseNote
  | ImportNote
  | { kind: "derived"; of: string; erasure: EraseNote }
  | ForkNote
  | { kind: "delete"; uid: string }
  | { kind: "scrub" }
);

export async function addChore(store: LedgerStore, note: Note): Promise<string> {
  const id = newId(Date.now());
  await store.addChore({ id, note: JSON.stringify(note) });
  return id;
}

export async function choresOf(store: LedgerStore): Promise<{ id: string; note: Note }[]> {
  return (await store.chores()).map(({ id, note }) => ({ id, note: JSON.parse(note) }));
}
