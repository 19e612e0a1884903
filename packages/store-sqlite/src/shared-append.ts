import { failpoint, type Position } from "@runledger/events";
import {
  type AppendOutcome,
  type AppendRequest,
  batching,
  type LedgerStore,
  type NewRecord,
  sessionNotFound,
} from "@runledger/ledger";
import type { Database } from "better-sqlite3";
import { perConnection } from "./connection.ts";
import type { Witness } from "./database-file.ts";
import { isBusy } from "./errors.ts";
import { holds, type LedgerFile, ledgerRows } from "./ledger-rows.ts";

type Append = [uid: string, request: AppendRequest];
/** The heads that a commit has made, by uid. */
type Added = Map<string, Position>;
type Result = AppendOutcome | { status: "refused"; error: unknown };

/** By then the sync is a small part of a commit, and a longer one only blocks the event loop for longer. */
const MAX_SHARING = 256;

/** A refusal comes before any write, so it leaves the transaction fit for the others. */
function add(db: Database, [uid, { key, blobs, seal }]: Append, added: Added): Result {
  const rows = ledgerRows(db);
  const head = rows.head(uid);
  if (!head) return { status: "refused", error: sessionNotFound(uid) };
  const used = key === undefined ? undefined : rows.keyed(head.id, key);
  if (used !== undefined) return { status: "repeated", seq: used };
  let records: NewRecord[];
  try {
    records = seal({ seq: head.seq, hash: head.hash });
  } catch (error) {
    return { status: "refused", error };
  }
  rows.addRecords(head.id, records, blobs);
  if (!head.dirty) rows.markDirty(head.id);
  const { seq, hash } = records.at(-1) ?? head;
  added.set(uid, { seq, hash });
  failpoint("append.uncommitted");
  return { status: "appended" };
}

const addAll = perConnection(
  (db) =>
    db.transaction((appends: Append[], added: Added) => appends.map((append) => add(db, append, added))).immediate,
);

function witnessOf(added: Added): Witness {
  return (db) => [...added].every(([uid, head]) => holds(db, uid, head));
}

/** Appends that are made in one turn of the event loop share a transaction, and so its sync. None is answered before. */
export function sharedAppend(file: LedgerFile): LedgerStore["append"] {
  async function commit(appends: Append[]): Promise<Result[]> {
    const added: Added = new Map();
    let isCommitted = false;
    try {
      return await file.write((db) => {
        added.clear();
        const results = addAll(db)(appends, added);
        isCommitted = true;
        return results;
      }, witnessOf(added));
    } catch (error) {
      // One session's damaged page, or one batch that the disk has no room for, must not fail the others.
      if (appends.length === 1 || isCommitted || isBusy(error))
        return appends.map(() => ({ status: "refused", error }));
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
