import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { RunledgerError, type StoredRecord } from "@runledger/events";
import {
  type LedgerStore,
  ledgerClosed,
  type NewRecord,
  pollChanges,
  type RecordRange,
  readChanges,
  type SessionInfo,
  sessionNotFound,
} from "@runledger/ledger";
import type { Database, Statement } from "better-sqlite3";
import { backUp } from "./backup.ts";
import { connect, IN_MEMORY, perConnection, storeNotFound } from "./connection.ts";
import type { DatabaseFile } from "./database-file.ts";
import { dirtyList } from "./dirty-list.ts";
import { isCorruption, isStorageError, storeFailed } from "./errors.ts";
import { createOwnerOnly, isReadOnly } from "./files.ts";
import { hasRecord, type LedgerFile, ledgerRows, type SessionRow, toInfo } from "./ledger-rows.ts";
import { LEDGER_LAYOUT, MAX_SEQ } from "./ledger-schema.ts";
import { sqliteUpkeep } from "./ledger-upkeep.ts";
import { privateFile } from "./private-file.ts";
import { ReadOnlyFile } from "./read-only-file.ts";
import { sharedAppend } from "./shared-append.ts";
import { FileReplaced, SharedFile } from "./shared-file.ts";

const PAGE_ROWS = 256;
/** Small, because each projector that catches up holds a page, and V8 grows its heap to four times what is held. */
const PAGE_BYTES = 64 * 1024;
const NO_BYTES = new Uint8Array();

type PageQuery = { uid: string; from: number; to: number; unwanted: string };
type RecordRow = [seq: number, type: string, hash: string, record: Uint8Array | null];

/** Opens the ledger in the file at `path`. Without `create`, a missing one is an error and nothing is made. */
export async function openSqliteLedger(path: string, options: { create: boolean }): Promise<LedgerStore> {
  try {
    return sqliteLedger(path, await openLedgerFile(path, options.create));
  } catch (error) {
    throw translate(path, error);
  }
}

async function openLedgerFile(path: string, create: boolean): Promise<DatabaseFile> {
  if (path === IN_MEMORY) return privateFile(await connect(path, LEDGER_LAYOUT, true));
  if (create) createOwnerOnly(path);
  else if (!existsSync(path)) throw storeNotFound(path);
  return isReadOnly(path) ? ReadOnlyFile.open(path, LEDGER_LAYOUT) : SharedFile.open(path, LEDGER_LAYOUT, create);
}

function translate(path: string, error: unknown): unknown {
  if (!isCorruption(error))
    return isStorageError(error) || error instanceof FileReplaced ? storeFailed(path, error) : error;
  return new RunledgerError("ledger_damaged", `${path} is damaged or is not a ledger. Restore it from a backup.`, {
    cause: error,
  });
}

const statements = perConnection((db: Database) => {
  const rows = ledgerRows(db);
  const after = db.prepare<[string], SessionRow>(
    `SELECT * FROM sessions WHERE uid > ? AND name IS NOT NULL ORDER BY uid LIMIT ${PAGE_ROWS}`,
  );
  // "0" follows "/". The plus keeps SQLite from walking the index of uids, which holds every session.
  const inFolder = db.prepare<[{ afterUid: string; folder: string; end: string }], SessionRow>(
    `SELECT * FROM sessions WHERE name >= @folder AND name < @end AND +uid > @afterUid ORDER BY +uid LIMIT ${PAGE_ROWS}`,
  );
  const list = (afterUid: string, folder?: string): SessionRow[] =>
    folder ? inFolder.all({ afterUid, folder, end: `${folder.slice(0, -1)}0` }) : after.all(afterUid);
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
      // Return the records before the damage, so that the next read fails at exactly the damaged seq.
      if (page.length === 0 || !isCorruption(error)) throw error;
    }
    return page;
  }

  return { list, findBlob, create, readPage };
});

function sqliteLedger(path: string, opened: DatabaseFile): LedgerStore {
  let closing: Promise<void> | undefined;
  const ifOpen =
    <T>(work: (db: Database) => T) =>
    (db: Database): T => {
      if (closing) throw ledgerClosed();
      return work(db);
    };
  async function run<T>(work: () => Promise<T>, where = path): Promise<T> {
    if (closing) throw ledgerClosed();
    try {
      return await work();
    } catch (error) {
      throw closing ? ledgerClosed() : translate(where, error);
    }
  }
  const file: LedgerFile = {
    read: (work) => run(() => opened.read(ifOpen(work))),
    write: (work, isStored) => run(() => opened.write(ifOpen(work), isStored)),
    scrub: () => run(() => opened.scrub()),
  };

  const dirty = dirtyList(file);
  return {
    ...sqliteUpkeep(file),
    createSession(info, first) {
      let isNew = false;
      const create = (db: Database): boolean => {
        // A deferred transaction that reads and then writes fails at once on a busy file.
        isNew = statements(db).create.immediate(info, first);
        return isNew;
      };
      return file.write(create, (db) => !isNew || hasRecord(db, info.uid, first));
    },
    append: sharedAppend(file),
    findSession: (by) =>
      file.read((db) => {
        const row = ledgerRows(db).find(by);
        return row && toInfo(row);
      }),
    listSessions: (afterUid, folder) => file.read((db) => statements(db).list(afterUid, folder).map(toInfo)),
    head: (uid) =>
      file.read((db) => {
        const row = ledgerRows(db).head(uid);
        return row && { seq: row.seq, hash: row.hash };
      }),
    read: (uid, range) => file.read((db) => statements(db).readPage(uid, range)),
    blob: (_uid, digest) => file.read((db) => statements(db).findBlob.get(digest)?.bytes),
    watch: (watch) => pollChanges(dirty, watch),
    changes: (reader) => readChanges(dirty, reader),
    async backup(folder) {
      const target = resolve(folder, "ledger.db");
      return { path: target, bytes: await run(() => backUp(opened, target), `${path} or its backup`) };
    },
    async close() {
      // Appends that are waiting to share a commit go first.
      await setImmediate();
      closing ??= opened.close();
      await closing;
    },
  };
}
