import type { Blobs, Position, StoredRecord } from "@runledger/events";

export interface SessionInfo {
  /** A ULID that never changes. */
  uid: string;
  /** What users call the session. */
  name: string;
  /** Milliseconds since 1970. */
  createdAt: number;
  /** For a fork: events up to `seq` are the parent's, and are not stored again. */
  parent?: { uid: string; seq: number };
}

export interface AppendRequest {
  key?: string;
  /** Media of the batch. They must be durable no later than its records. */
  blobs: Blobs;
  /**
   * Builds the batch on top of `head`, or throws to refuse it. It is pure, so a store that locks calls it once, and
   * a store that compares and swaps calls it again after losing a race.
   */
  seal(head: Position): StoredRecord[];
}

/** `repeated` gives the first seq of the batch that used the key before. */
export type AppendOutcome = { status: "appended" } | { status: "repeated"; seq: number };

export interface RecordRange {
  from: number;
  to: number;
  /** The `bytes` of records of these types will not be looked at, so a store may leave them empty. */
  unwanted?: readonly string[];
}

/**
 * Where events are kept. A store orders each session's records and nothing else: there is no global order, no
 * transaction across sessions and no query into a record, so that a stream database can meet it too.
 */
export interface LedgerStore {
  /** Returns `false`, and stores nothing, if the name is taken. */
  createSession(info: SessionInfo, first: StoredRecord): Promise<boolean>;
  findSession(by: { name: string } | { uid: string }): Promise<SessionInfo | undefined>;
  /** A page of the sessions whose uid sorts after `afterUid`, in that order. Empty only at the end. */
  listSessions(afterUid: string): Promise<SessionInfo[]>;
  /** The session's last own record. */
  head(uid: string): Promise<Position | undefined>;
  /** Stores all of the batch or none, and resolves once it is durable. A used key is seen before `seal` is called. */
  append(uid: string, request: AppendRequest): Promise<AppendOutcome>;
  /** The first of the session's own records in the range, as many as suit the store. Empty only if there are none. */
  read(uid: string, range: RecordRange): Promise<StoredRecord[]>;
  blob(digest: string): Promise<Uint8Array | undefined>;
  close(): Promise<void>;
}
