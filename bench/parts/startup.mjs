// Start-up, against an empty module.
import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CHILD_ENV } from "../support/child.mjs";
import { CLI, ROOT } from "../support/files.mjs";
import { interleave, median, timed } from "../support/measure.mjs";

const ROUNDS = 25;

export default async function startup({ report, scratch }) {
  const [empty, importing] = [join(scratch, "empty.mjs"), join(scratch, "import.mjs")];
  mkdirSync(join(scratch, "node_modules"));
  symlinkSync(ROOT, join(scratch, "node_modules/runledger"), "junction");
  writeFileSync(empty, "");
  writeFileSync(importing, 'import "runledger";');
  const node = (args) => () => timed(() => execFileSync(process.execPath, args, { env: CHILD_ENV }));
  const [bare, help, imported] = await interleave(ROUNDS, [[empty], [CLI, "--help"], [importing]].map(node));
  report.samples.startup = { bare, help, imported };
  const baseline = { other: median(bare), against: "empty `.mjs`", unit: "ms", goal: ["≤", 2.5] };
  report.target("`runledger --help`", { ours: median(help), ...baseline });
  report.target('`import "runledger"`', { ours: median(imported), ...baseline, goal: ["≤", 4] });
}
