import {
  recordsDoNotFollow,
  type StoredOperation,
  sessionInUse,
  sessionNotFound,
  type Upkeep,
} from "@runledger/ledger";
import { type Database, LONG_SILENCE_MS } from "./database.ts";
import { LAST_SEQ } from "./ledger-functions.ts";
import { batchValues, selectSessions, sessionValues, write } from "./ledger-rows.ts";
import { vacuum } from "./vacuum.ts";

const LONG = { silenceMs: LONG_SILENCE_MS };

export function postgresUpkeep(db: Database): Upkeep {
  /** Calls a SQL function on a session that must exist. Returns `false` if the function refused. */
  async function change(name: string, uid: string, values: unknown[], options?: typeof LONG): Promise<boolean> {
    const status = await write(db, name, () => [uid, ...values], options);
    if (status === "missing") throw sessionNotFound(uid);
    return status === "done";
  }

  return {
    erase: async (uid, { seq, hash, bytes }) => void (await change("erase_event", uid, [seq, hash, bytes])),
    setName: (uid, name) => change("set_name", uid, [name]),
    forks: (uid) => selectSessions(db, "parent_uid = $1 ORDER BY uid", uid),
    async truncate(uid, throughSeq) {
      if (!(await change("truncate_session", uid, [throughSeq], LONG))) throw sessionInUse(uid);
    },
    async restore(info, records, blobs) {
      const batch = batchValues(records, blobs);
      if ((await write(db, "restore_events", (resent) => [...sessionValues(info), resent, ...batch])) !== "done")
        throw recordsDoNotFollow(info.uid);
    },
    extent: async (uid) =>
      (await db.value<number>(`SELECT ${LAST_SEQ} AS value FROM runledger.sessions s WHERE uid = $1`, [uid])) ?? 0,
    scrub: () => vacuum(db, "runledger.events, runledger.blobs"),
    addPendingOperation: async ({ id, note }) => void (await write(db, "set_chore", () => [id, note])),
    pendingOperations: () => db.query<StoredOperation>("SELECT id, note FROM runledger.chores ORDER BY id"),
    endPendingOperation: async (id) => void (await write(db, "set_chore", () => [id, null])),
  };
}
