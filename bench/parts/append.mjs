// One durable append on SQLite.
import { join } from "node:path";
import { openLedger } from "runledger";
import { compareAppends } from "../support/appends.mjs";
import { bareTable } from "../support/sqlite.mjs";

export default async function append({ report, scratch }) {
  const ledger = await openLedger(join(scratch, "append"));
  const { db, insert } = bareTable(join(scratch, "append.db"));
  await compareAppends(report, ledger, "SQLite", "bare insert", (json) => insert.run(json));
  db.close();
  await ledger.close();
}
