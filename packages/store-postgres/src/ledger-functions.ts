// Every write is one call of a SQL function: one round trip, with cached plans, and no prepared statement that a pooler
// could lose. To avoid deadlocks, locks are taken in one order: the session's row, then media by digest.

// A cached plan that was made while a table was small must still use the index.
const PLPGSQL = "LANGUAGE plpgsql SET enable_seqscan = off";

/** A function that writes with its owner's rights, for the roles that are granted it. */
const writer = (name: string, parameters: string, returns: string, body: string): string => `
  CREATE FUNCTION runledger.${name}(${parameters}) RETURNS ${returns} ${PLPGSQL}
  SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$ ${body} $$;
  REVOKE ALL ON FUNCTION runledger.${name} FROM PUBLIC;`;

// Makes this transaction's commit synchronous. A stronger setting, such as remote_apply, is left as it is.
export const SYNCED = `
  IF current_setting('synchronous_commit') = 'off' THEN PERFORM set_config('synchronous_commit', 'on', true); END IF`;
const upkeep = (state: "on" | "off"): string => `PERFORM set_config('runledger.upkeep', '${state}', true)`;

const BATCH = `_seqs bigint[], _types text[], _hashes text[], _keys text[], _records bytea[],
  _use_seqs bigint[], _use_digests text[], _digests text[], _blobs bytea[]`;
/** Stores the batch in the locked session `s`. */
const STORE_BATCH = `
  INSERT INTO runledger.events
  SELECT s.id, b.seq, b.type, decode(b.hash, 'hex'), b.key, b.record
  FROM unnest(_seqs, _types, _hashes, _keys, _records) AS b (seq, type, hash, key, record);
  IF cardinality(_use_seqs) > 0 THEN
    -- A conflict locks the stored copy even when it is left alone, so that no erasure frees it before this commits.
    -- One that differs is damaged, and a new event must not be acknowledged on top of it.
    INSERT INTO runledger.blobs
    SELECT * FROM unnest(_digests, _blobs) AS b (digest, bytes) ORDER BY b.digest COLLATE "C"
    ON CONFLICT (digest) DO UPDATE SET bytes = excluded.bytes WHERE blobs.bytes <> excluded.bytes;
    INSERT INTO runledger.blob_uses SELECT s.id, * FROM unnest(_use_seqs, _use_digests) ON CONFLICT DO NOTHING;
  END IF;
  IF s.dirty_since IS NULL THEN UPDATE runledger.sessions SET dirty_since = now() WHERE id = s.id; END IF`;
/** Whether `s` holds the batch already. A hash covers all that comes before it, so the last one is proof enough. */
const HOLDS_BATCH = `EXISTS (
  SELECT FROM runledger.events e WHERE e.session = s.id AND e.seq = _seqs[cardinality(_seqs)]
  AND e.hash = decode(_hashes[cardinality(_seqs)], 'hex'))`;

const LOCK_SESSION = "SELECT * INTO s FROM runledger.sessions WHERE uid = _uid FOR NO KEY UPDATE";
const ADD_SESSION = "INSERT INTO runledger.sessions (uid, name, created_at, parent_uid, parent_seq)";
const SESSION = "_uid text, _created_at bigint, _parent_uid text, _parent_seq bigint";

/** The seq of the last event of the session `s`, or null. */
export const LAST_SEQ = "(SELECT e.seq FROM runledger.events e WHERE e.session = s.id ORDER BY e.seq DESC LIMIT 1)";

// Deletes the media that only these events use. The statements are separate so that each sees what was committed while
// the one before it waited for a lock.
const freeMedia = (seqs: string): string => `
  named := ARRAY(SELECT digest FROM runledger.blob_uses WHERE session = s.id AND ${seqs});
  PERFORM FROM runledger.blobs WHERE digest = ANY (named) ORDER BY digest FOR UPDATE;
  DELETE FROM runledger.blob_uses WHERE session = s.id AND ${seqs};
  DELETE FROM runledger.blobs WHERE digest = ANY (named)
  AND NOT EXISTS (SELECT FROM runledger.blob_uses WHERE digest = blobs.digest)`;

// A resent batch waits on the session's lock for its first attempt, if that is still running, and then finds its
// records stored. If the first attempt arrives later, it finds that the head has moved. With no _after_seq, this only
// locks the session and reports its head.
const APPEND = writer(
  "append_events",
  `_uid text, _key text, _after_seq bigint, _after_hash text, _resent boolean, ${BATCH},
   OUT status text, OUT seq bigint, OUT hash text`,
  "record",
  `DECLARE s runledger.sessions;
  BEGIN
    ${SYNCED};
    ${LOCK_SESSION};
    IF _resent THEN
      IF ${HOLDS_BATCH} THEN status := 'appended'; RETURN; END IF;
    END IF;
    IF s.name IS NULL THEN status := 'missing'; RETURN; END IF;
    IF _key IS NOT NULL THEN
      SELECT e.seq INTO seq FROM runledger.events e WHERE e.session = s.id AND e.key = _key;
      IF FOUND THEN status := 'repeated'; RETURN; END IF;
    END IF;
    SELECT e.seq, encode(e.hash, 'hex') INTO seq, hash FROM runledger.events e
    WHERE e.session = s.id ORDER BY e.seq DESC LIMIT 1;
    IF NOT FOUND THEN status := 'missing'; RETURN; END IF;
    IF (seq, hash) IS DISTINCT FROM (_after_seq, _after_hash) THEN status := 'moved'; RETURN; END IF;
    ${STORE_BATCH};
    status := 'appended';
  END`,
);

