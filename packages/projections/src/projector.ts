import type { RuntimeEvent } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import type { IndexEntry, IndexHead } from "./index-store.ts";
import type { RowRange } from "./store.ts";

/** The recorded past, which is all that a fold may look at. */
export type Source = Pick<SessionLog, "name" | "info" | "read" | "event" | "hashAt" | "blob">;

/** What a fold can read and write besides its state. */
export interface Fold {
  source: Source;
  /** Adds a row, as JSON. Each key is written once. */
  put(key: string, value: unknown): void;
  /** Adds bytes to the archive store, ahead of the rows that name them. */
  putChunk(digest: string, bytes: Uint8Array): void;
  /** Adds to the index's tables. `make` is not called for an event whose entry is stored. Absent where nothing is. */
  putEntry?(make: () => IndexEntry | undefined): void;
}

/** A pure fold over a session's events: no clock, policy, network or model, and no other projector. */
export interface Projector<State> {
  name: string;
  /** A new version makes every session replay. */
  version: number;
  /** Set for the one projector that puts chunks in the archive store. */
  archives?: true;
  /** The state before any event. States must be JSON, because snapshots are. */
  initial(): State;
  /** Updates `state` in place. */
  apply(state: State, event: RuntimeEvent, fold: Fold): void | Promise<void>;
  /**
   * Finishes work that `apply` deferred, before the state is used at `seq`. For a `save`, it may skip what `shed` would
   * drop.
   */
  settle?(state: State, seq: number, source: Source, purpose: "read" | "save"): Promise<void>;
  /** The state itself, or a copy without a part that is too large to keep and that `settle` can make again. */
  shed?(state: State, midway?: boolean): State;
  /** Whether a snapshot's state means the same as a replay's at `seq`. By default they must be equal. */
  agrees?(stored: unknown, replayed: State, seq: number, source: Source): Promise<boolean>;
  /** Set for the one projector that writes the index: the rows that its state stands for. */
  indexHead?(state: State, source: Source): IndexHead;
  /** Throws if a snapshot would not give this state back. */
  checkState?(state: State): void;
}

/** Told how far a replay has come. */
export type OnReplay = (seq: number, last: number) => void;

/** What replaying an event costs besides its payload, in the payload bytes that would take as long. */
export const EVENT_COST_BYTES = 512;
export const SHED_EVERY_BYTES = 2 * 1024 * 1024;

/** Keeps the state of a long replay small, where nobody is waiting to read it. */
export class Shedder<State> {
  readonly #projector: Projector<State>;
  #bytes = 0;

  constructor(projector: Projector<State>) {
    this.#projector = projector;
  }

  /** The state to go on with after an event of that size. */
  after(state: State, payloadBytes: number): State {
    this.#bytes += payloadBytes + EVENT_COST_BYTES;
    if (this.#bytes < SHED_EVERY_BYTES) return state;
    this.#bytes = 0;
    return this.#projector.shed?.(state) ?? state;
  }
}

/** A row key that sorts by seq. */
export function seqKey(prefix: string, seq: number): string {
  return prefix + Math.min(seq, 0xffffffff).toString(16).padStart(8, "0");
}

/** The rows of {@link seqKey} from one seq to another, both included. */
export function seqRange(prefix: string, from = 1, to = Infinity): RowRange {
  return { after: seqKey(prefix, Math.max(from, 1) - 1), before: seqKey(prefix, to + 1) };
}
