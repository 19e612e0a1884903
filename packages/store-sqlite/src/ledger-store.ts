import { failpoint, type Position, RunledgerError, type StoredRecord } from "@runledger/events";
import {
  type AppendOutcome,
  type AppendRequest,
  type Change,
  type DirtyList,
  type LedgerStore,
  type NewRecord,
  pollChanges,
  type RecordRange,
  type SessionInfo,
} from "@runledger/ledger";
import type { Database } from "better-sqlite3";
import { connect, isCorruption, isSqliteError, storeFailed, whenUnlocked } from "./connection.ts";
import { ledgerRows, type Run, type SessionRow, toInfo } from "./ledger-rows.ts";
import { LAST_PLACE, LEDGER_LAYOUT, MAX_SEQ } from "./ledger-schema.ts";
import { sqliteUpkeep } from "./ledger-upkeep.ts";

const PAGE_ROWS = 256;
const PAGE_BYTES = 512 * 1024;

/** Opens the ledger in the file at `path`. Without `create`, a missing one is an error and nothing is made. */
export async function openSqliteLedger(path: string, options: { create: boolean }): Promise<LedgerStore> {
  try {
    return sqliteLedger(await connect(path, LEDGER_LAYOUT, options.create));
  } catch (error) {
    throw translate(path, error);
  }
}

function translate(path: string, error: unknown): unknown {
  if (!isCorruption(error)) return isSqliteError(error) ? storeFailed(path, error) : error;
  return new RunledgerError("ledger_damaged", `${path} is damaged or is not a ledger. Restore it from a backup.`, {
    cause: error,
  });
}

function sqliteLedger(db: Database): LedgerStore {
  const rows = ledgerRows(db);
  const after = db.prepare<[string], SessionRow>(
    `SELECT * FROM sessions WHERE uid > ? AND name IS NOT NULL ORDER BY uid LIMIT ${PAGE_ROWS}`,
  );
  const last = db.prepare<[string], Position & { id: number; dirty: number }>(
    `SELECT s.id, s.dirty, e.seq, lower(hex(e.hash)) AS hash FROM sessions s JOIN events e ON e.place = ${LAST_PLACE}
     WHERE s.uid = ? AND s.name IS NOT NULL`,
  );
  const records = db.prepare<{ uid: string; from: number; to: number; unwanted: string }, StoredRecord>(
    `WITH s(base) AS (SELECT id << 32 FROM sessions WHERE uid = :uid)
     SELECT seq, type, lower(hex(hash)) AS hash,
       iif(type IN (SELECT value FROM json_each(:unwanted)), x'', record) AS bytes FROM events
     WHERE place BETWEEN (SELECT base | :from FROM s) AND (SELECT base | :to FROM s)
     ORDER BY place LIMIT ${PAGE_ROWS}`,
  );
  const findKey = db.prepare<[number, string], { seq: number }>(
    "SELECT seq FROM idempotency_keys WHERE session = ? AND key = ?",
  );
  const findBlob = db.prepare<[string], { bytes: Uint8Array }>("SELECT bytes FROM blobs WHERE digest = ?");

  const create = db.transaction((info: SessionInfo, first: NewRecord): boolean => {
    if (rows.find({ name: info.name })) return false;
    if (info.parent && rows.find({ uid: info.parent.uid })?.name === null) throw rows.notFound(info.parent.uid);
    rows.addRecords(rows.addSession(info, info.name), [first]);
    return true;
  });

  const append = db.transaction((uid: string, { key, blobs, seal }: AppendRequest): AppendOutcome => {
    const head = last.get(uid);
    if (!head) throw rows.notFound(uid);
    const used = key === undefined ? undefined : findKey.get(head.id, key);
    if (used) return { status: "repeated", seq: used.seq };
    rows.addRecords(head.id, seal({ seq: head.seq, hash: head.hash }), blobs);
    if (!head.dirty) rows.markDirty(head.id);
    failpoint("append.uncommitted");
    return { status: "appended" };
  });

  function readPage(uid: string, { from, to, unwanted = [] }: RecordRange): StoredRecord[] {
    const page: StoredRecord[] = [];
    if (from > MAX_SEQ) return page;
    let bytes = 0;
    try {
      const range = { uid, from, to: Math.min(to, MAX_SEQ), unwanted: JSON.stringify(unwanted) };
      for (const record of records.iterate(range)) {
        page.push(record);
        bytes += record.bytes.length;
        if (bytes >= PAGE_BYTES) break;
      }
    } catch (error) {
      // Ending the page here makes the next one fail at the very seq that is damaged.
      if (page.length === 0 || !isCorruption(error)) throw error;
    }
    return page;
  }

  async function run<T>(work: () => T | Promise<T>): Promise<T> {
    try {
      return await whenUnlocked(LEDGER_LAYOUT, () => {
        if (!db.open) throw new RunledgerError("closed", "The ledger is closed.");
        return work();
      });
    } catch (error) {
      throw translate(db.name, error);
    }
  }

  const dirty = dirtyList(db, run);
  return {
    ...sqliteUpkeep(db, rows, run),
    // A deferred transaction that reads and then writes fails at once on a busy file, so both are immediate.
    createSession: (info, first) => run(() => create.immediate(info, first)),
    append: (uid, request) => run(() => append.immediate(uid, request)),
    findSession: (by) =>
      run(() => {
        const row = rows.find(by);
        return row && toInfo(row);
      }),
    listSessions: (afterUid) => run(() => after.all(afterUid).map(toInfo)),
    head: (uid) =>
      run(() => {
        const row = last.get(uid);
        return row && { seq: row.seq, hash: row.hash };
      }),
    read: (uid, range) => run(() => readPage(uid, range)),
    blob: (_uid, digest) => run(() => findBlob.get(digest)?.bytes),
    watch: (watch) => pollChanges(dirty, watch),
    close: async () => void db.close(),
  };
}

function dirtyList(db: Database, run: Run): DirtyList {
  const lastSeq = `coalesce(${LAST_PLACE} & ${MAX_SEQ}, 0)`;
  const marked = db.prepare<[number], Change>(`SELECT uid, ${lastSeq} AS seq FROM sessions s WHERE dirty LIMIT ?`);
  const clearOne = db.prepare<Change>(`UPDATE sessions AS s SET dirty = 0 WHERE uid = :uid AND ${lastSeq} <= :seq`);
  const clear = db.transaction((changes: readonly Change[]) => {
    for (const change of changes) clearOne.run(change);
  });
  return { marked: (limit) => run(() => marked.all(limit)), clear: (changes) => run(() => clear.immediate(changes)) };
}
