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
import type { WriteCheck } from "./database-file.ts";
import { isBusy } from "./errors.ts";
import { hasRecord, type LedgerFile, ledgerRows } from "./ledger-rows.ts";

type Append = [uid: string, request: AppendRequest];
/** The heads that a commit has made, by uid. */
type Added = Map<string, Position>;
type Result = AppendOutcome | { status: "refused"; error: unknown };

/** At this size the sync is a small part of a commit, and a larger one would only block the event loop for longer. */
const MAX_APPENDS_PER_COMMIT = 256;

/** An append is refused before it writes anything, so the shared transaction stays usable for the other appends. */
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

function writeCheckOf(added: Added): WriteCheck {
  return (db) => [...added].every(([uid, head]) => hasRecord(db, uid, head));
}

/** Group commit: appends made in the same tick share one transaction and one sync. None resolves before that sync. */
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
      }, writeCheckOf(added));
    } catch (error) {
      // Retry the appends one by one, so that a damaged page or a batch too large for the disk fails only its own.
      if (appends.length === 1 || isCommitted || isBusy(error))
        return appends.map(() => ({ status: "refused", error }));
      const results: Result[] = [];
      for (const append of appends) results.push(...(await commit([append])));
      return results;
    }
  }

  // Without `inOrder`, batches that are waiting for a locked file could commit in any order.
  const share = batching(commit, () => 1 / MAX_APPENDS_PER_COMMIT, { inOrder: true });
  return async (...append) => {
    const result = await share(append);
    if (result.status === "refused") throw result.error;
    return result;
  };
}
