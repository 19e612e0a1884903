import { type Position, RunledgerError, type StoredRecord } from "@runledger/events";
import {
  type Change,
  type DirtyList,
  type LedgerStore,
  type Placed,
  pollChanges,
  readChanges,
  sessionNotFound,
} from "@runledger/ledger";
import { Appender } from "./appender.ts";
import { Database } from "./database.ts";
import { LAST_SEQ } from "./ledger-functions.ts";
import { batchValues, selectSessions, sessionValues, write } from "./ledger-rows.ts";
import { LEDGER_LAYOUT } from "./ledger-schema.ts";
import { postgresUpkeep } from "./ledger-upkeep.ts";

const PAGE_ROWS = 256;
const PAGE_BYTES = 512 * 1024;
const NO_BACKUP =
  "Back a PostgreSQL store up with the server's own tools: pg_dump --format=custom --schema=runledger, or WAL archiving.";

/** Opens the ledger in the database at `url`. Without `create`, a missing one is an error and nothing is made. */
export async function openPostgresLedger(url: string, options: { create: boolean }): Promise<LedgerStore> {
  const db = await Database.open(url, LEDGER_LAYOUT, options.create);
  const appender = new Appender(db);
  return {
    ...postgresUpkeep(db),
    async createSession(info, first) {
      const status = await write(db, "create_session", () => [
        ...sessionValues(info),
        info.name,
        ...batchValues([first]),
      ]);
      if (status === "missing") throw sessionNotFound(info.parent?.uid ?? info.uid);
      if (status === "done") appender.remember(info.uid, first);
      return status === "done";
    },
    findSession: async (by) =>
      (await ("name" in by ? selectSessions(db, "name = $1", by.name) : selectSessions(db, "uid = $1", by.uid)))[0],
    listSessions(after, folder) {
      // "0" follows "/".
      const range = folder ? [folder, `${folder.slice(0, -1)}0`] : [];
      const named = folder ? "name >= $2 AND name < $3" : "name IS NOT NULL";
      return selectSessions(db, `uid > $1 AND ${named} ORDER BY uid LIMIT ${PAGE_ROWS}`, after, ...range);
    },
    async head(uid) {
      const [head] = await db.query<Position>("SELECT * FROM runledger.session_head($1)", [uid]);
      appender.remember(uid, head);
      return head;
    },
    append: (uid, request) => appender.append(uid, request),
    read: (uid, { from, to, unwanted = [] }) =>
      db.query<StoredRecord>(`SELECT * FROM runledger.read_events($1, $2, $3, $4, ${PAGE_ROWS}, ${PAGE_BYTES})`, [
        uid,
        from,
        Math.min(to, Number.MAX_SAFE_INTEGER),
        unwanted,
      ]),
    blob: (_uid, digest) => db.value("SELECT bytes AS value FROM runledger.blobs WHERE digest = $1", [digest]),
    watch: (watch) => pollChanges(dirtyList(db), watch),
    changes: (reader) => readChanges(dirtyList(db), reader),
    backup: () => Promise.reject(new RunledgerError("unsupported", NO_BACKUP)),
    close: () => appender.settled().then(() => db.close()),
  };
}

function dirtyList(db: Database): DirtyList {
  return {
    // Oldest first, so that constantly busy sessions cannot starve the others.
    marked: (limit) =>
      db.query<Change>(
        `SELECT uid, coalesce(${LAST_SEQ}, 0) AS seq FROM runledger.sessions s
         WHERE dirty_since IS NOT NULL ORDER BY dirty_since LIMIT $1`,
        [limit],
      ),
    async clear(changes) {
      const columns = [changes.map(({ uid }) => uid), changes.map(({ seq }) => seq)];
      await db.query("SELECT runledger.clear_dirty($1, $2)", columns);
    },
    page(of, after, limit) {
      const [place, condition] =
        of === "marked" ? ["id", "dirty_since IS NOT NULL"] : ["changed", "changed IS NOT NULL"];
      return db.query<Placed>(
        `SELECT uid, CASE WHEN name IS NULL THEN 0 ELSE extent END AS seq, extent, place FROM (
           SELECT uid, name, coalesce(${LAST_SEQ}, 0) AS extent, ${place} AS place FROM runledger.sessions s
           WHERE ${condition} AND ${place} > $1 ORDER BY ${place} LIMIT $2
         ) AS page ORDER BY place`,
        [after, limit],
      );
    },
  };
}
