// Each operation is one call of a function, so a worker that is paused never holds a transaction open. Jobs are locked
// in the order of their keys, and before cursors, so that no two calls can deadlock.

// Cached plans must use the indexes even if they were made while the tables were small. Disabling scans inflates the
// estimated cost of reading the small `projectors` table, which would trigger JIT compilation, so that is off too.
const PLPGSQL = "LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off";
// These commits do not wait for the disk: if a crash loses a claim or an outcome, the job is done again.
const UNSYNCED = "PERFORM set_config('synchronous_commit', 'off', true)";

/** The server's clock, in milliseconds since 1970. */
export const NOW = "(extract(epoch FROM statement_timestamp()) * 1000)::bigint";

const OF_PROJECTOR = "projector = _projector AND version = _version";
// Matches an expression index. With an index on the plain columns, the planner might use it to find due jobs, and read
// every idle job.
const ALL_JOBS = "projector || '/' || version::text = _projector || '/' || _version::text";
const IS_GIVEN = "session = given.session AND projector = given.projector AND version = given.version";
const HELD = `${IS_GIVEN} AND holder = given.holder AND epoch = given.epoch`;
const GIVEN_JOBS = `SELECT * FROM json_to_recordset(_jobs) AS (
  session text COLLATE "C", projector text COLLATE "C", version bigint, holder text, epoch bigint,
  status text, seq bigint, "delayMs" bigint, error text
) ORDER BY session, projector, version`;
const GIVEN_PROJECTORS = `SELECT * FROM json_to_recordset(_projectors) AS (projector text COLLATE "C", version bigint)
  ORDER BY projector, version`;

const TABLES = `
  CREATE TABLE runledger.projectors (
    projector text COLLATE "C" NOT NULL,
    version bigint NOT NULL,
    attended_until bigint NOT NULL,
    -- The uid of the last session that the backfill has listed, and null once it has listed them all.
    backfill_after text DEFAULT '',
    retired boolean NOT NULL DEFAULT false,
    PRIMARY KEY (projector, version)
  );
  CREATE TABLE runledger.jobs (
    session text COLLATE "C" NOT NULL,
    projector text COLLATE "C" NOT NULL,
    version bigint NOT NULL,
    -- When it may next be claimed, which for a held job is the end of its lease. Null while it is idle.
    due bigint,
    -- The times of the oldest change that it has not projected, and of the first change since it was claimed.
    since bigint,
    again bigint,
    -- The holder stays after the job is done, and the epoch does not.
    holder text,
    epoch bigint,
    lapses integer NOT NULL DEFAULT 0,
    failures integer NOT NULL DEFAULT 0,
    error text,
    PRIMARY KEY (session, projector, version)
  ) WITH (fillfactor = 70, autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000);
  ALTER TABLE runledger.jobs ALTER error SET STATISTICS 0;
  CREATE INDEX jobs_by_projector ON runledger.jobs ((projector || '/' || version::text));
  CREATE INDEX due_jobs ON runledger.jobs (projector, version, (since IS NULL), due) WHERE due IS NOT NULL;
  CREATE SEQUENCE runledger.epochs;
  CREATE TABLE runledger.feed (id integer PRIMARY KEY CHECK (id = 1), position text NOT NULL);`;

const REGISTRY = `
  CREATE FUNCTION runledger.enlist(_projectors json, _lease_ms bigint) RETURNS void ${PLPGSQL} AS $$
  DECLARE _projector text; _version bigint;
  BEGIN
    FOR _projector, _version IN ${GIVEN_PROJECTORS} LOOP
      INSERT INTO runledger.projectors VALUES (_projector, _version, ${NOW} + _lease_ms) ON CONFLICT (projector, version)
      DO UPDATE SET attended_until = greatest(projectors.attended_until, excluded.attended_until);
      UPDATE runledger.projectors SET retired = false, backfill_after = '' WHERE ${OF_PROJECTOR} AND retired;
      -- The jobs that are left have missed the news since it was retired.
      IF FOUND THEN UPDATE runledger.jobs SET due = ${NOW} WHERE ${ALL_JOBS} AND due IS NULL; END IF;
    END LOOP;
  END $$;

  CREATE FUNCTION runledger.retire(_projector text, _version bigint, _limit integer, _with_projections boolean)
  RETURNS boolean ${PLPGSQL} AS $$
  DECLARE _session text; removed integer := 0;
  BEGIN
    ${UNSYNCED};
    UPDATE runledger.projectors SET retired = true WHERE ${OF_PROJECTOR} AND attended_until < ${NOW};
    IF NOT FOUND THEN RETURN false; END IF;
    FOR _session IN SELECT * FROM (SELECT session FROM runledger.jobs WHERE ${ALL_JOBS} LIMIT _limit) AS page ORDER BY 1 LOOP
      DELETE FROM runledger.jobs WHERE session = _session AND ${OF_PROJECTOR};
      IF _with_projections THEN PERFORM runledger.drop_projection(_session, _projector, _version, NULL, NULL); END IF;
      removed := removed + 1;
    END LOOP;
    IF removed < _limit THEN DELETE FROM runledger.projectors WHERE ${OF_PROJECTOR}; END IF;
    RETURN removed = _limit;
  END $$;`;

