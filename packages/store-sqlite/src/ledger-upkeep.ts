import { type Chore, recordsDoNotFollow, sessionInUse, sessionNotFound, type Upkeep } from "@runledger/ledger";
import type { Database } from "better-sqlite3";
import { scrub } from "./connection.ts";
import { type LedgerRows, type Run, type SessionRow, toInfo } from "./ledger-rows.ts";
import { LAST_PLACE, LEDGER_LAYOUT, MAX_SEQ } from "./ledger-schema.ts";

const PLACES = "place BETWEEN (:id << 32) | :from AND (:id << 32) | :to";

/** Upkeep is rare, so its statements are prepared as they are needed, and cost an open nothing. */
export function sqliteUpkeep(db: Database, rows: LedgerRows, run: Run): Upkeep {
  const write = <T>(work: () => T): Promise<T> => run(() => db.transaction(work).immediate());
  const existing = (uid: string): SessionRow => {
    const row = rows.find({ uid });
    if (!row) throw sessionNotFound(uid);
    return row;
  };
  const extent = (uid: string): number =>
    db
      .prepare<[string], { seq: number | null }>(
        `SELECT ${LAST_PLACE} & ${MAX_SEQ} AS seq FROM sessions s WHERE uid = ?`,
      )
      .get(uid)?.seq ?? 0;

  function freeMedia(range: { id: number; from: number; to: number }): void {
    db.prepare(
      `DELETE FROM blobs WHERE digest IN (SELECT digest FROM blob_uses WHERE ${PLACES})
       AND NOT EXISTS (SELECT 1 FROM blob_uses WHERE digest = blobs.digest AND NOT ${PLACES})`,
    ).run(range);
    db.prepare(`DELETE FROM blob_uses WHERE ${PLACES}`).run(range);
  }

  return {
    erase: (uid, { seq, hash, bytes }) =>
      write(() => {
        const range = { id: existing(uid).id, from: seq, to: seq };
        const replace = db.prepare(`UPDATE events SET record = :bytes WHERE ${PLACES} AND hash = unhex(:hash)`);
        if (replace.run({ ...range, hash, bytes }).changes > 0) freeMedia(range);
      }),
    setName: (uid, name) =>
      write(() => {
        const { id } = existing(uid);
        if (name !== undefined && (rows.find({ name })?.id ?? id) !== id) return false;
        db.prepare("UPDATE sessions SET name = ?, dirty = 1 WHERE id = ?").run(name ?? null, id);
        return true;
      }),
    forks: (uid) =>
      run(() => db.prepare<[string], SessionRow>("SELECT * FROM sessions WHERE parent_uid = ?").all(uid).map(toInfo)),
    truncate: (uid, throughSeq) =>
      write(() => {
        const { id, name } = existing(uid);
        if (name !== null) throw sessionInUse(uid);
        const range = { id, from: throughSeq + 1, to: MAX_SEQ };
        freeMedia(range);
        db.prepare(`DELETE FROM events WHERE ${PLACES}`).run(range);
        db.prepare("DELETE FROM idempotency_keys WHERE session = ? AND seq > ?").run(id, throughSeq);
      }),
    restore: (info, records, blobs) =>
      write(() => {
        const id = rows.find({ uid: info.uid })?.id ?? rows.addSession(info, null);
        if (records[0]?.seq !== (extent(info.uid) || (info.parent?.seq ?? 0)) + 1) throw recordsDoNotFollow(info.uid);
        rows.addRecords(id, records, blobs);
        rows.markDirty(id);
      }),
    extent: (uid) => run(() => extent(uid)),
    scrub: () => run(() => scrub(db, LEDGER_LAYOUT)),
    addChore: (chore) => run(() => void db.prepare("INSERT OR REPLACE INTO chores VALUES (:id, :note)").run(chore)),
    chores: () => run(() => db.prepare<[], Chore>("SELECT id, note FROM chores ORDER BY id").all()),
    endChore: (id) => run(() => void db.prepare("DELETE FROM chores WHERE id = ?").run(id)),
  };
}
