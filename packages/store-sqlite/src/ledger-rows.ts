import type { Blobs, Position } from "@runledger/events";
import type { NewRecord, SessionInfo } from "@runledger/ledger";
import type { Database } from "better-sqlite3";
import { perConnection } from "./connection.ts";
import type { DatabaseFile } from "./database-file.ts";
import { LAST_PLACE } from "./ledger-schema.ts";

export interface SessionRow {
  id: number;
  uid: string;
  name: string | null;
  created_at: number;
  parent_uid: string | null;
  parent_seq: number | null;
}

/** The last event of a session that is not retired. */
type Head = Position & { id: number; dirty: number };

/** Runs work on the ledger's file, with SQLite's errors translated. */
export type LedgerFile = Pick<DatabaseFile, "read" | "write" | "scrub">;

/** The row operations that appends and upkeep share. They run in the caller's transaction. */
interface LedgerRows {
  find(by: { name: string } | { uid: string }): SessionRow | undefined;
  head(uid: string): Head | undefined;
  /** The first seq of the batch that used an idempotency key. */
  keyed(id: number, key: string): number | undefined;
  /** Gives the new session's id. */
  addSession(info: Omit<SessionInfo, "name">, name: string | null): number;
  addRecords(id: number, records: readonly NewRecord[], blobs?: Blobs): void;
  markDirty(id: number): void;
}

export function toInfo(row: SessionRow): SessionInfo {
  const info: SessionInfo = { uid: row.uid, name: row.name ?? row.uid, createdAt: row.created_at };
  if (row.parent_uid !== null && row.parent_seq !== null) info.parent = { uid: row.parent_uid, seq: row.parent_seq };
  if (row.name === null) info.retired = true;
  return info;
}

/** Whether the session has this record. A deleted session counts as having it, since the record was not lost. */
export function hasRecord(db: Database, uid: string, { seq, hash }: Position): boolean {
  const found = db.prepare(
    `SELECT 1 FROM sessions s WHERE uid = :uid AND (name IS NULL
     OR EXISTS (SELECT 1 FROM events WHERE place = (s.id << 32) | :seq AND hash = unhex(:hash)))`,
  );
  return found.get({ uid, seq, hash }) !== undefined;
}

export const ledgerRows: (db: Database) => LedgerRows = perConnection(prepare);

function prepare(db: Database): LedgerRows {
  const byName = db.prepare<[string], SessionRow>("SELECT * FROM sessions WHERE name = ?");
  const byUid = db.prepare<[string], SessionRow>("SELECT * FROM sessions WHERE uid = ?");
  const last = db.prepare<[string], Head>(
    `SELECT s.id, s.dirty, e.seq, lower(hex(e.hash)) AS hash FROM sessions s JOIN events e ON e.place = ${LAST_PLACE}
     WHERE s.uid = ? AND s.name IS NOT NULL`,
  );
  const addSession = db.prepare<[string, string | null, number, string | null, number | null]>(
    "INSERT INTO sessions (uid, name, created_at, parent_uid, parent_seq) VALUES (?, ?, ?, ?, ?)",
  );
  const addEvent = db.prepare<[number, number, string, string, Uint8Array]>(
    "INSERT INTO events (place, type, hash, record) VALUES ((? << 32) | ?, ?, unhex(?), ?)",
  );
  const findKey = db
    .prepare<[number, string], number>("SELECT seq FROM idempotency_keys WHERE session = ? AND key = ?")
    .pluck();
  const addKey = db.prepare<[number, string, number]>("INSERT INTO idempotency_keys VALUES (?, ?, ?)");
  // A stored copy that differs from its digest is damaged, and a new event must not be acknowledged on top of it.
  const addBlob = db.prepare<[string, Uint8Array]>(
    "INSERT INTO blobs VALUES (?, ?) ON CONFLICT DO UPDATE SET bytes = excluded.bytes WHERE bytes != excluded.bytes",
  );
  const addUse = db.prepare<[number, number, string]>("INSERT OR IGNORE INTO blob_uses VALUES ((? << 32) | ?, ?)");
  const markDirty = db.prepare<[number]>("UPDATE sessions SET dirty = 1 WHERE id = ?");

  return {
    find: (by) => ("name" in by ? byName.get(by.name) : byUid.get(by.uid)),
    head: (uid) => last.get(uid),
    keyed: (id, key) => findKey.get(id, key),
    addSession: ({ uid, createdAt, parent }, name) =>
      Number(addSession.run(uid, name, createdAt, parent?.uid ?? null, parent?.seq ?? null).lastInsertRowid),
    addRecords(id, records, blobs) {
      for (const { seq, type, hash, bytes, key, media = [] } of records) {
        addEvent.run(id, seq, type, hash, bytes);
        if (key !== undefined) addKey.run(id, key, seq);
        for (const digest of media) addUse.run(id, seq, digest);
      }
      for (const [digest, bytes] of blobs ?? []) addBlob.run(digest, bytes);
    },
    markDirty: (id) => void markDirty.run(id),
  };
}
