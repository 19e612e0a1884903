import { INDEX_TABLES } from "./index-schema.ts";
import type { Layout } from "./layout.ts";

const TABLES = `
  CREATE TABLE cursors (
    id INTEGER PRIMARY KEY,
    session TEXT NOT NULL,
    projector TEXT NOT NULL,
    name TEXT NOT NULL,
    version INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    hash TEXT NOT NULL,
    row_count INTEGER NOT NULL,
    checksum TEXT NOT NULL,
    UNIQUE (session, projector, version)
  ) STRICT;
  CREATE INDEX cursors_by_name ON cursors (name);

  CREATE TABLE snapshots (owner INTEGER PRIMARY KEY, value BLOB NOT NULL) STRICT;
  CREATE TABLE rows (owner INTEGER NOT NULL, key TEXT NOT NULL, value BLOB NOT NULL, UNIQUE (owner, key)) STRICT;

  CREATE TABLE leases (name TEXT PRIMARY KEY, holder TEXT NOT NULL, until REAL NOT NULL) STRICT, WITHOUT ROWID;

  CREATE TABLE projectors (
    projector TEXT NOT NULL,
    version INTEGER NOT NULL,
    attended_until INTEGER NOT NULL,
    -- The uid of the last session that the backfill has listed, and null once it has listed them all.
    backfill_after TEXT,
    retired INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (projector, version)
  ) STRICT, WITHOUT ROWID;
  CREATE TABLE jobs (
    session TEXT NOT NULL,
    projector TEXT NOT NULL,
    version INTEGER NOT NULL,
    -- When it may next be claimed, which for a held job is the end of its lease. Null while it is idle.
    due INTEGER,
    -- The times of the oldest change that it has not projected, and of the first change since it was claimed.
    since INTEGER,
    again INTEGER,
    -- The holder stays after the job is done, and the epoch does not.
    holder TEXT,
    epoch INTEGER,
    lapses INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    PRIMARY KEY (session, projector, version)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX jobs_by_projector ON jobs (projector, version);
  CREATE INDEX due_jobs ON jobs (projector, version, since IS NULL, due) WHERE due IS NOT NULL;
  CREATE TABLE queue (id INTEGER PRIMARY KEY CHECK (id = 1), epoch INTEGER NOT NULL, position TEXT) STRICT;
  INSERT INTO queue VALUES (1, 0, NULL);

  CREATE TABLE chunks (id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, data BLOB NOT NULL) STRICT;
  CREATE TABLE chunk_holders (id INTEGER PRIMARY KEY, session TEXT NOT NULL UNIQUE) STRICT;
  CREATE TABLE chunk_uses (chunk INTEGER NOT NULL, holder INTEGER NOT NULL, PRIMARY KEY (chunk, holder))
    STRICT, WITHOUT ROWID;
  CREATE INDEX chunk_uses_by_holder ON chunk_uses (holder);
`;

export const PROJECTIONS_LAYOUT: Layout = {
  applicationId: 0x524c504a,
  migrations: [TABLES, INDEX_TABLES],
  disposable: true,
  // Commits are not synced: whatever a power cut loses is rebuilt by replay.
  synchronous: "NORMAL",
  // An agent can go on without storing its projections, so a stalled process is not waited for long.
  lockWaitMs: 5000,
};

/** Picks the row of one projector, version and session. */
export const OWNED = "session = :session AND projector = :projector AND version = :version";
