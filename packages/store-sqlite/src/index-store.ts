import type { Change } from "@runledger/ledger";
import type { IndexStore, SqlValue } from "@runledger/projections";
import type { Database } from "better-sqlite3";
import { termsOf, wordsOf } from "./index-terms.ts";
import { freeIndex } from "./index-writer.ts";
import type { ProjectionFile, Synchronous } from "./projection-file.ts";

export function sqliteIndex(file: ProjectionFile): IndexStore {
  const { read, write } = file.using(prepare);
  const plain = file.using((db) => db);
  return {
    schema: "",
    select: <Row>(sql: string, values: readonly SqlValue[]) =>
      plain.read((db) => db.prepare<[object], Row>(sql).all(numbered(values))),
    hasTerms: (terms, bind) =>
      `t.id IN (SELECT rowid FROM index_terms WHERE index_terms MATCH ${bind(wordsOf(terms))})`,
    texts: (session, from, to) => read((db) => db.texts(session, from, to)),
    position: () => read((db) => db.position()),
    note: (changes, position) => write((db) => db.note(changes, position)),
    confirm: (session, seqs) => write((db) => db.confirm(session, seqs)),
    markUnreadable: (session, error) => write((db) => db.markUnreadable(session, error)),
    async remove(session) {
      await write((db) => db.remove(session));
      await freeIndex(file, true);
    },
  };
}

/** The driver would bind a number as a float. */
function numbered(values: readonly SqlValue[]): object {
  return Object.fromEntries(values.map((value, at) => [at + 1, typeof value === "number" ? BigInt(value) : value]));
}

function prepare(db: Database): Synchronous<Omit<IndexStore, "schema" | "select" | "hasTerms">> {
  const texts = db.prepare<[string, number, number], { seq: number; terms: Uint8Array }>(
    `SELECT seq, terms FROM index_texts WHERE session = (SELECT id FROM index_sessions WHERE uid = ?)
     AND seq BETWEEN ? AND ? ORDER BY seq`,
  );
  const position = db.prepare<[], string>("SELECT position FROM index_position").pluck();
  const setPosition = db.prepare("REPLACE INTO index_position VALUES (1, ?)");
  const grown = db.prepare<Change>(
    `INSERT INTO index_sessions (uid, head_seq) VALUES (:uid, :seq)
     ON CONFLICT (uid) DO UPDATE SET head_seq = :seq WHERE :seq > max(seq, head_seq)`,
  );
  const deleted = db.prepare<[string]>("UPDATE index_sessions SET head_seq = seq + 1, error = NULL WHERE uid = ?");
  const confirm = db.prepare(
    "UPDATE index_sessions SET head_seq = seq, error = NULL WHERE uid = :uid AND head_seq = :noted AND seq >= :head",
  );
  const unreadable = db.prepare(
    `UPDATE index_sessions SET error = :error, name = :name, root = coalesce(root, uid), created_at = coalesce(created_at, :createdAt),
       started_at = coalesce(started_at, :createdAt), active_at = coalesce(active_at, :createdAt)
     WHERE uid = :uid AND head_seq > seq`,
  );
  const remove = db.prepare("DELETE FROM index_sessions WHERE uid = ? AND name IS NULL");
  return {
    texts: (session, from, to) =>
      texts.all(session, from, to).map(({ seq, terms }) => ({ seq, terms: termsOf(terms) })),
    position: () => position.get(),
    note: db.transaction((changes: readonly Change[], reached?: string): void => {
      for (const change of changes) change.seq > 0 ? grown.run(change) : deleted.run(change.uid);
      if (reached !== undefined) setPosition.run(reached);
    }).immediate,
    confirm: (uid, seqs) => void confirm.run({ uid, ...seqs }),
    markUnreadable: ({ uid, name, createdAt }, error) => void unreadable.run({ uid, name, createdAt, error }),
    remove: (session) => void remove.run(session),
  };
}
