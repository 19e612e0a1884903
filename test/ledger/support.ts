import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openLedger } from "@runledger/runtime";
import Sqlite from "better-sqlite3";
import { onTestFinished } from "vitest";

/** A folder that is removed when the test ends. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "runledger-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A ledger that is closed when the test ends. */
export async function open(store = scratch()) {
  const ledger = await openLedger(store, { onNotice: () => {} });
  onTestFinished(() => ledger.close());
  return ledger;
}

export const say = (content) => ({ type: "user.message", payload: { content } }) as const;

/** A closed store whose session "s" has these batches after its first event. */
export async function storeWith(...batches) {
  const store = scratch();
  const ledger = await open(store);
  const session = await ledger.session("s");
  for (const batch of batches) await session.append(batch);
  await ledger.close();
  return store;
}

export async function all(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

/** Runs one statement on ledger.db, behind the ledger's back. */
export function sql(store, text, ...values) {
  const db = new Sqlite(join(store, "ledger.db"));
  try {
    const statement = db.prepare(text);
    return statement.reader ? statement.all(...values) : [statement.run(...values)];
  } finally {
    db.close();
  }
}

export const dropProjections = (store) => rmSync(join(store, "projections.db"), { force: true });

/** Flips a bit in the payload of each of these events. No other session may have an event at those seqs. */
export function alter(store, ...seqs) {
  for (const seq of seqs) {
    const [{ record }] = sql(store, "SELECT record FROM events WHERE seq = ?", seq);
    record[record.length - 2] ^= 1;
    sql(store, "UPDATE events SET record = ? WHERE seq = ?", record, seq);
  }
}
