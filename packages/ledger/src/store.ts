import { type Blobs, type Position, RunledgerError, type StoredRecord } from "@runledger/events";

export interface SessionInfo {
  /** A ULID that never changes. */
  uid: string;
  /** What users call the session. For a retired one, this is its uid. */
  name: string;
  /** Milliseconds since 1970. */
  createdAt: number;
  /** For a fork: events up to `seq` are the parent's, and are not stored again. */
  parent?: { uid: string; seq: number };
  /** It has no name and takes no appends. It holds what a fork inherits, or nothing. */
  retired?: true;
}

/** A record on its way into a store. */
export interface NewRecord extends StoredRecord {
  /** The idempotency key of the batch that it opens. */
  key?: string;
  /** The digests of its media, which are kept for as long as some record names them. */
  media?: readonly string[];
}

export interface AppendRequest {
  /** The key that the first record carries. */
  key?: string;
  /** Media of the batch. They must be durable no later than its records. */
  blobs: Blobs;
  /**
   * Builds the batch on top of `head`, or throws to refuse it. It is pure, so a store may try it on a head that it only
   * remembers, and again after losing a race. The records of the last call are those that are stored, and a refusal
   * counts only if the head was read during this append and the key is unused.
   */
  seal(head: Position): NewRecord[];
}

/** `repeated` gives the first seq of the batch that used the key before. */
export type AppendOutcome = { status: "appended" } | { status: "repeated"; seq: number };

export interface RecordRange {
  from: number;
  to: number;
  /** The `bytes` of records of these types will not be looked at, so a store may leave them empty. */
  unwanted?: readonly string[];
}

/** A session has reached at least this seq. */
export interface Change {
  uid: string;
  seq: number;
}

/** Takes a page of changes. A deleted session comes with seq 0. */
export interface ChangeReader {
  /** A position that `deliver` was given. Without one, every session is delivered. */
  from?: string;
  deliver(changes: Change[], position?: string): Promise<void>;
  /** Takes over from the watchers the changes that none has heard of. Until someone does, every reader gets them again. */
  takeOver?(changes: Change[]): Promise<void>;
}

export interface Watch {
  /** A position that `deliver` was given. Without one, a store that has positions starts at its beginning. */
  from?: string;
  /** The pause between polls, for a store that has to poll. */
  pollMs: number;
  signal: AbortSignal;
  /** Once this resolves, the changes count as handed over. Calls never overlap. */
  deliver(changes: Change[], position?: string): Promise<void>;
}

/** An operation of several steps. It is stored before the first, so that the next process can finish it. */
export interface StoredOperation {
  /** A ULID. */
  id: string;
  /** JSON text. */
  note: string;
}

/** Copies of erased or deleted content that a store could not remove. */
export interface Remnant {
  code: "pinned-wal" | "old-row-versions" | "server-wal" | "unscavenged";
  /** Where they are, and what removes them. */
  message: string;
}

/** A copy of a ledger. */
export interface Backup {
  /** The file that was written. Its folder opens as a store. */
  path: string;
  bytes: number;
}

/**
 * Where events are kept. A store orders each session's records and nothing else: there is no global order, no
 * transaction across sessions and no query into a record, so that a stream database can meet it too.
 */
export interface LedgerStore extends Upkeep {
  /** Returns `false`, and stores nothing, if the name is taken. A retired parent is `session_not_found`. */
  createSession(info: SessionInfo, first: NewRecord): Promise<boolean>;
  /** A retired session is found by its uid only. */
  findSession(by: { name: string } | { uid: string }): Promise<SessionInfo | undefined>;
  /**
   * A page of the named sessions whose uid sorts after `afterUid`, in that order. Empty only at the end. A store with
   * an index of names leaves out those that are not in `folder`, which is a prefix that ends in a slash.
   */
  listSessions(afterUid: string, folder?: string): Promise<SessionInfo[]>;
  /** The session's last own record. A retired session has no head. */
  head(uid: string): Promise<Position | undefined>;
  /** Stores all of the batch or none, and resolves once it is durable. A used key comes before a refusal by `seal`. */
  append(uid: string, request: AppendRequest): Promise<AppendOutcome>;
  /** The first of the session's own records in the range, as many as suit the store. Empty only if there are none. */
  read(uid: string, range: RecordRange): Promise<StoredRecord[]>;
  /** Media that one of the session's own records names. */
  blob(uid: string, digest: string): Promise<Uint8Array | undefined>;
  /**
   * Tells of sessions that were created or have grown, at least once each, until the signal aborts or something fails.
   * Watchers may share the changes between them. What it costs does not depend on the number of idle sessions.
   */
  watch(watch: Watch): Promise<void>;
  /**
   * Tells of every session that has changed since a position, and ends. No reader or watcher takes a change away from
   * another reader. A store that has no positions tells of all its sessions.
   */
  changes(reader: ChangeReader): Promise<void>;
  /** Copies the ledger as of one moment into a folder. A server's store is `unsupported`, and names its own tool. */
  backup(folder: string): Promise<Backup>;
  close(): Promise<void>;
}

/** The operations behind erasing, deleting and moving sessions. Each is durable and safe to repeat. */
export interface Upkeep {
  /** Why this engine cannot `erase`, where it cannot. */
  readonly cannotErase?: string;
  /** Replaces the bytes of the session's own record that has this seq and hash, and frees the media only it named. */
  erase(uid: string, record: StoredRecord): Promise<void>;
  /** Names a session, or with `undefined` retires it. `false` if another session has the name. */
  setName(uid: string, name: string | undefined): Promise<boolean>;
  /** The sessions that were forked from this one, the retired ones too. */
  forks(uid: string): Promise<SessionInfo[]>;
  /**
   * Frees a retired session's records after `throughSeq`, with their keys and the media that only they name. Its
   * `SessionInfo` stays. An engine that can only free whole streams keeps them all until none is needed.
   */
  truncate(uid: string, throughSeq: number): Promise<void>;
  /**
   * Stores records that were sealed elsewhere, all or none, in a session that is made as a retired one if it is new.
   * It is a `conflict` unless the first directly follows the session's own last record, or else its fork point.
   */
  restore(info: Omit<SessionInfo, "name" | "retired">, records: readonly NewRecord[], blobs: Blobs): Promise<void>;
  /** The seq of the session's last own record, retired or not, and 0 if it has none. */
  extent(uid: string): Promise<number>;
  /** Removes the database's own copies of erased or freed data, and returns those that it cannot remove. */
  scrub(): Promise<Remnant[]>;
  addPendingOperation(operation: StoredOperation): Promise<void>;
  /** The unfinished operations, oldest first. */
  pendingOperations(): Promise<StoredOperation[]>;
  endPendingOperation(id: string): Promise<void>;
}

export function ledgerClosed(): RunledgerError {
  return new RunledgerError("closed", "The ledger is closed.");
}

/** What `truncate` throws for a session that is not retired. */
export function sessionInUse(uid: string): RunledgerError {
  return new RunledgerError("conflict", `The session with uid ${uid} is in use.`);
}

/** What `restore` throws for records that would leave a gap or overlap. */
export function recordsDoNotFollow(uid: string): RunledgerError {
  return new RunledgerError("conflict", `These events do not follow those of the session with uid ${uid}.`);
}

/** What a store throws for a uid that it does not have, or that is retired where a named session is needed. */
export function sessionNotFound(uid: string): RunledgerError {
  return new RunledgerError("session_not_found", `There is no session with uid ${uid}. It may have been deleted.`);
}
