import { failpoint } from "@runledger/events";
import type { Commit, Cursor, KnownSession, Owner, ProjectionStore, Row, RowRange } from "@runledger/projections";
import type { Database } from "better-sqlite3";
import type { ProjectionFile } from "./projection-file.ts";

const PAGE_ROWS = 64;
const PAGE_BYTES = 256 * 1024;
const OWNER = "(SELECT id FROM cursors WHERE session = :session AND projector = :projector)";

/** The store's methods, as they run on an open connection. */
type Operations = {
  [K in Exclude<keyof ProjectionStore, "close">]: (
    ...args: Parameters<ProjectionStore[K]>
  ) => Awaited<ReturnType<ProjectionStore[K]>>;
};

export function sqliteProjections(file: ProjectionFile): ProjectionStore {
  const run = file.using(prepare);
  return {
    cursors: (session) => run((db) => db.cursors(session)),
    snapshot: (owner) => run((db) => db.snapshot(owner)),
    commit: (owner, commit) => run((db) => db.commit(owner, commit)),
    row: (owner, key) => run((db) => db.row(owner, key)),
    rows: (owner, range) => run((db) => db.rows(owner, range)),
    isWhole: (owner) => run((db) => db.isWhole(owner)),
    drop: (owner) => run((db) => db.drop(owner)),
    sessions: async (name) => (file.absent ? [] : run((db) => db.sessions(name))),
    close: () => file.close(),
  };
}

function prepare(db: Database): Operations {
  const cursors = db.prepare<[string], Cursor & { projector: string }>(
    `SELECT projector, version, seq, hash, row_count AS rows, checksum AS "check" FROM cursors WHERE session = ?`,
  );
  const stored = db.prepare<Owner, { seq: number; version: number }>(
    `SELECT seq, version FROM cursors WHERE id = ${OWNER}`,
  );
  const putCursor = db.prepare<Owner & Cursor & { name: string }>(
    `INSERT INTO cursors (session, projector, name, version, seq, hash, row_count, checksum)
     VALUES (:session, :projector, :name, :version, :seq, :hash, :rows, :check)
     ON CONFLICT (session, projector) DO UPDATE SET seq = :seq, hash = :hash, row_count = :rows, checksum = :check`,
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
  const deletes = ["rows WHERE owner", "snapshots WHERE owner", "cursors WHERE id"].map((from) =>
    db.prepare<Owner>(`DELETE FROM ${from} = ${OWNER}`),
  );
  const known = db.prepare<[], KnownSession>("SELECT DISTINCT session AS uid, name FROM cursors ORDER BY session");
  const named = db.prepare<[string], KnownSession>("SELECT DISTINCT session AS uid, name FROM cursors WHERE name = ?");

  const commit = db.transaction((owner: Owner, { name, base, cursor, snapshot: value, rows }: Commit): boolean => {
    const current = stored.get(owner) ?? { seq: 0, version: cursor.version };
    if (current.seq < base || current.version !== cursor.version) return false;
    if (current.seq >= cursor.seq) return true;
    putCursor.run({ ...owner, ...cursor, name });
    if (value) putSnapshot.run({ ...owner, value });
    for (const each of rows) putRow.run({ ...owner, ...each });
    failpoint("cursor.uncommitted");
    return true;
  });
  const drop = db.transaction((owner: Owner): void => {
    for (const statement of deletes) statement.run(owner);
  });

  return {
    cursors: (session) => new Map(cursors.all(session).map(({ projector, ...cursor }) => [projector, cursor])),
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
    sessions: (name) => (name === undefined ? known.all() : named.all(name)),
  };
}
