// docs/search.md describes these tables for people who query them. A session's row in index_sessions is the lock on its
// other rows. It is taken after the cursor's, and several are taken in the order of their uids.

const PLPGSQL = "LANGUAGE plpgsql SET enable_seqscan = off SET jit = off";
const CHILDREN = ["index_metadata", "index_requests", "index_calls", "index_texts"];

const TABLES = `
  -- A row without a name stands for a session that has yet to be indexed.
  CREATE TABLE runledger.index_sessions (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    seq bigint NOT NULL DEFAULT 0,
    head_seq bigint NOT NULL DEFAULT 0,
    parent_seq bigint,
    created_at bigint,
    started_at bigint,
    active_at bigint,
    failures integer NOT NULL DEFAULT 0,
    unknown_outcomes integer NOT NULL DEFAULT 0,
    waiting_approvals integer NOT NULL DEFAULT 0,
    uid text COLLATE "C" NOT NULL UNIQUE,
    name text COLLATE "C",
    root text COLLATE "C",
    thread text,
    parent_uid text COLLATE "C",
    spawner_uid text COLLATE "C",
    error text,
    title text,
    format text,
    project text,
    prices text,
    metadata text
  ) WITH (autovacuum_vacuum_scale_factor = 0.02);
  CREATE INDEX index_sessions_behind ON runledger.index_sessions (uid) WHERE head_seq > seq;
  CREATE INDEX index_sessions_by_name ON runledger.index_sessions (name);
  CREATE INDEX index_sessions_by_root ON runledger.index_sessions (root);
  CREATE INDEX index_sessions_by_start ON runledger.index_sessions (started_at);
  CREATE INDEX index_sessions_by_activity ON runledger.index_sessions (active_at);
  CREATE INDEX index_sessions_failed ON runledger.index_sessions (root) WHERE failures > 0;

  CREATE TABLE runledger.index_metadata (
    session bigint NOT NULL,
    key text COLLATE "C" NOT NULL,
    value text COLLATE "C" NOT NULL,
    PRIMARY KEY (session, key)
  );
  CREATE INDEX index_metadata_by_value ON runledger.index_metadata (key, value);

  CREATE TABLE runledger.index_requests (
    session bigint NOT NULL,
    seq bigint NOT NULL,
    time bigint NOT NULL,
    input_tokens bigint,
    cache_read_tokens bigint,
    cache_write_tokens bigint,
    cache_write_1h_tokens bigint,
    output_tokens bigint,
    model text COLLATE "C",
    purpose text NOT NULL,
    tools text COLLATE "C",
    PRIMARY KEY (session, seq)
  );
  CREATE INDEX index_requests_by_time ON runledger.index_requests (time);
  CREATE INDEX index_requests_by_model ON runledger.index_requests (model);

  CREATE TABLE runledger.index_calls (
    session bigint NOT NULL,
    seq bigint NOT NULL,
    since bigint NOT NULL,
    position integer NOT NULL,
    event_id text NOT NULL,
    tool text NOT NULL,
    state text NOT NULL,
    PRIMARY KEY (session, seq, position)
  );

  CREATE TABLE runledger.index_texts (
    session bigint NOT NULL,
    seq bigint NOT NULL,
    terms smallint[] NOT NULL,
    PRIMARY KEY (session, seq)
  ) WITH (toast_tuple_target = 8160);
  -- Every search reads the pending list, so it is kept short.
  CREATE INDEX index_terms ON runledger.index_texts USING gin (terms) WITH (gin_pending_list_limit = 512);

  CREATE TABLE runledger.index_position (id integer PRIMARY KEY CHECK (id = 1), position text NOT NULL);

  -- Statistics would keep samples of content that is later erased.
  ALTER TABLE runledger.index_sessions ALTER title SET STATISTICS 0, ALTER project SET STATISTICS 0,
    ALTER format SET STATISTICS 0, ALTER thread SET STATISTICS 0, ALTER metadata SET STATISTICS 0,
    ALTER error SET STATISTICS 0, ALTER name SET STATISTICS 0;
  ALTER TABLE runledger.index_metadata ALTER key SET STATISTICS 0, ALTER value SET STATISTICS 0;
  ALTER TABLE runledger.index_requests ALTER tools SET STATISTICS 0;
  ALTER TABLE runledger.index_calls ALTER tool SET STATISTICS 0;
  ALTER TABLE runledger.index_texts ALTER terms SET STATISTICS 0;`;

const SESSION = `name root thread parent_uid parent_seq spawner_uid created_at started_at active_at title format project
  metadata prices failures unknown_outcomes waiting_approvals`.split(/\s+/);
const REQUEST = `time model purpose tools input_tokens cache_read_tokens cache_write_tokens cache_write_1h_tokens
  output_tokens`.split(/\s+/);
