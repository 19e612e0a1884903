import { setImmediate } from "node:timers/promises";
import {
  recordsDoNotFollow,
  type StoredOperation,
  sessionInUse,
  sessionNotFound,
  type Upkeep,
} from "@runledger/ledger";
import type { Database } from "better-sqlite3";
import { type LedgerFile, ledgerRows, type SessionRow, toInfo } from "./ledger-rows.ts";
import { LAST_PLACE, MAX_SEQ } from "./ledger-schema.ts";
import { pinnedWal } from "./scrub.ts";

const PLACES = "place BETWEEN (:id << 32) | :from AND (:id << 32) | :to";
/** The most that one transaction deletes, so that deleting a long session does not block the others. */
const [ROWS_AT_ONCE, BYTES_AT_ONCE] = [1024, 1024 * 1024];

/** Upkeep is rare, so its statements are prepared on each use instead of when the store opens. */
export function sqliteUpkeep(file: LedgerFile): Upkeep {
  const write = <T>(work: (db: Database) => T): Promise<T> => file.write((db) => db.transaction(work).immediate(db));
  return {
    erase: (uid, { seq, hash, bytes }) =>
      write((db) => {
        const range = { id: existing(db, uid).id, from: seq, to: seq };
        const replace = db.prepare(`UPDATE events SET record = :bytes WHERE ${PLACES} AND hash = unhex(:hash)`);
        if (replace.run({ ...range, hash, bytes }).changes > 0) freeMedia(db, range);
      }),
    setName: (uid, name) =>
      write((db) => {
        const { id } = existing(db, uid);
        if (name !== undefined && (ledgerRows(db).find({ name })?.id ?? id) !== id) return false;
        db.prepare("UPDATE sessions SET name = ?, dirty = 1 WHERE id = ?").run(name ?? null, id);
        return true;
      }),
    forks: (uid) =>
      file.read((db) =>
        db.prepare<[string], SessionRow>("SELECT * FROM sessions WHERE parent_uid = ?").all(uid).map(toInfo),
      ),
    async truncate(uid, throughSeq) {
      while (await write((db) => freeSome(db, uid, throughSeq))) await setImmediate();
    },
    restore: (info, records, blobs) =>
      write((db) => {
        const rows = ledgerRows(db);
        const id = rows.find({ uid: info.uid })?.id ?? rows.addSession(info, null);
        if (records[0]?.seq !== (extent(db, info.uid) || (info.parent?.seq ?? 0)) + 1)
          throw recordsDoNotFollow(info.uid);
        rows.addRecords(id, records, blobs);
        rows.markDirty(id);
      }),
    extent: (uid) => file.read((db) => extent(db, uid)),
    scrub: async () => ((await file.scrub()) ? [] : [pinnedWal("ledger.db")]),
    addPendingOperation: (operation) =>
      write((db) => void db.prepare("INSERT OR REPLACE INTO chores VALUES (:id, :note)").run(operation)),
    pendingOperations: () =>
      file.read((db) => db.prepare<[], StoredOperation>("SELECT id, note FROM chores ORDER BY id").all()),
    endPendingOperation: (id) => write((db) => void db.prepare("DELETE FROM chores WHERE id = ?").run(id)),
  };
}

function existing(db: Database, uid: string): SessionRow {
  const row = ledgerRows(db).find({ uid });
  if (!row) throw sessionNotFound(uid);
  return row;
}

function extent(db: Database, uid: string): number {
  const last = `SELECT ${LAST_PLACE} & ${MAX_SEQ} FROM sessions s WHERE uid = ?`;
  return db.prepare<[string], number | null>(last).pluck().get(uid) ?? 0;
}

function freeMedia(db: Database, range: { id: number; from: number; to: number }): void {
  db.prepare(
    `DELETE FROM blobs WHERE digest IN (SELECT digest FROM blob_uses WHERE ${PLACES})
     AND NOT EXISTS (SELECT 1 FROM blob_uses WHERE digest = blobs.digest AND NOT ${PLACES})`,
  ).run(range);
  db.prepare(`DELETE FROM blob_uses WHERE ${PLACES}`).run(range);
}

/**
 * Deletes one batch, and tells whether there is more. Idempotency keys go first, then events from the end backwards, so
 * that a crash leaves no gap.
 */
function freeSome(db: Database, uid: string, throughSeq: number): boolean {
  const { id, name } = existing(db, uid);
  if (name !== null) throw sessionInUse(uid);
  const range = { id, from: throughSeq + 1, to: MAX_SEQ };
  const keys = db.prepare(
    `DELETE FROM idempotency_keys WHERE session = :id AND key IN
     (SELECT key FROM idempotency_keys WHERE session = :id AND seq >= :from LIMIT ${ROWS_AT_ONCE})`,
  );
  if (keys.run(range).changes === ROWS_AT_ONCE) return true;
  const sizes = db.prepare<[typeof range], { seq: number; bytes: number }>(
    `SELECT seq, length(record) + (SELECT total(length(bytes)) FROM blob_uses JOIN blobs USING (digest)
       WHERE blob_uses.place = events.place) AS bytes
     FROM events WHERE ${PLACES} ORDER BY place DESC`,
  );
  let [count, total] = [0, 0];
  for (const { seq, bytes } of sizes.iterate(range)) {
    total += bytes;
    if (++count < ROWS_AT_ONCE && total < BYTES_AT_ONCE) continue;
    range.from = seq;
    break;
  }
  freeMedia(db, range);
  db.prepare(`DELETE FROM events WHERE ${PLACES}`).run(range);
  return range.from > throughSeq + 1;
}
