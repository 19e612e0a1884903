import type { Change, DirtyList, Placed } from "@runledger/ledger";
import { perConnection } from "./connection.ts";
import type { LedgerFile } from "./ledger-rows.ts";
import { LAST_PLACE, MAX_SEQ } from "./ledger-schema.ts";

const LAST_SEQ = `coalesce(${LAST_PLACE} & ${MAX_SEQ}, 0)`;
// The clock keeps the numbers of a ledger that was put back from a backup above those that its readers have seen.
const NEXT_NUMBER = `max(CAST(unixepoch('subsec') * 1000000 AS INTEGER),
  coalesce((SELECT max(changed) + 1 FROM sessions WHERE changed IS NOT NULL), 0))`;

const pageOf = (place: string, condition: string): string =>
  `SELECT uid, iif(name IS NULL, 0, ${LAST_SEQ}) AS seq, ${LAST_SEQ} AS extent, ${place} AS place FROM sessions s
   WHERE ${condition} AND ${place} > ? ORDER BY ${place} LIMIT ?`;
const PAGES = { marked: pageOf("s.id", "dirty"), cleared: pageOf("changed", "changed IS NOT NULL") };

const statements = perConnection((db) => {
  const clearOne = db.prepare<Change>(
    `UPDATE sessions AS s SET dirty = 0, changed = ${NEXT_NUMBER} WHERE uid = :uid AND dirty AND ${LAST_SEQ} <= :seq`,
  );
  return {
    marked: db.prepare<[number], Change>(`SELECT uid, ${LAST_SEQ} AS seq FROM sessions s WHERE dirty LIMIT ?`),
    clear: db.transaction((changes: readonly Change[]) => {
      for (const { uid, seq } of changes) clearOne.run({ uid, seq });
    }),
  };
});

export function dirtyList(file: LedgerFile): DirtyList {
  return {
    marked: (limit) => file.read((db) => statements(db).marked.all(limit)),
    clear: (changes) => file.write((db) => statements(db).clear.immediate(changes)),
    page: (of, after, limit) => file.read((db) => db.prepare<[number, number], Placed>(PAGES[of]).all(after, limit)),
  };
}
