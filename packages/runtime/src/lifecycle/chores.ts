import { newId, type Payload } from "@runledger/events";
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
}

/**
 * What is noted in the ledger's store before upkeep starts, so that it can be finished after a crash. `blanks` are the
 * payloads that may be missing meanwhile, in a session that has no event for that yet.
 */
export type Note = { blanks?: Place[] } & (
  | EraseNote
  | { kind: "derived"; of: string }
  | { kind: "fork"; session: string; parent: string; erasures: Payload<"payload.erased">[] }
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
