/** docs/search.md describes these tables for people who query them. */
export const INDEX_TABLES = `
  -- A row without a name stands for a session that has yet to be indexed.
  CREATE TABLE index_sessions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uid TEXT NOT NULL UNIQUE,
    seq INTEGER NOT NULL DEFAULT 0,
    head_seq INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    name TEXT,
    root TEXT,
    thread TEXT,
    parent_uid TEXT,
    parent_seq INTEGER,
    spawner_uid TEXT,
    created_at INTEGER,
    started_at INTEGER,
    active_at INTEGER,
    title TEXT,
    format TEXT,
    project TEXT,
    prices TEXT,
    failures INTEGER NOT NULL DEFAULT 0,
    unknown_outcomes INTEGER NOT NULL DEFAULT 0,
    waiting_approvals INTEGER NOT NULL DEFAULT 0,
    metadata TEXT
  ) STRICT;
  CREATE INDEX index_sessions_behind ON index_sessions (uid) WHERE head_seq > seq;
  CREATE INDEX index_sessions_by_name ON index_sessions (name);
  CREATE INDEX index_sessions_by_root ON index_sessions (root);
  CREATE INDEX index_sessions_by_start ON index_sessions (started_at);
  CREATE INDEX index_sessions_by_activity ON index_sessions (active_at);
  CREATE INDEX index_sessions_failed ON index_sessions (root) WHERE failures > 0;

  CREATE TABLE index_metadata (
    session INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (session, key)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX index_metadata_by_value ON index_metadata (key, value);

  CREATE TABLE index_requests (
    session INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    time INTEGER NOT NULL,
    model TEXT,
    purpose TEXT NOT NULL,
    tools TEXT,
    input_tokens INTEGER,
    cache_read_tokens INTEGER,
    cache_write_tokens INTEGER,
    cache_write_1h_tokens INTEGER,
    output_tokens INTEGER,
    PRIMARY KEY (session, seq)
  ) STRICT;
  CREATE INDEX index_requests_by_time ON index_requests (time);
  CREATE INDEX index_requests_by_model ON index_requests (model);

  CREATE TABLE index_calls (
    session INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    position INTEGER NOT NULL,
    event_id TEXT NOT NULL,
    tool TEXT NOT NULL,
    state TEXT NOT NULL,
    since INTEGER NOT NULL,
    PRIMARY KEY (session, seq, position)
  ) STRICT, WITHOUT ROWID;

  -- FTS5 can remove a row's terms for good only if it is told what they were, so they are kept here as well.
  CREATE TABLE index_texts (
    id INTEGER PRIMARY KEY,
    session INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    terms BLOB NOT NULL,
    UNIQUE (session, seq)
  ) STRICT;
  CREATE VIRTUAL TABLE index_terms USING fts5 (terms, content = '', detail = none, columnsize = 0, tokenize = ascii);
  INSERT INTO index_terms (index_terms, rank) VALUES ('secure-delete', 1), ('pgsz', 1000);

  -- The rows of a dropped projection wait here, by their id in index_sessions, until they are freed or used again.
  CREATE TABLE index_dropped (session INTEGER PRIMARY KEY, uid TEXT NOT NULL) STRICT;
  CREATE INDEX index_dropped_by_uid ON index_dropped (uid);

  CREATE TABLE index_position (id INTEGER PRIMARY KEY CHECK (id = 1), position TEXT NOT NULL) STRICT;
`;
