import type { NewEvent, PrunedItem } from "@runledger/events";
import type { Receipt } from "@runledger/ledger";
import type { Situation } from "./plan/situation.ts";

/** What the planner needs of a session. */
export interface Host {
  /** The session as it is now. */
  situation(): Promise<Situation>;
  /** Those of `items` that the archive holds with the same hash and size. None, if it cannot be written. */
  archived(items: readonly PrunedItem[]): Promise<PrunedItem[]>;
  /** Appends a change unless another has been made since `changeSeq`. Messages that arrived since do not matter. */
  change(event: NewEvent, changeSeq: number): Promise<Receipt | undefined>;
  hashAt(seq: number): Promise<string | undefined>;
  now(): number;
}
