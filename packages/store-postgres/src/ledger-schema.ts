import { CHANGE_NUMBERS, LEDGER_FUNCTIONS } from "./ledger-functions.ts";
import type { Layout } from "./migrate.ts";

const TABLES = `
  -- A session's row is the lock on its events. It holds no head, so an append need not leave a dead copy of it.
  CREATE TABLE runledger.sessions (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    uid text COLLATE "C" NOT NULL UNIQUE,
    name text COLLATE "C" UNIQUE,
    created_at bigint NOT NULL,
    parent_uid text COLLATE "C",
    parent_seq bigint,
    -- Set while no watcher has heard of the last append. With no watcher it stays set, and costs nothing.
    dirty_since timestamptz DEFAULT now()
  ) WITH (autovacuum_vacuum_scale_factor = 0.01);
  CREATE INDEX sessions_by_parent ON runledger.sessions (parent_uid) WHERE parent_uid IS NOT NULL;
  CREATE INDEX dirty_sessions ON runledger.sessions (dirty_since) WHERE dirty_since IS NOT NULL;

  CREATE TABLE runledger.events (
    session bigint NOT NULL,
    seq bigint NOT NULL,
    type text NOT NULL,
    hash bytea NOT NULL,
    key text COLLATE "C",
    record bytea NOT NULL,
    PRIMARY KEY (session, seq)
  ) WITH (toast_tuple_target = 8160);
  CREATE UNIQUE INDEX events_by_key ON runledger.events (session, key) WHERE key IS NOT NULL;

  CREATE TABLE runledger.blobs (digest text COLLATE "C" PRIMARY KEY, bytes bytea NOT NULL);
  CREATE TABLE runledger.blob_uses (
    session bigint NOT NULL,
    seq bigint NOT NULL,
    digest text COLLATE "C" NOT NULL,
    PRIMARY KEY (session, seq, digest)
  );
  CREATE INDEX blob_uses_by_digest ON runledger.blob_uses (digest);

  -- These bytes are compressed already, and statistics would keep samples of what is later erased.
  ALTER TABLE runledger.events ALTER record SET STORAGE EXTERNAL, ALTER record SET STATISTICS 0;
  ALTER TABLE runledger.blobs ALTER bytes SET STORAGE EXTERNAL, ALTER bytes SET STATISTICS 0;

  CREATE TABLE runledger.chores (id text COLLATE "C" PRIMARY KEY, note text NOT NULL);`;

// These triggers stop accidental changes by any role. To stop deliberate ones, use a role that cannot write these
// tables.
const GUARD = `
  CREATE FUNCTION runledger.refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
  BEGIN
    IF TG_OP <> 'TRUNCATE' AND current_setting('runledger.upkeep', true) = 'on' THEN RETURN NULL; END IF;
    RAISE EXCEPTION 'runledger.% is append-only: % is refused', TG_TABLE_NAME, TG_OP
    USING ERRCODE = 'restrict_violation', HINT = 'Use runledger erase or runledger delete.';
  END $$;
  CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON runledger.events
  EXECUTE FUNCTION runledger.refuse_change();
  CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON runledger.blob_uses
  EXECUTE FUNCTION runledger.refuse_change();
  -- An append may rewrite media whose stored copy is damaged.
  CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON runledger.blobs EXECUTE FUNCTION runledger.refuse_change();
  CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON runledger.sessions EXECUTE FUNCTION runledger.refuse_change();`;

export const LEDGER_LAYOUT: Layout = {
  part: "ledger",
  retryMs: 30_000,
  migrations: [TABLES + GUARD + LEDGER_FUNCTIONS, CHANGE_NUMBERS],
};
