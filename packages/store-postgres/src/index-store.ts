import type { IndexStore, SqlValue } from "@runledger/projections";
import type { Database } from "./database.ts";

/** An array as PostgreSQL writes it. */
export function arrayOf(terms: Int16Array): string {
  return `{${terms.join()}}`;
}

export function postgresIndex(db: Database): IndexStore {
  return {
    schema: "runledger.",
    select: <Row>(sql: string, values: readonly SqlValue[]) => db.query<Row>(sql, [...values]),
    hasTerms: (terms, bind) => `t.terms @> CAST(${bind(arrayOf(terms))} AS smallint[])`,
    async texts(session, from, to) {
      const rows = await db.query<{ seq: number; terms: string }>(
        `SELECT seq, array_to_string(terms, ',') AS terms FROM runledger.index_texts
         WHERE session = (SELECT id FROM runledger.index_sessions WHERE uid = $1) AND seq BETWEEN $2 AND $3 ORDER BY seq`,
        [session, from, to],
      );
      return rows.map(({ seq, terms }) => ({ seq, terms: Int16Array.from(terms.match(/[^,]+/g) ?? [], Number) }));
    },
    position: () => db.value("SELECT position AS value FROM runledger.index_position"),
    async note(changes, position) {
      const columns = [changes.map(({ uid }) => uid), changes.map(({ seq }) => seq)];
      await db.query("SELECT runledger.note_changes($1, $2, $3)", [...columns, position]);
    },
    async confirm(session, { noted, head }) {
      await db.query(
        "UPDATE runledger.index_sessions SET head_seq = seq, error = NULL WHERE uid = $1 AND head_seq = $2 AND seq >= $3",
        [session, noted, head],
      );
    },
    async markUnreadable({ uid, name, createdAt }, error) {
      await db.query(
        `UPDATE runledger.index_sessions SET error = $4, name = $2, root = coalesce(root, uid), created_at = coalesce(created_at, $3),
           started_at = coalesce(started_at, $3), active_at = coalesce(active_at, $3)
         WHERE uid = $1 AND head_seq > seq`,
        [uid, name, createdAt, error],
      );
    },
    async remove(session) {
      await db.query("DELETE FROM runledger.index_sessions WHERE uid = $1 AND name IS NULL", [session]);
    },
  };
}
