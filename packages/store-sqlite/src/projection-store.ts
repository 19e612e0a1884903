import { failpoint } from "@runledger/events";
import {
  type Commit,
  type Cursor,
  type Fence,
  fencedOut,
  type KnownSession,
  type Owner,
  type ProjectionStore,
  type ProjectorId,
  type Row,
  type RowRange,
} from "@runledger/projections";
import type { Database } from "better-sqlite3";
import { OWNED, type ProjectionFile, type Synchronous } from "./projection-file.ts";

const PAGE_ROWS = 64;
const PAGE_BYTES = 256 * 1024;
const OWNER = `(SELECT id FROM cursors WHERE ${OWNED})`;

export function sqliteProjections(file: ProjectionFile): ProjectionStore {
  const run = file.using(prepare);
  return {
    cursors: async (session) => (file.absent ? [] : run((db) => db.cursors(session))),
    snapshot: (owner) => run((db) => db.snapshot(owner)),
    commit: (owner, commit, fence) => run((db) => db.commit(owner, commit, fence)),
    row: (owner, key) => run((db) => db.row(owner, key)),
    rows: (owner, range) => run((db) => db.rows(owner, range)),
    isWhole: (owner) => run((db) => db.isWhole(owner)),
    drop: (owner, fence) => run((db) => db.drop(owner, fence)),
    dropSession: (session) => run((db) => db.dropSession(session)),
    sessions: async (name) => (file.absent ? [] : run((db) => db.sessions(name))),
    scrub: () => file.scrub(),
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
  const stored = db.prepare<Owner, { seq: number }>(`SELECT seq FROM cursors WHERE id = ${OWNER}`);
  const putCursor = db.prepare<Owner & Cursor & { name: string }>(
    `INSERT INTO cursors (session, projector, name, version, seq, hash, row_count, checksum)
     VALUES (:session, :projector, :name, :version, :seq, :hash, :rows, :check)
     ON CONFLICT (session, projector, version) DO UPDATE SET seq = :seq, hash = :hash, row_count = :rows, checksum = :check`,
  );
  const snapshot = db.prepare<Owner, Pick<Row, "value">>(`SELECT value FROM snapshots WHERE owner = ${OWNER}`);
  const putSnapshot = db.prepare<Owner & Pick<Row, "value">>(
    `INSERT OR REPLACE INTO snapshots VALUES (${OWNER}, :value)`,
  );
  const row = db.prepare<Owner & Pick<Row, "key">, Row>(`SELECT value FROM rows WHERE owner = ${OWNER} AND key = :key`);
  const putRow = db.prepare<Owner & Row>(`INSERT OR IGNORE INTO rows VALUES (${OWNER}, :key, :value)`);
  const range = `SELECT key, value FROM rows WHERE owner = ${OWNER} AND key > :after AND key < :before ORDER BY key`;
  const ascending = db.prepare<Owner & Omit<RowRange, "descending">, Row>(`${range} LIMIT ${PAGE_ROWS}`);
  const descending = db.prepare<Owner & Omit<RowRange, "descending">, Row>(`${range} DESC LIMIT ${PAGE_ROWS}`);
  const whole = db.prepare<Owner, { whole: number }>(
    `SELECT row_count = (SELECT count(*) FROM rows WHERE owner = cursors.id) AS whole FROM cursors WHERE id = ${OWNER}`,
  );
  const dropOwned = prepareDrop<Owner>(db, OWNED);
  const held = db.prepare<Owner & Fence>(`SELECT 1 FROM jobs WHERE ${OWNED} AND holder = :holder AND epoch = :epoch`);
  const checkFence = (owner: Owner, fence?: Fence): void => {
    if (fence && !held.get({ ...owner, holder: fence.holder, epoch: fence.epoch })) throw fencedOut(owner);
  };
  const known = db.prepare<[], KnownSession>("SELECT DISTINCT session AS uid, name FROM cursors ORDER BY session");
  const named = db.prepare<[string], KnownSession>("SELECT DISTINCT session AS uid, name FROM cursors WHERE name = ?");

  const commit = db.transaction(
    (owner: Owner, { name, base, cursor, snapshot: value, rows }: Commit, fence?: Fence): boolean => {
      checkFence(owner, fence);
      const current = stored.get(owner) ?? { seq: 0 };
      if (current.seq < base) return false;
      if (current.seq >= cursor.seq) return true;
      putCursor.run({ ...owner, ...cursor, name });
      if (value) putSnapshot.run({ ...owner, value });
      for (const each of rows) putRow.run({ ...owner, ...each });
      failpoint("cursor.uncommitted");
      return true;
    },
  );
  const drop = db.transaction((owner: Owner, fence?: Fence): void => {
    checkFence(owner, fence);
    dropOwned(owner);
  });
  const dropSession = db.transaction((session: string): void => {
    db.prepare("DELETE FROM jobs WHERE session = ?").run(session);
    prepareDrop(db, "session = :session")({ session });
  });

  return {
    cursors: (session) => cursors.all(session),
    snapshot: (owner) => snapshot.get(owner)?.value,
    commit: commit.immediate,
    row: (owner, key) => row.get({ ...owner, key })?.value,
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
