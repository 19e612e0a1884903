import type { Position } from "@runledger/events";
import type { Remnant } from "@runledger/ledger";
import type { IndexUpdate } from "./index-store.ts";

/** Each version of a projector has projections of its own, so that two can run side by side. */
export interface ProjectorId {
  projector: string;
  version: number;
}

/** One projector's view of one session, by uid. */
export interface Owner extends ProjectorId {
  session: string;
}

/** A worker's hold on a job. Every claim has a higher epoch than those before it. */
export interface Fence {
  holder: string;
  epoch: number;
}

/** How far a projection has read. */
export interface Cursor extends Position {
  /** How many rows it has written, so that a lost one can be told from one that never was. */
  rows: number;
  /** Covers the other fields, so that a damaged cursor is not mistaken for a lost ledger tail. */
  check: string;
}

export interface Row {
  key: string;
  value: Uint8Array;
}

export interface Commit {
  /** The session's name, for reporting a session that the ledger has lost. */
  name: string;
  /** `rows` are those of the events after this seq. */
  base: number;
  cursor: Cursor;
  snapshot?: Uint8Array;
  /** A row is written once: a key always comes with the same value. */
  rows: readonly Row[];
  /** For the index, what goes into its tables with the cursor. Dropping its projection empties them of the session. */
  index?: IndexUpdate;
}

/** The keys between two others. Keys are ASCII. */
export interface RowRange {
  after: string;
  before: string;
  descending?: boolean;
}

export interface KnownSession {
  uid: string;
  name: string;
}

/**
 * Where projections are kept. All of it can be rebuilt, so it need not be durable. A method that finds the store
 * damaged throws `projection_damaged`, and leaves it usable. A write with a `fence` throws `fenced`, and changes
 * nothing, unless the owner's job is held under that fence.
 */
export interface ProjectionStore {
  /** The session's cursors, of every projector and version. */
  cursors(session: string): Promise<(Cursor & ProjectorId)[]>;
  snapshot(owner: Owner): Promise<Uint8Array | undefined>;
  /**
   * Writes rows, snapshot and cursor together. If the stored cursor is further, there is nothing to do, and if it is
   * as far, only the snapshot is new. If it is before `base`, these rows would leave a gap: nothing is written, and the
   * result is `false`.
   */
  commit(owner: Owner, commit: Commit, fence?: Fence): Promise<boolean>;
  /** The value of each key, in their order. */
  values(owner: Owner, keys: readonly string[]): Promise<(Uint8Array | undefined)[]>;
  /** The first rows of the range, as many as suit the store. Empty only if there are none. */
  rows(owner: Owner, range: RowRange): Promise<Row[]>;
  /** Whether there are as many rows as the cursor says. */
  isWhole(owner: Owner): Promise<boolean>;
  drop(owner: Owner, fence?: Fence): Promise<void>;
  /** Drops the session's projections of every projector and version, and its jobs, which fences their workers. */
  dropSession(session: string): Promise<void>;
  /** Removes the database's own copies of dropped or evicted data, and returns those that it cannot remove. */
  scrub(): Promise<Remnant[]>;
  /** The sessions that have a cursor, or those of them with the given name. */
  sessions(name?: string): Promise<KnownSession[]>;
  close(): Promise<void>;
}

export interface Chunk {
  /** SHA-256 of the uncompressed bytes. */
  digest: string;
  data: Uint8Array;
}

/** Where archived bytes are kept: once each, however many results or sessions hold them. */
export interface ArchiveStore {
  /**
   * Stores chunks for a session. A chunk that is there already is overwritten, which repairs it. No crash may lose them
   * and keep a projection's later commit.
   */
  put(session: string, chunks: readonly Chunk[]): Promise<void>;
  /** The data of each chunk, in their order. */
  get(digests: readonly string[]): Promise<(Uint8Array | undefined)[]>;
  /** Frees the chunks that no other session holds. */
  evict(session: string): Promise<void>;
}

export interface LeaseClaim {
  holder: string;
  /** Milliseconds since 1970: the claimant's clock, and when its lease would run out. */
  now: number;
  until: number;
  /** A holder that is known to be dead, and whose lease need not be waited out. */
  replacing?: string;
}

/** Who is at work on what. Losing a lease costs only duplicated effort, so they need not be durable. */
export interface LeaseStore {
  /** Takes or renews a lease, unless another's is still running. It gives the holder after that. */
  claim(name: string, claim: LeaseClaim): Promise<string>;
  /** Does nothing unless `holder` has it. */
  release(name: string, holder: string): Promise<void>;
}