// The common case without the cost of arrays: one record, no media, and the expected head. In any other case it stores
// nothing and returns false, and append_events finds out why. It waits for no lock, so that the calls in a group commit
// can neither deadlock nor delay each other.
const APPEND_ONE = writer(
  "append_event",
  "_uid text, _after_hash bytea, _seq bigint, _type text, _hash bytea, _key text, _record bytea",
  "boolean",
  `DECLARE _id bigint; _clean boolean;
  BEGIN
    ${SYNCED};
    SELECT id, dirty_since IS NULL INTO _id, _clean FROM runledger.sessions
    WHERE uid = _uid AND name IS NOT NULL FOR NO KEY UPDATE SKIP LOCKED;
    IF _key IS NOT NULL THEN
      IF EXISTS (SELECT FROM runledger.events WHERE session = _id AND key = _key) THEN RETURN false; END IF;
    END IF;
    INSERT INTO runledger.events SELECT _id, _seq, _type, _hash, _key, _record
    FROM (SELECT seq, hash FROM runledger.events WHERE session = _id ORDER BY seq DESC LIMIT 1) AS head
    WHERE head.seq = _seq - 1 AND head.hash = _after_hash;
    IF NOT FOUND THEN RETURN false; END IF;
    IF _clean THEN UPDATE runledger.sessions SET dirty_since = now() WHERE id = _id; END IF;
    RETURN true;
  END`,
);

const CREATE = writer(
  "create_session",
  `${SESSION}, _name text, ${BATCH}`,
  "text",
  `DECLARE s runledger.sessions; parent runledger.sessions;
  BEGIN
    ${SYNCED};
    -- Retiring the parent waits for this lock, and so finds the fork. An append to the parent does not wait.
    SELECT * INTO parent FROM runledger.sessions WHERE uid = _parent_uid FOR KEY SHARE;
    IF parent.id IS NULL OR parent.name IS NOT NULL THEN
      ${ADD_SESSION} VALUES (_uid, _name, _created_at, _parent_uid, _parent_seq)
      ON CONFLICT DO NOTHING RETURNING * INTO s;
      IF FOUND THEN ${STORE_BATCH}; RETURN 'done'; END IF;
    END IF;
    ${LOCK_SESSION};
    IF ${HOLDS_BATCH} THEN RETURN 'done'; END IF;
    RETURN CASE WHEN parent.id IS NOT NULL AND parent.name IS NULL THEN 'missing' ELSE 'refused' END;
  END`,
);

const RESTORE = writer(
  "restore_events",
  `${SESSION}, _resent boolean, ${BATCH}`,
  "text",
  `DECLARE s runledger.sessions;
  BEGIN
    ${SYNCED};
    IF _seqs[1] = coalesce(_parent_seq, 0) + 1 THEN
      ${ADD_SESSION} VALUES (_uid, NULL, _created_at, _parent_uid, _parent_seq) ON CONFLICT DO NOTHING;
    END IF;
    ${LOCK_SESSION};
    IF NOT FOUND THEN RETURN 'refused'; END IF;
    IF _resent AND ${HOLDS_BATCH} THEN RETURN 'done'; END IF;
    IF _seqs[1] IS DISTINCT FROM coalesce(${LAST_SEQ}, _parent_seq, 0) + 1 THEN RETURN 'refused'; END IF;
    ${STORE_BATCH};
    RETURN 'done';
  END`,
);

const SET_NAME = writer(
  "set_name",
  "_uid text, _name text",
  "text",
  `BEGIN
    ${SYNCED};
    BEGIN
      UPDATE runledger.sessions SET name = _name, dirty_since = now() WHERE uid = _uid;
      RETURN CASE WHEN FOUND THEN 'done' ELSE 'missing' END;
    EXCEPTION WHEN unique_violation THEN RETURN 'refused';
    END;
  END`,
);

const ERASE = writer(
  "erase_event",
  "_uid text, _seq bigint, _hash text, _record bytea",
  "text",
  `DECLARE s runledger.sessions; named text[];
  BEGIN
    ${SYNCED};
    ${LOCK_SESSION};
    IF NOT FOUND THEN RETURN 'missing'; END IF;
    ${upkeep("on")};
    UPDATE runledger.events SET record = _record WHERE session = s.id AND seq = _seq AND hash = decode(_hash, 'hex');
    IF FOUND THEN ${freeMedia("seq = _seq")}; END IF;
    ${upkeep("off")};
    RETURN 'done';
  END`,
);

