import { setImmediate as nextTurn } from "node:timers/promises";
import { RunledgerError, type StoredRecord } from "@runledger/events";
import {
  type Change,
  type DirtyList,
  type LedgerStore,
  ledgerClosed,
  type NewRecord,
  pollChanges,
  type RecordRange,
  type SessionInfo,
  sessionNotFound,
} from "@runledger/ledger";
import type { Database, Statement } from "better-sqlite3";
import { connect, isCorruption, isSqliteError, storeFailed, whenUnlocked } from "./connection.ts";
import { ledgerRows, type Run, type SessionRow, toInfo } from "./ledger-rows.ts";
import { LAST_PLACE, LEDGER_LAYOUT, MAX_SEQ } from "./ledger-schema.ts";
import { sqliteUpkeep } from "./ledger-upkeep.ts";
import { sharedAppend } from "./shared-append.ts";

const PAGE_ROWS = 256;
const PAGE_BYTES = 512 * 1024;
const NO_BYTES = new Uint8Array();

type PageQuery = { uid: string; from: number; to: number; unwanted: string };
type RecordRow = [seq: number, type: string, hash: string, record: Uint8Array | null];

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
  const select = (bytes: string): Statement<[PageQuery], RecordRow> =>
    db
      .prepare<[PageQuery], RecordRow>(
        `WITH s(base) AS (SELECT id << 32 FROM sessions WHERE uid = :uid)
         SELECT seq, type, lower(hex(hash)), ${bytes} FROM events
         WHERE place BETWEEN (SELECT base | :from FROM s) AND (SELECT base | :to FROM s)
         ORDER BY place LIMIT ${PAGE_ROWS}`,
      )
      .raw();
  const [whole, filtered] = [
    select("record"),
    select("iif(type IN (SELECT value FROM json_each(:unwanted)), NULL, record)"),
  ];
  const findBlob = db.prepare<[string], { bytes: Uint8Array }>("SELECT bytes FROM blobs WHERE digest = ?");

  const create = db.transaction((info: SessionInfo, first: NewRecord): boolean => {
    if (rows.find({ name: info.name })) return false;
    if (info.parent && rows.find({ uid: info.parent.uid })?.name === null) throw sessionNotFound(info.parent.uid);
    rows.addRecords(rows.addSession(info, info.name), [first]);
    return true;
  });

  function readPage(uid: string, { from, to, unwanted = [] }: RecordRange): StoredRecord[] {
    const page: StoredRecord[] = [];
    if (from > MAX_SEQ) return page;
    let bytes = 0;
    try {
      const range = { uid, from, to: Math.min(to, MAX_SEQ), unwanted: JSON.stringify(unwanted) };
      for (const [seq, type, hash, record] of (unwanted.length > 0 ? filtered : whole).iterate(range)) {
        page.push({ seq, type, hash, bytes: record ?? NO_BYTES });
        bytes += record?.length ?? 0;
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
        if (!db.open) throw ledgerClosed();
        return work();
      });
    } catch (error) {
      throw translate(db.name, error);
    }
  }

  const dirty = dirtyList(db, run);
  return {
    ...sqliteUpkeep(db, rows, run),
    // A deferred transaction that reads and then writes fails at once on a busy file.
    createSession: (info, first) => run(() => create.immediate(info, first)),
    append: sharedAppend(db, rows, run),
    findSession: (by) =>
      run(() => {
        const row = rows.find(by);
        return row && toInfo(row);
      }),
    listSessions: (afterUid) => run(() => after.all(afterUid).map(toInfo)),
    head: (uid) =>
      run(() => {
        const row = rows.head(uid);
        return row && { seq: row.seq, hash: row.hash };
      }),
    read: (uid, range) => run(() => readPage(uid, range)),
    blob: (_uid, digest) => run(() => findBlob.get(digest)?.bytes),
    watch: (watch) => pollChanges(dirty, watch),
    async close() {
      // Appends that are waiting to share a commit go first.
      await nextTurn();
      db.close();
    },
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
