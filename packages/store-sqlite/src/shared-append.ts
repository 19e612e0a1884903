import { failpoint } from "@runledger/events";
import {
  type AppendOutcome,
  type AppendRequest,
  batching,
  type LedgerStore,
  type NewRecord,
  sessionNotFound,
} from "@runledger/ledger";
import type { Database } from "better-sqlite3";
import { isBusy } from "./connection.ts";
import type { LedgerRows, Run } from "./ledger-rows.ts";

type Append = [uid: string, request: AppendRequest];
type Result = AppendOutcome | { status: "refused"; error: unknown };

/** By then the sync is a small part of a commit, and a longer one only blocks the event loop for longer. */
const MAX_SHARING = 256;

/** Appends that are made in one turn of the event loop share a transaction, and so its sync. None is answered before. */
export function sharedAppend(db: Database, rows: LedgerRows, run: Run): LedgerStore["append"] {
  const findKey = db.prepare<[number, string], { seq: number }>(
    "SELECT seq FROM idempotency_keys WHERE session = ? AND key = ?",
  );

  /** A refusal comes before any write, so it leaves the transaction fit for the others. */
  function add([uid, { key, blobs, seal }]: Append): Result {
    const head = rows.head(uid);
    if (!head) return { status: "refused", error: sessionNotFound(uid) };
    const used = key === undefined ? undefined : findKey.get(head.id, key);
    if (used) return { status: "repeated", seq: used.seq };
    let records: NewRecord[];
    try {
      records = seal({ seq: head.seq, hash: head.hash });
    } catch (error) {
      return { status: "refused", error };
    }
    rows.addRecords(head.id, records, blobs);
    if (!head.dirty) rows.markDirty(head.id);
    failpoint("append.uncommitted");
    return { status: "appended" };
  }
  const addAll = db.transaction((appends: Append[]) => appends.map(add)).immediate;

  async function commit(appends: Append[]): Promise<Result[]> {
    try {
      return await run(() => addAll(appends));
    } catch (error) {
      // One session's damaged page, or one batch that the disk has no room for, must not fail the others.
      if (appends.length === 1 || isBusy(error)) return appends.map(() => ({ status: "refused", error }));
      const results: Result[] = [];
      for (const append of appends) results.push(...(await commit([append])));
      return results;
    }
  }

  // Batches that each waited for a busy file would get it in any order.
  const share = batching(commit, () => 1 / MAX_SHARING, { inOrder: true });
  return async (...append) => {
    const result = await share(append);
    if (result.status === "refused") throw result.error;
    return result;
  };
}
