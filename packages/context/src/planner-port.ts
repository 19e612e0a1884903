import type { NewEvent, PrunedItem } from "@runledger/events";
import type { Receipt } from "@runledger/ledger";
import type { PlanInput } from "./plan/input.ts";

/** What the planner needs of a session. */
export interface PlannerPort<S extends PlanInput = PlanInput> {
  /** The session as it is now. */
  planInput(): Promise<S>;
  /** Those of `items` that the archive holds with the same hash and size. None, if it cannot be written. */
  archived(items: readonly PrunedItem[]): Promise<PrunedItem[]>;
  /** Appends a change unless another has been made since `changeSeq`. Messages that arrived since do not matter. */
  change(event: NewEvent, changeSeq: number): Promise<Receipt | undefined>;
  /** Reverts every provider-native checkpoint, so that the original events apply again. */
  abandonNative(reason: string): Promise<void>;
  /** If this process is writing a summary beside the agent, the function that waits for it. */
  summaryUnderWay?(): (() => Promise<void>) | undefined;
  /** Only what pressure calls for is to be done, because the changes are just being tried. */
  readonly isTentative?: boolean;
  hashAt(seq: number): Promise<string | undefined>;
  now(): number;
}