const replacing = (columns: string[]): string => columns.map((name) => `${name} = excluded.${name}`).join(", ");
const given = (table: string, field: string): string =>
  `json_populate_recordset(NULL::runledger.${table}, _update -> '${field}')`;

const FUNCTIONS = `
  -- The result is that of commit_projection.
  CREATE FUNCTION runledger.commit_index(
    _session text, _projector text, _version bigint, _holder text, _epoch bigint, _name text, _base bigint,
    _seq bigint, _hash text, _row_count bigint, _checksum text, _snapshot bytea, _update json
  ) RETURNS boolean ${PLPGSQL} AS $$
  DECLARE committed boolean; _id bigint; described text;
  BEGIN
    committed := runledger.commit_projection(
      _session, _projector, _version, _holder, _epoch, _name, _base, _seq, _hash, _row_count, _checksum, _snapshot, '{}', '{}'
    );
    IF committed IS NOT TRUE OR _seq <> (
      SELECT seq FROM runledger.cursors WHERE session = _session AND projector = _projector AND version = _version
    ) THEN RETURN committed; END IF;

    SELECT metadata INTO described FROM runledger.index_sessions WHERE uid = _session;
    INSERT INTO runledger.index_sessions (uid, seq, ${SESSION})
    SELECT _session, _seq, ${SESSION} FROM json_populate_record(NULL::runledger.index_sessions, _update -> 'session')
    ON CONFLICT (uid) DO UPDATE SET seq = _seq, error = NULL, ${replacing(SESSION)} RETURNING id INTO _id;
    IF described IS DISTINCT FROM _update -> 'session' ->> 'metadata' THEN
      DELETE FROM runledger.index_metadata WHERE session = _id;
      INSERT INTO runledger.index_metadata SELECT _id, key, value FROM ${given("index_metadata", "metadata")};
    END IF;
    DELETE FROM runledger.index_calls WHERE session = _id;
    INSERT INTO runledger.index_calls
    SELECT _id, seq, since, position, event_id, tool, state FROM ${given("index_calls", "calls")};
    INSERT INTO runledger.index_requests (session, seq, ${REQUEST})
    SELECT _id, seq, ${REQUEST} FROM ${given("index_requests", "requests")}
    ON CONFLICT (session, seq) DO UPDATE SET ${replacing(REQUEST)};
    INSERT INTO runledger.index_texts SELECT _id, seq, terms FROM ${given("index_texts", "texts")} ON CONFLICT DO NOTHING;
    RETURN true;
  END $$;

  -- The session stays marked as behind, until it is indexed again or found to be deleted.
  CREATE FUNCTION runledger.drop_index(_session text) RETURNS void ${PLPGSQL} AS $$
  DECLARE dropped runledger.index_sessions;
  BEGIN
    UPDATE runledger.index_sessions SET seq = 0, head_seq = greatest(seq, head_seq, 1), error = NULL,
      ${SESSION.map((name) => `${name} = DEFAULT`)}
    WHERE uid = _session RETURNING * INTO dropped;
    ${CHILDREN.map((table) => `DELETE FROM runledger.${table} WHERE session = dropped.id;`).join(" ")}
  END $$;

  CREATE FUNCTION runledger.drop_index_of_cursor() RETURNS trigger ${PLPGSQL} AS $$
  BEGIN
    PERFORM runledger.drop_index(OLD.session);
    RETURN NULL;
  END $$;
  CREATE TRIGGER drop_index AFTER DELETE ON runledger.cursors FOR EACH ROW
  WHEN (OLD.projector = 'index' AND OLD.version = 1) EXECUTE FUNCTION runledger.drop_index_of_cursor();

  CREATE FUNCTION runledger.note_changes(_uids text[], _seqs bigint[], _position text) RETURNS void ${PLPGSQL} AS $$
  DECLARE _uid text; _seq bigint;
  BEGIN
    FOR _uid, _seq IN SELECT * FROM unnest(_uids, _seqs) AS given (uid, seq) ORDER BY uid COLLATE "C" LOOP
      IF _seq = 0 THEN UPDATE runledger.index_sessions SET head_seq = seq + 1, error = NULL WHERE uid = _uid;
      ELSE
        INSERT INTO runledger.index_sessions AS s (uid, head_seq) VALUES (_uid, _seq)
        ON CONFLICT (uid) DO UPDATE SET head_seq = _seq WHERE _seq > greatest(s.seq, s.head_seq);
      END IF;
    END LOOP;
    IF _position IS NOT NULL THEN
      INSERT INTO runledger.index_position VALUES (1, _position) ON CONFLICT (id) DO UPDATE SET position = _position;
    END IF;
  END $$;`;

export const INDEX_TABLES = TABLES + FUNCTIONS;
/** Where an erasure or a deletion leaves old row versions. */
export const INDEX_TABLE_NAMES = ["index_sessions", ...CHILDREN].map((table) => `runledger.${table}`);
