import { failpoint, type Position, RunledgerError, type StoredRecord } from "@runledger/events";
import type { AppendOutcome, AppendRequest, LedgerStore, RecordRange, SessionInfo } from "@runledger/ledger";
import type { Database } from "better-sqlite3";
import { connect, isCorruption, isSqliteError, storeFailed, whenUnlocked } from "./connection.ts";
import { LEDGER_LAYOUT } from "./ledger-schema.ts";

const PAGE_ROWS = 256;
const PAGE_BYTES = 512 * 1024;
const MAX_SEQ = 0xffffffff;

interface SessionRow {
  uid: string;
  name: string;
  created_at: number;
  parent_uid: string | null;
  parent_seq: number | null;
}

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

function toInfo(row: SessionRow): SessionInfo {
  const info: SessionInfo = { uid: row.uid, name: row.name, createdAt: row.created_at };
  if (row.parent_uid !== null && row.parent_seq !== null) info.parent = { uid: row.parent_uid, seq: row.parent_seq };
  return info;
}

function sqliteLedger(db: Database): LedgerStore {
  const addSession = db.prepare<[string, string, number, string | null, number | null]>(
    `INSERT INTO sessions (uid, name, created_at, parent_uid, parent_seq) VALUES (?, ?, ?, ?, ?)
     ON CONFLICT (name) DO NOTHING`,
  );
  const byName = db.prepare<[string], SessionRow>("SELECT * FROM sessions WHERE name = ?");
  const byUid = db.prepare<[string], SessionRow>("SELECT * FROM sessions WHERE uid = ?");
  const after = db.prepare<[string], SessionRow>(
    `SELECT * FROM sessions WHERE uid > ? ORDER BY uid LIMIT ${PAGE_ROWS}`,
  );
  const last = db.prepare<[string], Position & { id: number }>(
    `SELECT s.id, e.seq, lower(hex(e.hash)) AS hash FROM sessions s
     JOIN events e ON e.place = (SELECT max(place) FROM events WHERE place BETWEEN s.id << 32 AND (s.id << 32) + ${MAX_SEQ})
     WHERE s.uid = ?`,
  );
  const addEvent = db.prepare<[number, number, string, string, Uint8Array]>(
    "INSERT INTO events (place, type, hash, record) VALUES ((? << 32) | ?, ?, unhex(?), ?)",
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
  const addKey = db.prepare<[number, string, number]>("INSERT INTO idempotency_keys VALUES (?, ?, ?)");
  // A stored copy that differs from its digest is damaged, and a new event must not be acknowledged on top of it.
  const addBlob = db.prepare<[string, Uint8Array]>(
    "INSERT INTO blobs VALUES (?, ?) ON CONFLICT DO UPDATE SET bytes = excluded.bytes WHERE bytes != excluded.bytes",
  );
  const findBlob = db.prepare<[string], { bytes: Uint8Array }>("SELECT bytes FROM blobs WHERE digest = ?");

  const insert = (id: number, record: StoredRecord): void => {
    addEvent.run(id, record.seq, record.type, record.hash, record.bytes);
  };

  const create = db.transaction(({ uid, name, createdAt, parent }: SessionInfo, first: StoredRecord): boolean => {
    const added = addSession.run(uid, name, createdAt, parent?.uid ?? null, parent?.seq ?? null);
    if (added.changes > 0) insert(Number(added.lastInsertRowid), first);
    return added.changes > 0;
  });

  const append = db.transaction((uid: string, { key, blobs, seal }: AppendRequest): AppendOutcome => {
    const head = last.get(uid);
    if (!head) throw new RunledgerError("session_not_found", `The session with uid ${uid} is not in ${db.name}.`);
    const used = key === undefined ? undefined : findKey.get(head.id, key);
    if (used) return { status: "repeated", seq: used.seq };
    for (const record of seal({ seq: head.seq, hash: head.hash })) insert(head.id, record);
    for (const [digest, bytes] of blobs) addBlob.run(digest, bytes);
    if (key !== undefined) addKey.run(head.id, key, head.seq + 1);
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

  async function run<T>(work: () => T): Promise<T> {
    try {
      return await whenUnlocked(LEDGER_LAYOUT, () => {
        if (!db.open) throw new RunledgerError("closed", "The ledger is closed.");
        return work();
      });
    } catch (error) {
      throw translate(db.name, error);
    }
  }

  return {
    // A deferred transaction that reads and then writes fails at once on a busy file, so both are immediate.
    createSession: (info, first) => run(() => create.immediate(info, first)),
    append: (uid, request) => run(() => append.immediate(uid, request)),
    findSession: (by) =>
      run(() => {
        const row = "name" in by ? byName.get(by.name) : byUid.get(by.uid);
        return row && toInfo(row);
      }),
    listSessions: (afterUid) => run(() => after.all(afterUid).map(toInfo)),
    head: (uid) =>
      run(() => {
        const row = last.get(uid);
        return row && { seq: row.seq, hash: row.hash };
      }),
    read: (uid, range) => run(() => readPage(uid, range)),
    blob: (digest) => run(() => findBlob.get(digest)?.bytes),
    close: async () => void db.close(),
  };
}
