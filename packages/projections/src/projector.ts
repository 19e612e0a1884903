import type { RuntimeEvent } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import type { RowRange } from "./store.ts";

/** The recorded past, which is all that a fold may look at. */
export type Source = Pick<SessionLog, "name" | "read" | "event" | "hashAt" | "blob">;

/** What a fold can read and write besides its state. */
export interface Fold {
  source: Source;
  /** Adds a row, as JSON. Each key is written once. */
  put(key: string, value: unknown): void;
  /** Adds bytes to the archive store, ahead of the rows that name them. */
  putChunk(digest: string, bytes: Uint8Array): void;
}

/** A pure fold over a session's events: no clock, policy, network or model, and no other projector. */
export interface Projector<State> {
  name: string;
  /** A new version makes every session replay. */
  version: number;
  /** It is the one that puts chunks in the archive store. */
  archives?: true;
  /** The state before any event. States must be JSON, because snapshots are. */
  initial(): State;
  /** Updates `state` in place. */
  apply(state: State, event: RuntimeEvent, fold: Fold): void | Promise<void>;
  /** Finishes work that `apply` put off, before the state is read or saved at `seq`. */
  settle?(state: State, seq: number, source: Source): Promise<void>;
  /** Throws if a snapshot would not give this state back. */
  checkState?(state: State): void;
}

/** A row key that sorts by seq. */
export function seqKey(prefix: string, seq: number): string {
  return prefix + Math.min(seq, 0xffffffff).toString(16).padStart(8, "0");
}

/** The rows of {@link seqKey} from one seq to another, both included. */
export function seqRange(prefix: string, from = 1, to = Infinity): RowRange {
  return { after: seqKey(prefix, Math.max(from, 1) - 1), before: seqKey(prefix, to + 1) };
}
