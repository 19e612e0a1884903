// Verify and rebuild, against the least that any verifier must do with the same stored records.
import { hash } from "node:crypto";
import { join } from "node:path";
import { inflateRawSync } from "node:zlib";
import { Unpackr } from "msgpackr/unpack";
import { openLedger } from "runledger";
import { runnerImport } from "vite";
import { ROOT } from "../support/files.mjs";
import { historyOf } from "../support/histories.mjs";
import { interleave, median, timed } from "../support/measure.mjs";
import { figure } from "../support/report.mjs";
import { Database } from "../support/sqlite.mjs";

const ROUNDS = 5;
const { PHRASES } = (await runnerImport(join(ROOT, "packages/events/src/phrases.ts"))).module;
const DICTIONARY = Buffer.from(PHRASES.join(""));
const unpackr = new Unpackr({ useRecords: false });

/** The first byte says whether the rest is plain, deflated, or a checksum and then deflated with the dictionary. */
function inflate(bytes) {
  if (bytes[0] === 0) return bytes.subarray(1);
  const chunkSize = 512 + 5 * bytes.length;
  if (bytes[0] === 1) return inflateRawSync(bytes.subarray(1), { chunkSize });
  return inflateRawSync(bytes.subarray(5), { chunkSize, dictionary: DICTIONARY });
}

/** Inflates and parses a record, and computes its two hashes once. It validates nothing. Gives the header's hash. */
function hashRecord({ seq, type, record }, session, prev) {
  const [format, id, version, time, left, , , packed, optional, salt, compressed] = unpackr.unpack(record);
  const text = inflate(compressed);
  JSON.parse(text.toString());
  const digest = hash("sha256", Buffer.concat([salt, text]));
  const { actor, causedBy, key } = optional ? JSON.parse(optional) : {};
  const [batchEnd, structure] = [seq + left, packed ? inflate(packed).toString() : undefined];
  const header = {
    actor,
    batchEnd,
    causedBy,
    digest,
    format,
    id,
    key,
    prev,
    seq,
    session,
    structure,
    time,
    type,
    version,
  };
  return hash("sha256", JSON.stringify(header));
}

/** The baseline. Each hash goes into the next, so the last matches the stored one only if no work was left out. */
function inflateAndHash(folder) {
  const db = new Database(join(folder, "ledger.db"));
  const session = db.prepare("SELECT uid FROM sessions").pluck().get();
  let head = "0".repeat(64);
  for (const row of db.prepare("SELECT seq, type, record FROM events ORDER BY place").iterate())
    head = hashRecord(row, session, head);
  const last = db.prepare("SELECT seq, hash FROM events ORDER BY place DESC").get();
  db.close();
  if (last.hash.toString("hex") !== head) throw new Error("The baseline's hashes are not the ledger's.");
  return last.seq;
}

/** No option leaves the index out of a rebuild, so its projector is taken from the engine's list. */
function rebuildWithoutIndex(ledger) {
  const { projections } = ledger.engine;
  projections.all = projections.all.filter((worker) => worker !== projections.builtIn.index);
  return ledger.rebuild("bench");
}

async function command(folder, work) {
  const ledger = await openLedger(folder);
  const result = await work(ledger);
  await ledger.close();
  if (!result.ok) throw new Error(`The audit failed: ${JSON.stringify(result)}`);
}

export default async function audit(run) {
  const { folder } = await historyOf(run, run.steps[1], "audit");
  // A copy of its own, so that verify always has an index to check.
  const { folder: unindexed } = await historyOf(run, run.steps[1], "audit-unindexed");
  const events = `${figure(inflateAndHash(folder))} events`;
  const works = [
    () => inflateAndHash(folder),
    () => command(folder, (ledger) => ledger.verify("bench")),
    () => command(folder, (ledger) => ledger.verify("bench", { ledgerOnly: true })),
    () => command(unindexed, rebuildWithoutIndex),
    () => command(folder, (ledger) => ledger.rebuild("bench")),
  ];
  const [bare, verify, ledgerOnly, rebuild, withIndex] = await interleave(
    ROUNDS,
    works.map((work) => () => timed(work)),
  );
  run.report.samples.audit = { bare, verify, ledgerOnly, rebuild, withIndex };
  const baseline = { other: median(bare), against: "bare inflate, parse and hash", unit: "ms" };
  run.report.target(`Verify, ${events}`, { ours: median(verify), ...baseline, goal: ["≤", 2] });
  run.report.target("The same, with `--ledger-only`", { ours: median(ledgerOnly), ...baseline });
  run.report.target(`Rebuild without the index, ${events}`, { ours: median(rebuild), ...baseline, goal: ["≤", 4] });
  run.report.target("The same, with the index", { ours: median(withIndex), ...baseline });
}
