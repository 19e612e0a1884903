import { setImmediate } from "node:timers/promises";
import { INDEX_COLUMNS, type IndexUpdate } from "@runledger/projections";
import type { Database, Statement } from "better-sqlite3";
import { bytesOf, type TextRow, termWriter } from "./index-terms.ts";
import type { ProjectionFile } from "./projection-file.ts";

/** Both run in the transaction that changes the cursor. */
interface IndexWriter {
  write(uid: string, seq: number, update: IndexUpdate): void;
  /** Hides the session's rows, and marks it as behind. `freeIndex` removes them. */
  drop(uid: string): void;
}

const [ROWS_AT_ONCE, TERM_BYTES_AT_ONCE] = [512, 1024];

export function indexWriter(db: Database): IndexWriter {
  const insert = (table: string, columns: string[]): Statement<[object]> =>
    db.prepare(`REPLACE INTO ${table} (session, ${columns}) VALUES (:session, ${columns.map((name) => `:${name}`)})`);
  const columns = ["seq", ...INDEX_COLUMNS.session];
  const stored = db.prepare<[string], { metadata: string | null }>("SELECT metadata FROM index_sessions WHERE uid = ?");
  const putSession = db.prepare<[object], { id: number }>(
    `INSERT INTO index_sessions (uid, ${columns}) VALUES (:uid, ${columns.map((name) => `:${name}`)})
     ON CONFLICT (uid) DO UPDATE SET error = NULL, ${columns.map((name) => `${name} = :${name}`)} RETURNING id`,
  );
  const clearMetadata = db.prepare("DELETE FROM index_metadata WHERE session = ?");
  const clearCalls = db.prepare("DELETE FROM index_calls WHERE session = ?");
  const putMetadata = insert("index_metadata", ["key", "value"]);
  const putCall = insert("index_calls", INDEX_COLUMNS.call);
  const putRequest = insert("index_requests", INDEX_COLUMNS.request);
  const putText = textWriter(db);
  const hide = db.prepare<[string], { id: number; head: number }>(
    "DELETE FROM index_sessions WHERE uid = ? RETURNING id, max(seq, head_seq, 1) AS head",
  );
  const markDropped = db.prepare("INSERT INTO index_dropped VALUES (?, ?)");
  const markBehind = db.prepare("INSERT INTO index_sessions (uid, head_seq) VALUES (?, ?)");
  return {
    write(uid, seq, { session: row, metadata, calls, requests, texts }) {
      const isDescribed = stored.get(uid)?.metadata === row.metadata;
      const session = putSession.get({ ...row, uid, seq })?.id ?? 0;
      if (!isDescribed) clearMetadata.run(session);
      for (const entry of isDescribed ? [] : metadata) putMetadata.run({ ...entry, session });
      clearCalls.run(session);
      for (const call of calls) putCall.run({ ...call, session });
      for (const request of requests) putRequest.run({ ...request, session });
      for (const text of texts) putText(uid, session, text);
    },
    drop(uid) {
      const row = hide.get(uid);
      if (!row) return;
      markDropped.run(row.id, uid);
      markBehind.run(uid, row.head);
    },
  };
}

/** Removing a term for good costs twenty times as much as adding it, so a replay takes over the rows that it would write again. */
function textWriter(db: Database): (uid: string, session: number, text: IndexUpdate["texts"][number]) => void {
  const terms = termWriter(db);
  const exists = db.prepare("SELECT 1 FROM index_texts WHERE session = ? AND seq = ?");
  const takeOver = db.prepare(
    `UPDATE index_texts SET session = :session WHERE id = (
       SELECT id FROM index_dropped CROSS JOIN index_texts USING (session) WHERE uid = :uid AND seq = :seq AND terms = :terms
     )`,
  );
  return (uid, session, text) => {
    if (exists.get(session, text.seq)) return;
    if (takeOver.run({ uid, session, seq: text.seq, terms: bytesOf(text.terms) }).changes === 0)
      terms.add(session, text.seq, text.terms);
  };
}

/**
 * Frees the rows of dropped projections, a few at a time, so that a long session holds up no other. Those of the texts
 * are left for a replay to take over, unless `withTexts` is set.
 */
export async function freeIndex(file: ProjectionFile, withTexts: boolean): Promise<void> {
  const { write } = file.using(prepareFree);
  while (await write((freeSome) => freeSome(withTexts))) await setImmediate();
}

/** The returned function frees one batch, and tells whether there may be more. */
function prepareFree(db: Database): (withTexts: boolean) => boolean {
  const terms = termWriter(db);
  const dropped = "session IN (SELECT session FROM index_dropped)";
  const deletes = ["index_metadata", "index_calls", "index_requests"].map((table) =>
    db.prepare(`DELETE FROM ${table} WHERE ${dropped} LIMIT ${ROWS_AT_ONCE}`),
  );
  const nextText = db.prepare<[], TextRow>(`SELECT id, terms FROM index_texts WHERE ${dropped} LIMIT 1`);
  const forget = db.prepare(
    "DELETE FROM index_dropped WHERE NOT EXISTS (SELECT 1 FROM index_texts WHERE session = index_dropped.session)",
  );
  return db.transaction((withTexts: boolean): boolean => {
    if (deletes.some((rows) => rows.run().changes === ROWS_AT_ONCE)) return true;
    for (let bytes = 0, row = withTexts ? nextText.get() : undefined; row; row = nextText.get()) {
      if (bytes >= TERM_BYTES_AT_ONCE) return true;
      terms.remove(row);
      bytes += row.terms.length;
    }
    forget.run();
    return false;
  }).immediate;
}
