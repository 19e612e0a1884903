import { INDEX_TABLES } from "./index-schema.ts";
import { SYNCED } from "./ledger-functions.ts";
import type { Layout } from "./migrate.ts";
import { WORK } from "./work-schema.ts";

// These commits do not wait for the disk: whatever a crash loses is rebuilt by replay.
const UNSYNCED = "PERFORM set_config('synchronous_commit', 'off', true)";
// A function's plans are cached, and one that was made while a table was small must still use the index.
const PLPGSQL = "LANGUAGE plpgsql SET enable_seqscan = off";

const OWNED = "session = _session AND projector = _projector AND version = _version";
const OWNER_AND_FENCE = "_session text, _projector text, _version bigint, _holder text, _epoch bigint";
const CHECK_FENCE =
  "IF runledger.is_fenced_out(_session, _projector, _version, _holder, _epoch) THEN RETURN NULL; END IF";

const PROJECTIONS = `
  CREATE TABLE runledger.cursors (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    session text COLLATE "C" NOT NULL,
    projector text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    version bigint NOT NULL,
    seq bigint NOT NULL,
    hash text NOT NULL,
    row_count bigint NOT NULL,
    checksum text NOT NULL,
    UNIQUE (session, projector, version)
  ) WITH (fillfactor = 70);
  CREATE INDEX cursors_by_name ON runledger.cursors (name);

  CREATE TABLE runledger.snapshots (owner bigint PRIMARY KEY, value bytea NOT NULL);
  CREATE TABLE runledger.rows (
    owner bigint NOT NULL,
    key text COLLATE "C" NOT NULL,
    value bytea NOT NULL,
    PRIMARY KEY (owner, key)
  );
  -- Statistics would keep samples of content that is later erased.
  ALTER TABLE runledger.snapshots ALTER value SET STATISTICS 0;
  ALTER TABLE runledger.rows ALTER value SET STATISTICS 0;

  -- The cursor's row is the lock on all that its owner has. This and a drop give null if they are fenced out.
  CREATE FUNCTION runledger.commit_projection(
    ${OWNER_AND_FENCE},
    _name text, _base bigint, _seq bigint, _hash text, _row_count bigint, _checksum text,
    _snapshot bytea, _keys text[], _values bytea[]
  ) RETURNS boolean ${PLPGSQL} AS $$
  DECLARE stored runledger.cursors;
  BEGIN
    ${UNSYNCED};
    ${CHECK_FENCE};
    IF _base = 0 THEN
      -- The update that changes nothing locks a cursor that is there, so that a drop cannot come in between.
      INSERT INTO runledger.cursors (session, projector, name, version, seq, hash, row_count, checksum)
      VALUES (_session, _projector, _name, _version, -1, _hash, _row_count, _checksum)
      ON CONFLICT (session, projector, version) DO UPDATE SET seq = cursors.seq RETURNING * INTO stored;
    ELSE
      SELECT * INTO stored FROM runledger.cursors WHERE ${OWNED} FOR UPDATE;
      IF NOT FOUND OR stored.seq < _base THEN RETURN false; END IF;
    END IF;
    IF stored.seq > _seq OR (stored.seq = _seq AND _snapshot IS NULL) THEN RETURN true; END IF;

    UPDATE runledger.cursors SET seq = _seq, hash = _hash, row_count = _row_count, checksum = _checksum
    WHERE id = stored.id;
    IF _snapshot IS NOT NULL THEN
      INSERT INTO runledger.snapshots VALUES (stored.id, _snapshot)
      ON CONFLICT (owner) DO UPDATE SET value = excluded.value;
    END IF;
    INSERT INTO runledger.rows SELECT stored.id, * FROM unnest(_keys, _values) ON CONFLICT DO NOTHING;
    RETURN true;
  END $$;

  -- Each commit names its own stretch of the arrays. They are made in the order in which jobs are locked.
  CREATE FUNCTION runledger.commit_projections(_commits json, _keys text[], _values bytea[], _snapshots bytea[])
  RETURNS TABLE (place integer, committed boolean) ${PLPGSQL} AS $$
  DECLARE given record;
  BEGIN
    FOR given IN SELECT * FROM json_to_recordset(_commits) AS (
      place integer, session text COLLATE "C", projector text COLLATE "C", version bigint, holder text, epoch bigint,
      name text, base bigint, seq bigint, hash text, rows bigint, "check" text, snapshot integer, first integer, last integer
    ) ORDER BY session, projector, version, place LOOP
      place := given.place;
      committed := runledger.commit_projection(
        given.session, given.projector, given.version, given.holder, given.epoch, given.name, given.base,
        given.seq, given.hash, given.rows, given."check",
        _snapshots[given.snapshot], _keys[given.first:given.last], _values[given.first:given.last]
      );
      RETURN NEXT;
    END LOOP;
  END $$;

  -- Separate statements, so that the later ones see the rows of a commit that the first had to wait for.
  CREATE FUNCTION runledger.drop_projection(${OWNER_AND_FENCE}) RETURNS boolean ${PLPGSQL} AS $$
  DECLARE dropped bigint;
  BEGIN
    ${CHECK_FENCE};
    DELETE FROM runledger.cursors WHERE ${OWNED} RETURNING id INTO dropped;
    DELETE FROM runledger.snapshots WHERE owner = dropped;
    DELETE FROM runledger.rows WHERE owner = dropped;
    RETURN true;
  END $$;

  -- The jobs go first, which waits for the workers' commits that are under way and refuses those to come.
  CREATE FUNCTION runledger.drop_session(_session text) RETURNS void ${PLPGSQL} AS $$
  BEGIN
    PERFORM FROM runledger.jobs WHERE session = _session ORDER BY projector, version FOR UPDATE;
    DELETE FROM runledger.jobs WHERE session = _session;
    PERFORM runledger.drop_projection(session, projector, version, NULL, NULL)
    FROM runledger.cursors WHERE session = _session ORDER BY projector, version;
  END $$;`;

