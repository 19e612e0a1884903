// Verify and rebuild, against reading and parsing the same events from a plain table.
import { join } from "node:path";
import { openLedger } from "runledger";
import { historyOf } from "../support/histories.mjs";
import { interleave, median, timed } from "../support/measure.mjs";
import { figure } from "../support/report.mjs";
import { bareTable } from "../support/sqlite.mjs";

const ROUNDS = 5;

async function copyEvents(folder, path) {
  const [ledger, { db, insert }] = [await openLedger(folder), bareTable(path)];
  const session = await ledger.session("bench");
  db.exec("BEGIN");
  for await (const { id, seq, type, time, payload } of session.events())
    insert.run(JSON.stringify({ id, seq, type, time, payload }));
  db.exec("COMMIT").close();
  await ledger.close();
  return session.seq;
}

export default async function audit(run) {
  const { folder } = await historyOf(run, run.steps[1], "audit");
  const path = join(run.scratch, "audit.db");
  const count = await copyEvents(folder, path);
  const read = () => {
    const { db } = bareTable(path);
    let last;
    for (const json of db.prepare("SELECT json FROM events ORDER BY seq").pluck().iterate()) last = JSON.parse(json);
    db.close();
    if (last.seq !== count) throw new Error("The plain table lacks events.");
  };
  const command = (name, options) => async () => {
    const ledger = await openLedger(folder);
    const result = await ledger[name]("bench", options);
    await ledger.close();
    if (!result.ok) throw new Error(`${name} failed: ${JSON.stringify(result)}`);
  };
  const works = [read, command("verify"), command("verify", { ledgerOnly: true }), command("rebuild")];
  const [bare, verify, ledgerOnly, rebuild] = await interleave(
    ROUNDS,
    works.map((work) => () => timed(work)),
  );
  run.report.samples.audit = { bare, verify, ledgerOnly, rebuild };
  const floor = { other: median(bare), against: "bare read and parse", unit: "ms" };
  run.report.target(`Verify, ${figure(count)} events`, { ours: median(verify), ...floor, goal: ["≤", 2] });
  run.report.target("The same, with `--ledger-only`", { ours: median(ledgerOnly), ...floor });
  run.report.target(`Rebuild, ${figure(count)} events`, { ours: median(rebuild), ...floor, goal: ["≤", 5] });
}