// These commits are synced: the ledger, which may be another database, never redelivers an acknowledged change.
const CHANGES = `
  CREATE FUNCTION runledger.announce(_sessions text[], _position text) RETURNS void ${PLPGSQL} AS $$
  DECLARE t bigint := ${NOW};
  BEGIN
    INSERT INTO runledger.jobs (session, projector, version, due, since)
    SELECT uid, projector, version, t, CASE WHEN backfill_after IS NULL THEN t END
    FROM (SELECT DISTINCT unnest(_sessions) COLLATE "C" AS uid) AS given, runledger.projectors WHERE NOT retired
    ORDER BY 1, 2, 3
    ON CONFLICT (session, projector, version) DO UPDATE
    SET due = coalesce(jobs.due, t), since = coalesce(jobs.since, t), again = CASE WHEN jobs.epoch IS NOT NULL THEN t END
    WHERE jobs.since IS NULL OR (jobs.epoch IS NOT NULL AND jobs.again IS NULL);
    IF _position IS NOT NULL THEN
      INSERT INTO runledger.feed VALUES (1, _position) ON CONFLICT (id) DO UPDATE SET position = _position;
    END IF;
  END $$;

  CREATE FUNCTION runledger.backfill(_projector text, _version bigint, _after text, _sessions text[])
  RETURNS void ${PLPGSQL} AS $$
  BEGIN
    UPDATE runledger.projectors SET backfill_after = _sessions[cardinality(_sessions)]
    WHERE ${OF_PROJECTOR} AND backfill_after = _after;
    IF NOT FOUND THEN RETURN; END IF;
    INSERT INTO runledger.jobs (session, projector, version, due)
    SELECT unnest(_sessions), _projector, _version, ${NOW} ON CONFLICT DO NOTHING;
  END $$;`;

const CLAIMS = `
  CREATE FUNCTION runledger.claim_jobs(
    _holder text, _projectors json, _lease_ms bigint, _live integer, _backfill integer, _grace_ms bigint
  ) RETURNS SETOF json ${PLPGSQL} SET enable_sort = off AS $$
  DECLARE t bigint := ${NOW}; _projector text; _version bigint; _epoch bigint; is_backfill boolean; given runledger.jobs;
  BEGIN
    ${UNSYNCED};
    FOREACH is_backfill IN ARRAY ARRAY[false, true] LOOP
      FOR _projector, _version IN ${GIVEN_PROJECTORS} LOOP
        FOR given IN
          SELECT * FROM runledger.jobs WHERE ${OF_PROJECTOR} AND (since IS NULL) = is_backfill AND due <= t
          AND (holder IS NULL OR holder = _holder OR due <= t - _grace_ms)
          ORDER BY due LIMIT CASE WHEN is_backfill THEN _backfill ELSE _live END FOR UPDATE SKIP LOCKED
        LOOP
          _epoch := coalesce(_epoch, nextval('runledger.epochs'));
          given.lapses := given.lapses + (given.epoch IS NOT NULL)::integer;
          UPDATE runledger.jobs SET holder = _holder, epoch = _epoch, due = t + _lease_ms, again = NULL, lapses = given.lapses
          WHERE ${IS_GIVEN};
          RETURN NEXT json_build_object(
            'session', given.session, 'projector', _projector, 'version', _version, 'holder', _holder, 'epoch', _epoch,
            'live', NOT is_backfill, 'kept', given.holder IS NOT DISTINCT FROM _holder AND given.epoch IS NULL,
            'cursorSeq', coalesce((SELECT seq FROM runledger.cursors WHERE ${IS_GIVEN}), 0),
            'lapses', given.lapses, 'failures', given.failures
          );
        END LOOP;
      END LOOP;
    END LOOP;
  END $$;

  CREATE FUNCTION runledger.renew_jobs(_jobs json, _lease_ms bigint) RETURNS void ${PLPGSQL} AS $$
  DECLARE given record;
  BEGIN
    ${UNSYNCED};
    FOR given IN ${GIVEN_JOBS} LOOP
      UPDATE runledger.jobs SET due = ${NOW} + _lease_ms WHERE ${HELD};
    END LOOP;
  END $$;

  CREATE FUNCTION runledger.finish_jobs(_jobs json) RETURNS void ${PLPGSQL} AS $$
  DECLARE given record;
  BEGIN
    ${UNSYNCED};
    FOR given IN ${GIVEN_JOBS} LOOP
      IF given.status = 'gone' THEN DELETE FROM runledger.jobs WHERE ${HELD} AND again IS NULL; END IF;
      IF given.status IN ('done', 'gone')
      AND coalesce(given.seq, 0) <= coalesce((SELECT seq FROM runledger.cursors WHERE ${IS_GIVEN}), 0) THEN
        UPDATE runledger.jobs SET epoch = NULL, again = NULL, lapses = 0, due = again, since = again, failures = 0, error = NULL
        WHERE ${HELD};
      ELSE
        UPDATE runledger.jobs SET epoch = NULL, again = NULL, lapses = 0, due = ${NOW} + coalesce(given."delayMs", 0),
          failures = failures + (given.status = 'parked')::integer, error = coalesce(given.error, error)
        WHERE ${HELD};
      END IF;
    END LOOP;
  END $$;

  -- The lock lasts until the caller's write is committed, so the job cannot be claimed in between.
  CREATE FUNCTION runledger.is_fenced_out(_session text, _projector text, _version bigint, _holder text, _epoch bigint)
  RETURNS boolean ${PLPGSQL} AS $$
  BEGIN
    IF _epoch IS NULL THEN RETURN false; END IF;
    PERFORM FROM runledger.jobs WHERE session = _session AND ${OF_PROJECTOR} AND holder = _holder AND epoch = _epoch FOR SHARE;
    RETURN NOT FOUND;
  END $$;`;

export const WORK = TABLES + REGISTRY + CHANGES + CLAIMS;