// An eviction and a put both lock chunks in the order of their digests before they touch a use. So they cannot
// deadlock, and an eviction sees every use of the chunks that it is about to free.
const ARCHIVE = `
  CREATE TABLE runledger.chunks (digest bytea PRIMARY KEY, data bytea NOT NULL);
  ALTER TABLE runledger.chunks ALTER data SET STORAGE EXTERNAL, ALTER data SET STATISTICS 0;
  CREATE TABLE runledger.chunk_uses (
    session text COLLATE "C" NOT NULL,
    digest bytea NOT NULL,
    PRIMARY KEY (session, digest)
  );
  CREATE INDEX chunk_uses_by_digest ON runledger.chunk_uses (digest);

  CREATE FUNCTION runledger.evict_chunks(_session text) RETURNS void ${PLPGSQL} AS $$
  DECLARE held bytea[] := ARRAY(SELECT digest FROM runledger.chunk_uses WHERE session = _session);
  BEGIN
    PERFORM FROM runledger.chunks WHERE digest = ANY (held) ORDER BY digest FOR UPDATE;
    DELETE FROM runledger.chunk_uses WHERE session = _session AND digest = ANY (held);
    DELETE FROM runledger.chunks WHERE digest = ANY (held)
    AND NOT EXISTS (SELECT FROM runledger.chunk_uses WHERE digest = chunks.digest);
  END $$;`;

// This commit does wait for the disk. The one that names these chunks is retried after a crash, and would outlive them.
const PUT_CHUNKS = `
  CREATE OR REPLACE FUNCTION runledger.put_chunks(_sessions text[], _digests bytea[], _data bytea[])
  RETURNS void ${PLPGSQL} AS $$
  BEGIN
    ${SYNCED};
    INSERT INTO runledger.chunks
    SELECT DISTINCT ON (digest) * FROM unnest(_digests, _data) AS given (digest, data) ORDER BY digest
    ON CONFLICT (digest) DO UPDATE SET data = excluded.data WHERE chunks.data <> excluded.data;
    INSERT INTO runledger.chunk_uses SELECT * FROM unnest(_sessions, _digests) ORDER BY 1, 2 ON CONFLICT DO NOTHING;
  END $$;`;

const LEASES = `
  CREATE TABLE runledger.leases (
    name text COLLATE "C" PRIMARY KEY,
    holder text NOT NULL,
    until double precision NOT NULL
  ) WITH (fillfactor = 70);`;

export const PROJECTIONS_LAYOUT: Layout = {
  part: "projections",
  // An agent can go on without storing its projections, so they are not waited for as long as the ledger is.
  retryMs: 10_000,
  migrations: [PROJECTIONS + ARCHIVE + LEASES + WORK, INDEX_TABLES + PUT_CHUNKS],
};
