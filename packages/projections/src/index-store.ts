// The index is the one projection that is kept in tables of its own, which are read across sessions.
import type { Change } from "@runledger/ledger";

/** The tables hold one version's rows, so a new version needs new tables. */
export const INDEX = { projector: "index", version: 1 } as const;

export function isIndex({ projector, version }: { projector: string; version: number }): boolean {
  return projector === INDEX.projector && version === INDEX.version;
}

/** A row of `index_sessions`. Times are milliseconds since 1970. */
export interface SessionRow {
  name: string;
  /** The uid of the session that this is a thread of, or else its own. */
  root: string;
  thread: string | null;
  parent_uid: string | null;
  parent_seq: number | null;
  spawner_uid: string | null;
  created_at: number;
  started_at: number;
  active_at: number;
  title: string | null;
  format: string | null;
  project: string | null;
  /** Both are JSON text. */
  metadata: string | null;
  prices: string | null;
  failures: number;
  unknown_outcomes: number;
  waiting_approvals: number;
}

/** A row of `index_requests`. The counts of tokens are null if no usage was reported. */
export interface RequestRow {
  seq: number;
  time: number;
  model: string | null;
  purpose: "agent" | "summary";
  /** The names of the tools that its answer called, as a JSON array. */
  tools: string | null;
  input_tokens: number | null;
  cache_read_tokens: number | null;
  cache_write_tokens: number | null;
  cache_write_1h_tokens: number | null;
  output_tokens: number | null;
}

/** A row of `index_calls`: a call that needs a person. */
export interface CallRow {
  seq: number;
  position: number;
  event_id: string;
  tool: string;
  state: "awaiting-approval" | "unknown";
  since: number;
}

/** What one event adds to the index. `terms` are the hashed trigrams of its text, in order. */
export type IndexEntry = { request: RequestRow } | { seq: number; terms: Int16Array };

/** The rows that a session's state stands for. Each commit replaces them. */
export interface IndexHead {
  session: SessionRow;
  metadata: { key: string; value: string }[];
  calls: CallRow[];
  /** The requests that await an outcome. */
  requests: RequestRow[];
}

export interface IndexUpdate extends IndexHead {
  texts: { seq: number; terms: Int16Array }[];
}

export type SqlValue = string | number | null;

/** Reads the index, and tracks which sessions it is behind on. `ProjectionStore.commit` writes it. */
export interface IndexStore {
  /** What goes before a table's name. */
  readonly schema: string;
  /** Runs a SELECT that SQLite and PostgreSQL both understand, with `$1` and so on for its values. */
  select<Row>(sql: string, values: readonly SqlValue[]): Promise<Row[]>;
  /** The condition that the row `t` of `index_texts` has all these terms. `bind` gives a value's placeholder. */
  hasTerms(terms: Int16Array, bind: (value: SqlValue) => string): string;
  /** The terms of the session's events in a range of seqs, in order. */
  texts(session: string, from: number, to: number): Promise<IndexUpdate["texts"]>;
  /** How far the ledger's changes have been noted. */
  position(): Promise<string | undefined>;
  /** Marks as behind the sessions that have grown past the index, and those that it holds although they were deleted. */
  note(changes: readonly Change[], position?: string): Promise<void>;
  /** Ends the wait for a `noted` seq that the session no longer has, if the index has reached its real head. */
  confirm(session: string, seqs: { noted: number; head: number }): Promise<void>;
  /** Lists a session that cannot be indexed, with the reason, until it is. */
  markUnreadable(session: { uid: string; name: string; createdAt: number }, error: string): Promise<void>;
  /** Forgets a dropped session that the ledger no longer has. */
  remove(session: string): Promise<void>;
}

/** The columns that a commit writes, for stores to build their statements from. */
export const INDEX_COLUMNS = {
  session: [
    ...(["name", "root", "thread", "parent_uid", "parent_seq", "spawner_uid", "created_at", "started_at"] as const),
    ...(["active_at", "title", "format", "project", "metadata", "prices"] as const),
    ...(["failures", "unknown_outcomes", "waiting_approvals"] as const),
  ] satisfies (keyof SessionRow)[],
  request: [
    ...(["seq", "time", "model", "purpose", "tools", "input_tokens", "cache_read_tokens"] as const),
    ...(["cache_write_tokens", "cache_write_1h_tokens", "output_tokens"] as const),
  ] satisfies (keyof RequestRow)[],
  call: ["seq", "position", "event_id", "tool", "state", "since"] satisfies (keyof CallRow)[],
};

export function indexUpdateOf(head: IndexHead, entries: readonly IndexEntry[]): IndexUpdate {
  return {
    ...head,
    requests: [...entries.flatMap((entry) => ("request" in entry ? [entry.request] : [])), ...head.requests],
    texts: entries.flatMap((entry) => ("terms" in entry ? [entry] : [])),
  };
}