const TRUNCATE = writer(
  "truncate_session",
  "_uid text, _through_seq bigint",
  "text",
  `DECLARE s runledger.sessions; named text[];
  BEGIN
    ${SYNCED};
    ${LOCK_SESSION};
    IF NOT FOUND THEN RETURN 'missing'; END IF;
    IF s.name IS NOT NULL THEN RETURN 'refused'; END IF;
    ${upkeep("on")};
    DELETE FROM runledger.events WHERE session = s.id AND seq > _through_seq;
    ${freeMedia("seq > _through_seq")};
    ${upkeep("off")};
    RETURN 'done';
  END`,
);

const SET_PENDING_OPERATION = writer(
  "set_chore",
  "_id text, _note text",
  "void",
  `BEGIN
    ${SYNCED};
    IF _note IS NULL THEN DELETE FROM runledger.chores WHERE id = _id;
    ELSE INSERT INTO runledger.chores VALUES (_id, _note) ON CONFLICT (id) DO UPDATE SET note = excluded.note;
    END IF;
  END`,
);

// An append does not touch `dirty_since` if it is set, so the head is compared only once the row is locked. A session
// that has grown stays dirty, and goes to the back of the list. Losing this commit only repeats a delivery, so it is
// not synced.
const CLEAR_DIRTY = writer(
  "clear_dirty",
  "_uids text[], _seqs bigint[]",
  "void",
  `DECLARE locked bigint[];
  BEGIN
    PERFORM set_config('synchronous_commit', 'off', true);
    locked := ARRAY(SELECT id FROM runledger.sessions WHERE uid = ANY (_uids) FOR NO KEY UPDATE SKIP LOCKED);
    UPDATE runledger.sessions s
    SET dirty_since = CASE WHEN ${LAST_SEQ} > _seqs[array_position(_uids, s.uid COLLATE "default")] THEN now() END
    WHERE s.id = ANY (locked) AND s.dirty_since IS NOT NULL;
  END`,
);

const READERS = `
  CREATE FUNCTION runledger.session_head(_uid text) RETURNS TABLE (seq bigint, hash text) STABLE ${PLPGSQL} AS $$
  BEGIN
    RETURN QUERY SELECT e.seq, encode(e.hash, 'hex') FROM runledger.events e
    WHERE e.session = (SELECT id FROM runledger.sessions WHERE uid = _uid AND name IS NOT NULL)
    ORDER BY e.seq DESC LIMIT 1;
  END $$;

  -- A record's length is known without fetching it, so nothing past the page's last record is read.
  CREATE FUNCTION runledger.read_events(
    _uid text, _from bigint, _to bigint, _unwanted text[], _page_rows integer, _page_bytes bigint
  ) RETURNS TABLE (seq bigint, type text, hash text, bytes bytea) STABLE ${PLPGSQL} AS $$
  BEGIN
    FOR seq, type, hash, bytes IN
      SELECT e.seq, e.type, encode(e.hash, 'hex'), CASE WHEN e.type = ANY (_unwanted) THEN '' ELSE e.record END
      FROM runledger.events e
      WHERE e.session = (SELECT id FROM runledger.sessions WHERE uid = _uid) AND e.seq BETWEEN _from AND _to
      ORDER BY e.seq LIMIT _page_rows
    LOOP
      RETURN NEXT;
      _page_bytes := _page_bytes - octet_length(bytes);
      EXIT WHEN _page_bytes <= 0;
    END LOOP;
  END $$;`;

export const LEDGER_FUNCTIONS = [
  APPEND,
  APPEND_ONE,
  CREATE,
  RESTORE,
  SET_NAME,
  ERASE,
  TRUNCATE,
  SET_PENDING_OPERATION,
  CLEAR_DIRTY,
  READERS,
].join("");

/**
 * `changed` orders the sessions by when they last stopped being dirty. The lock makes the numbers visible in their
 * order, and the clock keeps those of a restored backup above the ones that its readers have seen.
 */
export const CHANGE_NUMBERS = `
  ALTER TABLE runledger.sessions ADD COLUMN changed bigint;
  UPDATE runledger.sessions SET changed = id WHERE dirty_since IS NULL;
  CREATE INDEX sessions_by_change ON runledger.sessions (changed) WHERE changed IS NOT NULL;
  ${writer(
    "clear_dirty",
    "_uids text[], _seqs bigint[]",
    "void",
    `DECLARE locked bigint[]; base bigint;
    BEGIN
      PERFORM set_config('synchronous_commit', 'off', true);
      PERFORM pg_advisory_xact_lock(x'72756e6c6368616e'::bigint);
      SELECT greatest(max(changed), (extract(epoch FROM clock_timestamp()) * 1000000)::bigint) INTO base
      FROM runledger.sessions WHERE changed IS NOT NULL;
      locked := ARRAY(SELECT id FROM runledger.sessions WHERE uid = ANY (_uids) FOR NO KEY UPDATE SKIP LOCKED);
      UPDATE runledger.sessions s SET changed = base + array_position(locked, s.id),
        dirty_since = CASE WHEN ${LAST_SEQ} > _seqs[array_position(_uids, s.uid COLLATE "default")] THEN now() END
      WHERE s.id = ANY (locked) AND s.dirty_since IS NOT NULL;
    END`,
  ).replace("CREATE", "CREATE OR REPLACE")}`;
