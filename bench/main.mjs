// `npm run bench`. Tables go to stdout as Markdown, and progress to stderr. docs/performance.md gives the method.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir, totalmem, type } from "node:os";
import { join, resolve } from "node:path";
import { Argument, InvalidArgumentError, program } from "commander";
import { Report } from "./support/report.mjs";
import { loadSqlite } from "./support/sqlite.mjs";

const USUAL = ["append", "append-postgres", "concurrent", "session", "audit", "many-sessions", "startup"];
const BY_NAME = [
  "adapters",
  "index",
  "first-call",
  "stalls",
  "postgres",
  "audit-memory",
  "import-memory",
  "growth",
  "largest",
];

function count(text) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number above 0.");
  return Number(text);
}

function lengths(text) {
  const all = text.split(",").map(count);
  if (all.length !== 3 || all.some((length, at) => length % 100 !== 0 || length < (all[at - 1] ?? 500)))
    throw new InvalidArgumentError("Give three multiples of 100, from 500 up, such as 500,1000,5000.");
  return all;
}

program
  .name("node bench/main.mjs")
  .addArgument(new Argument("[parts...]", `all but ${BY_NAME.join(", ")} by default`).choices([...USUAL, ...BY_NAME]))
  .option("--steps <short,middle,long>", "the sessions' lengths", lengths, [500, 5000, 50_000])
  .option("--sessions <count>", "how many sessions many-sessions and index have", count, 10_000)
  .option("--megabytes <count>", "the size of audit-memory's sessions", count, 1000)
  .option("--transcript-megabytes <count>", "the size of import-memory's files", count, 600)
  .option("--only <pattern>", "the cases of growth or stalls to run")
  .option("--no-peers", "leave out the peers")
  .option("--keep <folder>", "keep the built sessions here and use them again; empty it when the stored form changes")
  .option("--json <file>", "write the figures and their samples here")
  .parse();

const options = program.opts();
const scratch = mkdtempSync(join(tmpdir(), "runledger-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));
process.on("SIGINT", () => process.exit(130));
const run = {
  ...options,
  scratch,
  keep: resolve(options.keep ?? join(scratch, "built")),
  report: new Report(),
  versions: { Node: process.versions.node, SQLite: loadSqlite() },
  progress: (text) => console.error(`${process.uptime().toFixed(0).padStart(4)} s  ${text}`),
};
mkdirSync(run.keep, { recursive: true });

for (const name of new Set(program.args.length > 0 ? program.args : USUAL)) {
  run.progress(name);
  try {
    await (await import(`./parts/${name}.mjs`)).default(run);
  } catch (error) {
    // What the earlier parts measured took minutes, so it is still printed.
    console.error(error);
    process.exitCode = 1;
    break;
  }
}
run.progress("done");

const hardware = `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, ${type()}`;
const versions = Object.entries(run.versions).map((entry) => entry.join(" "));
if (options.json) writeFileSync(options.json, JSON.stringify({ hardware, versions: run.versions, ...run.report }));
// A part that failed may have left its children running, and they end with this process.
process.stdout.write(`${hardware}. ${versions.join(", ")}.\n\n${run.report}\n`, () => process.exit());
