import type { Layout } from "./connection.ts";

export const LEDGER_LAYOUT: Layout = {
  applicationId: 0x524c4447,
  version: 1,
  synchronous: "FULL",
  lockWaitMs: 60_000,
  schema: `
    CREATE TABLE sessions (
      id INTEGER PRIMARY KEY AUTOINCREMENT,
      uid TEXT NOT NULL UNIQUE,
      name TEXT NOT NULL UNIQUE,
      created_at INTEGER NOT NULL,
      parent_uid TEXT,
      parent_seq INTEGER
    ) STRICT;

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
  `,
};
