import type { Cursor, KnownSession, Owner, ProjectionStore, Row } from "@runledger/projections";
import { type Database, LONG_SILENCE_MS } from "./database.ts";
import { byteaArray } from "./driver.ts";

const PAGE_ROWS = 64;
const PAGE_BYTES = 256 * 1024;
const OWNER = "(SELECT id FROM runledger.cursors WHERE session = $1 AND projector = $2)";

const pageOfRows = (order: "ASC" | "DESC"): string => `
  SELECT key, value FROM (
    SELECT key, value, sum(octet_length(value)) OVER (ORDER BY key ${order}) - octet_length(value) AS bytes_before
    FROM (
      SELECT key, value FROM runledger.rows WHERE owner = ${OWNER} AND key > $3 AND key < $4
      ORDER BY key ${order} LIMIT ${PAGE_ROWS}
    ) AS page
  ) AS sized WHERE bytes_before < ${PAGE_BYTES} ORDER BY key ${order}`;

const of = ({ session, projector }: Owner): string[] => [session, projector];

export function postgresProjections(db: Database): ProjectionStore {
  return {
    async cursors(session) {
      const found = await db.query<Cursor & { projector: string }>(
        `SELECT projector, version, seq, hash, row_count AS rows, checksum AS "check"
         FROM runledger.cursors WHERE session = $1`,
        [session],
      );
      return new Map(found.map(({ projector, ...cursor }) => [projector, cursor]));
    },
    snapshot: (owner) => db.value(`SELECT value FROM runledger.snapshots WHERE owner = ${OWNER}`, of(owner)),
    async commit(owner, { name, base, cursor, snapshot, rows }) {
      const committed = await db.value(
        "SELECT runledger.commit_projection($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12) AS value",
        [
          ...[...of(owner), name, base],
          ...[cursor.version, cursor.seq, cursor.hash, cursor.rows, cursor.check],
          ...[snapshot, rows.map(({ key }) => key), byteaArray(rows.map(({ value }) => value))],
        ],
      );
      return committed === true;
    },
    row: (owner, key) =>
      db.value(`SELECT value FROM runledger.rows WHERE owner = ${OWNER} AND key = $3`, [...of(owner), key]),
    rows: (owner, { after, before, descending }) =>
      db.query<Row>(pageOfRows(descending ? "DESC" : "ASC"), [...of(owner), after, before]),
    async isWhole(owner) {
      const whole = await db.value(
        `SELECT row_count = (SELECT count(*) FROM runledger.rows WHERE owner = cursors.id) AS value
         FROM runledger.cursors WHERE session = $1 AND projector = $2`,
        of(owner),
      );
      return whole === true;
    },
    async drop(owner) {
      await db.query("SELECT runledger.drop_projection($1, $2)", of(owner), { silenceMs: LONG_SILENCE_MS });
    },
    sessions: (name) =>
      db.query<KnownSession>(
        "SELECT DISTINCT session AS uid, name FROM runledger.cursors WHERE $1::text IS NULL OR name = $1 ORDER BY session",
        [name],
      ),
    close: () => db.close(),
  };
}
