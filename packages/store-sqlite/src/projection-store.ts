import { failpoint } from "@runledger/events";
import {
  type Commit,
  type Cursor,
  type Fence,
  fencedOut,
  isIndex,
  type KnownSession,
  type Owner,
  type ProjectionStore,
  type ProjectorId,
  type Row,
  type RowRange,
} from "@runledger/projections";
import type { Database } from "better-sqlite3";
import { DROPPED, freeDropped } from "./dropped.ts";
import { freeIndex, indexWriter } from "./index-writer.ts";
import type { ProjectionFile, Synchronous } from "./projection-file.ts";
import { OWNED } from "./projection-schema.ts";
import { pinnedWal } from "./scrub.ts";

const PAGE_ROWS = 64;
const PAGE_BYTES = 256 * 1024;
const OWNER = `(SELECT id FROM cursors WHERE ${OWNED})`;

export function sqliteProjections(file: ProjectionFile): ProjectionStore {
  const { read, write } = file.using(prepare);
  return {
    cursors: async (session) => (file.absent ? [] : read((db) => db.cursors(session))),
    snapshot: (owner) => read((db) => db.snapshot(owner)),
    commit: (owner, commit, fence) => write((db) => db.commit(owner, commit, fence)),
    values: (owner, keys) => read((db) => db.values(owner, keys)),
    rows: (owner, range) => read((db) => db.rows(owner, range)),
    isWhole: (owner) => read((db) => db.isWhole(owner)),
    async drop(owner, fence) {
      await write((db) => db.drop(owner, fence));
      if (isIndex(owner)) await freeIndex(file, false);
    },
    async dropSession(session) {
      await write((db) => db.dropSession(session));
      await freeDropped(file);
      await freeIndex(file, false);
    },
    sessions: async (name) => (file.absent ? [] : read((db) => db.sessions(name))),
    async scrub() {
      if (!file.absent) await freeDropped(file).then(() => freeIndex(file, true));
      return (await file.scrub()) ? [] : [pinnedWal("projections.db")];
    },
    close: () => file.close(),
  };
}

/** Gives a function that deletes the projections whose cursors meet the condition. */
export function prepareDrop<Params extends object>(db: Database, condition: string): (params: Params) => void {
  const deletes = ["rows WHERE owner", "snapshots WHERE owner", "cursors WHERE id"].map((from) =>
    db.prepare<[Params]>(`DELETE FROM ${from} IN (SELECT id FROM cursors WHERE ${condition})`),
  );
  return (params) => {
    for (const statement of deletes) statement.run(params);
  };
}

function prepare(db: Database): Synchronous<Omit<ProjectionStore, "close" | "scrub">> {
  const cursors = db.prepare<[string], Cursor & ProjectorId>(
    `SELECT projector, version, seq, hash, row_count AS rows, checksum AS "check" FROM cursors WHERE session = ?`,
  );
  const stored = db.prepare<Owner, { id: number; seq: number }>(`SELECT id, seq FROM cursors WHERE ${OWNED}`);
  const addCursor = db.prepare<Owner & { name: string }>(
    "INSERT INTO cursors VALUES (NULL, :session, :projector, :name, :version, 0, '', 0, '')",
  );
  const moveCursor = db.prepare<[number, string, number, string, number]>(
    "UPDATE cursors SET seq = ?, hash = ?, row_count = ?, checksum = ? WHERE id = ?",
  );
  const snapshot = db.prepare<Owner, Pick<Row, "value">>(`SELECT value FROM snapshots WHERE owner = ${OWNER}`);
  const putSnapshot = db.prepare<[number, Uint8Array]>("INSERT OR REPLACE INTO snapshots VALUES (?, ?)");
  const values = db
    .prepare<Owner & { keys: string }, Uint8Array | null>(
      `SELECT (SELECT value FROM rows WHERE owner = ${OWNER} AND key = wanted.value) FROM json_each(:keys) AS wanted`,
    )
    .pluck();
  const putRow = db.prepare<[number, string, Uint8Array]>("INSERT OR IGNORE INTO rows VALUES (?, ?, ?)");
  const range = `SELECT key, value FROM rows WHERE owner = ${OWNER} AND key > :after AND key < :before ORDER BY key`;
  const ascending = db.prepare<Owner & Omit<RowRange, "descending">, Row>(`${range} LIMIT ${PAGE_ROWS}`);
  const descending = db.prepare<Owner & Omit<RowRange, "descending">, Row>(`${range} DESC LIMIT ${PAGE_ROWS}`);
  const whole = db.prepare<Owner, { whole: number }>(
    `SELECT row_count = (SELECT count(*) FROM rows WHERE owner = cursors.id) AS whole FROM cursors WHERE id = ${OWNER}`,
  );
  const tables = indexWriter(db);
  const dropOwned = prepareDrop<Owner>(db, OWNED);
  const held = db.prepare<Owner & Fence>(`SELECT 1 FROM jobs WHERE ${OWNED} AND holder = :holder AND epoch = :epoch`);
  const checkFence = (owner: Owner, fence?: Fence): void => {
    if (fence && !held.get({ ...owner, holder: fence.holder, epoch: fence.epoch })) throw fencedOut(owner);
  };
  const known = db.prepare<[], KnownSession>(
    `SELECT DISTINCT session AS uid, name FROM cursors WHERE session != '${DROPPED}' ORDER BY session`,
  );
  const named = db.prepare<[string], KnownSession>("SELECT DISTINCT session AS uid, name FROM cursors WHERE name = ?");

  const commit = db.transaction(
    (owner: Owner, { name, base, cursor, snapshot: value, rows, index }: Commit, fence?: Fence): boolean => {
      checkFence(owner, fence);
      const { id: known, seq = 0 } = stored.get(owner) ?? {};
      if (seq < base) return false;
      if (seq > cursor.seq || (seq === cursor.seq && !value)) return true;
      const id = known ?? Number(addCursor.run({ ...owner, name }).lastInsertRowid);
      moveCursor.run(cursor.seq, cursor.hash, cursor.rows, cursor.check, id);
      if (value) putSnapshot.run(id, value);
      for (const row of rows) putRow.run(id, row.key, row.value);
      if (index) tables.write(owner.session, cursor.seq, index);
      failpoint("cursor.uncommitted");
      return true;
    },
  );
  const drop = db.transaction((owner: Owner, fence?: Fence): void => {
    checkFence(owner, fence);
    dropOwned(owner);
    if (isIndex(owner)) tables.drop(owner.session);
  });
  const dropSession = db.transaction((session: string): void => {
    db.prepare("DELETE FROM jobs WHERE session = ?").run(session);
    db.prepare(`UPDATE cursors SET session = '${DROPPED}', name = '', projector = id WHERE session = ?`).run(session);
    tables.drop(session);
  });

  return {
    cursors: (session) => cursors.all(session),
    snapshot: (owner) => snapshot.get(owner)?.value,
    commit: commit.immediate,
    values: (owner, keys) => values.all({ ...owner, keys: JSON.stringify(keys) }).map((value) => value ?? undefined),
    rows(owner, { after, before, descending: backwards }) {
      const page: Row[] = [];
      let bytes = 0;
      for (const each of (backwards ? descending : ascending).iterate({ ...owner, after, before })) {
        page.push(each);
        bytes += each.value.length;
        if (bytes >= PAGE_BYTES) break;
      }
      return page;
    },
    isWhole: (owner) => whole.get(owner)?.whole === 1,
    drop: drop.immediate,
    dropSession: dropSession.immediate,
    sessions: (name) => (name === undefined ? known.all() : named.all(name)),
  };
}
