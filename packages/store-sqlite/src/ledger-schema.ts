import type { Layout } from "./layout.ts";

export const MAX_SEQ = 0xffffffff;

/** The key of the last event of the session `s`. */
export const LAST_PLACE = `(SELECT max(place) FROM events WHERE place BETWEEN s.id << 32 AND (s.id << 32) + ${MAX_SEQ})`;

const TABLES = `
  CREATE TABLE sessions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uid TEXT NOT NULL UNIQUE,
    name TEXT UNIQUE,
    created_at INTEGER NOT NULL,
    parent_uid TEXT,
    parent_seq INTEGER,
    -- Set while no watcher has heard of the last append. With no watcher it stays set, and costs nothing.
    dirty INTEGER NOT NULL DEFAULT 1
  ) STRICT;
  CREATE INDEX sessions_by_parent ON sessions (parent_uid) WHERE parent_uid IS NOT NULL;
  CREATE INDEX dirty_sessions ON sessions (id) WHERE dirty;

  -- The key is the session's id and the seq in one integer, so an append touches a single b-tree.
  CREATE TABLE events (
    place INTEGER PRIMARY KEY,
    session INTEGER AS (place >> 32),
    seq INTEGER AS (place & 0xffffffff),
    type TEXT NOT NULL,
    hash BLOB NOT NULL,
    record BLOB NOT NULL
  ) STRICT;

  CREATE TABLE idempotency_keys (
    session INTEGER NOT NULL,
    key TEXT NOT NULL,
    seq INTEGER NOT NULL,
    PRIMARY KEY (session, key)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE blobs (digest TEXT NOT NULL UNIQUE, bytes BLOB NOT NULL) STRICT;
  CREATE TABLE blob_uses (place INTEGER NOT NULL, digest TEXT NOT NULL, PRIMARY KEY (place, digest))
    STRICT, WITHOUT ROWID;
  CREATE INDEX blob_uses_by_digest ON blob_uses (digest);

  CREATE TABLE chores (id TEXT PRIMARY KEY, note TEXT NOT NULL) STRICT, WITHOUT ROWID;
`;

// `changed` orders the sessions by when they last stopped being dirty.
const CHANGE_NUMBERS = `
  ALTER TABLE sessions ADD COLUMN changed INTEGER;
  UPDATE sessions SET changed = id WHERE NOT dirty;
  CREATE INDEX sessions_by_change ON sessions (changed) WHERE changed IS NOT NULL;
`;

export const LEDGER_LAYOUT: Layout = {
  applicationId: 0x524c4447,
  migrations: [TABLES, CHANGE_NUMBERS],
  synchronous: "FULL",
  lockWaitMs: 60_000,
};
