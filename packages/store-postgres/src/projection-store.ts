import { batching } from "@runledger/ledger";
import {
  type Commit,
  type Cursor,
  type Fence,
  fencedOut,
  type IndexUpdate,
  type KnownSession,
  type Owner,
  type ProjectionStore,
  type ProjectorId,
  type Row,
} from "@runledger/projections";
import { type Database, LONG_SILENCE_MS } from "./database.ts";
import { byteaArray } from "./driver.ts";
import { INDEX_TABLE_NAMES } from "./index-schema.ts";
import { arrayOf } from "./index-store.ts";
import { vacuum } from "./vacuum.ts";

const PAGE_ROWS = 64;
const PAGE_BYTES = 256 * 1024;
const BATCH_COMMITS = 128;
const BATCH_BYTES = 1024 * 1024;
const OWNED = "session = $1 AND projector = $2 AND version = $3";
const OWNER = `(SELECT id FROM runledger.cursors WHERE ${OWNED})`;

const pageOfRows = (order: "ASC" | "DESC"): string => `
  SELECT key, value FROM (
    SELECT key, value, sum(octet_length(value)) OVER (ORDER BY key ${order}) - octet_length(value) AS bytes_before
    FROM (
      SELECT key, value FROM runledger.rows WHERE owner = ${OWNER} AND key > $4 AND key < $5
      ORDER BY key ${order} LIMIT ${PAGE_ROWS}
    ) AS page
  ) AS sized WHERE bytes_before < ${PAGE_BYTES} ORDER BY key ${order}`;

const of = ({ session, projector, version }: Owner): unknown[] => [session, projector, version];
const under = (owner: Owner, fence?: Fence): unknown[] => [...of(owner), fence?.holder, fence?.epoch];

interface Committing {
  owner: Owner;
  commit: Commit;
  fence?: Fence;
}

function shareOfBatch({ commit: { rows, snapshot } }: Committing): number {
  return (
    1 / BATCH_COMMITS + rows.reduce((bytes, { value }) => bytes + value.length, snapshot?.length ?? 0) / BATCH_BYTES
  );
}

/** Gives for each commit whether it was made, or null if it was fenced out. */
async function commitAll(db: Database, batch: Committing[]): Promise<(boolean | null)[]> {
  const snapshots: Uint8Array[] = [];
  let last = 0;
  const commits = batch.map(({ owner: { session, projector, version }, commit, fence }, place) => {
    const { name, base, cursor, snapshot, rows } = commit;
    last += rows.length;
    const slice = { snapshot: snapshot && snapshots.push(snapshot), first: last - rows.length + 1, last };
    return {
      place,
      session,
      projector,
      version,
      holder: fence?.holder,
      epoch: fence?.epoch,
      name,
      base,
      ...cursor,
      ...slice,
    };
  });
  const rows = batch.flatMap(({ commit }) => commit.rows);
  const results = await db.query<{ committed: boolean | null }>(
    "SELECT committed FROM runledger.commit_projections($1, $2, $3, $4) ORDER BY place",
    [
      JSON.stringify(commits),
      rows.map(({ key }) => key),
      byteaArray(rows.map(({ value }) => value)),
      byteaArray(snapshots),
    ],
  );
  return results.map(({ committed }) => committed);
}

function commitIndex(
  db: Database,
  { owner, commit, fence }: Committing,
  index: IndexUpdate,
): Promise<boolean | null | undefined> {
  const { name, base, cursor, snapshot } = commit;
  const update = { ...index, texts: index.texts.map(({ seq, terms }) => ({ seq, terms: arrayOf(terms) })) };
  return db.value("SELECT runledger.commit_index($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13) AS value", [
    ...under(owner, fence),
    ...[name, base, cursor.seq, cursor.hash, cursor.rows, cursor.check],
    snapshot,
    JSON.stringify(update),
  ]);
}

export function postgresProjections(db: Database): ProjectionStore {
  // A worker commits for many sessions at once, and a round trip costs more than a small commit.
  const commitTogether = batching((batch: Committing[]) => commitAll(db, batch), shareOfBatch);
  return {
    cursors: (session) =>
      db.query<Cursor & ProjectorId>(
        `SELECT projector, version, seq, hash, row_count AS rows, checksum AS "check"
         FROM runledger.cursors WHERE session = $1`,
        [session],
      ),
    snapshot: (owner) => db.value(`SELECT value FROM runledger.snapshots WHERE owner = ${OWNER}`, of(owner)),
    async commit(owner, commit, fence) {
      const committing = { owner, commit, fence };
      const committed = await (commit.index ? commitIndex(db, committing, commit.index) : commitTogether(committing));
      if (committed === null) throw fencedOut(owner);
      return committed === true;
    },
    async values(owner, keys) {
      const found = await db.query<{ value: Uint8Array | null }>(
        `SELECT (SELECT value FROM runledger.rows WHERE owner = ${OWNER} AND key = wanted.key)
         FROM unnest($4::text[]) WITH ORDINALITY AS wanted (key, place) ORDER BY place`,
        [...of(owner), keys],
      );
      return found.map(({ value }) => value ?? undefined);
    },
    rows: (owner, { after, before, descending }) =>
      db.query<Row>(pageOfRows(descending ? "DESC" : "ASC"), [...of(owner), after, before]),
    async isWhole(owner) {
      const whole = await db.value(
        `SELECT row_count = (SELECT count(*) FROM runledger.rows WHERE owner = cursors.id) AS value
         FROM runledger.cursors WHERE ${OWNED}`,
        of(owner),
      );
      return whole === true;
    },
    async drop(owner, fence) {
      const drop = "SELECT runledger.drop_projection($1, $2, $3, $4, $5) AS value";
      if (!(await db.value(drop, under(owner, fence), { silenceMs: LONG_SILENCE_MS }))) throw fencedOut(owner);
    },
    scrub: () =>
      vacuum(db, `runledger.cursors, runledger.rows, runledger.snapshots, runledger.chunks, ${INDEX_TABLE_NAMES}`),
    async dropSession(session) {
      // A session that could not be indexed has a row there, but no cursor.
      const drop = "SELECT runledger.drop_session($1), runledger.drop_index($1)";
      await db.query(drop, [session], { silenceMs: LONG_SILENCE_MS });
    },
    sessions: (name) =>
      db.query<KnownSession>(
        "SELECT DISTINCT session AS uid, name FROM runledger.cursors WHERE $1::text IS NULL OR name = $1 ORDER BY session",
        [name],
      ),
    close: () => db.close(),
  };
}
