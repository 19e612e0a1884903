import type { Database } from "better-sqlite3";

/** An event's row in `index_texts`. */
export interface TextRow {
  id: number;
  terms: Uint8Array;
}

interface TermWriter {
  add(session: number, seq: number, terms: Int16Array): void;
  remove(row: TextRow): void;
}

export function bytesOf(terms: Int16Array): Buffer {
  return Buffer.from(terms.buffer, terms.byteOffset, terms.byteLength);
}

export function termsOf(bytes: Uint8Array): Int16Array {
  return new Int16Array(new Uint8Array(bytes).buffer, 0, bytes.length >> 1);
}

/** As words, which is both a row of FTS5 and a query for all of them. */
export function wordsOf(terms: Int16Array): string {
  return Array.from(terms, (term) => (term & 0xffff).toString(36)).join(" ");
}

/** Keeps `index_texts` and the FTS5 table in step. */
export function termWriter(db: Database): TermWriter {
  const addText = db.prepare("INSERT INTO index_texts (session, seq, terms) VALUES (?, ?, ?)");
  const addTerms = db.prepare("INSERT INTO index_terms (rowid, terms) VALUES (?, ?)");
  const removeText = db.prepare("DELETE FROM index_texts WHERE id = ?");
  const removeTerms = db.prepare("INSERT INTO index_terms (index_terms, rowid, terms) VALUES ('delete', ?, ?)");
  return {
    add(session, seq, terms) {
      addTerms.run(BigInt(addText.run(session, seq, bytesOf(terms)).lastInsertRowid), wordsOf(terms));
    },
    remove({ id, terms }) {
      removeTerms.run(BigInt(id), wordsOf(termsOf(terms)));
      removeText.run(id);
    },
  };
}
