// Peak memory and time of the audit commands on one large session: node bench/memory.mjs [MEGABYTES] [FOLDER]
// With a folder, the sessions are kept in it and used again. It exits 1 if a command is over the bound.
import { spawnSync } from "node:child_process";
import { closeSync, existsSync, mkdtempSync, openSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { SHAPES, writeLargeSession } from "./large-session.mjs";

const BOUND_MIB = 256;
const CLI = join(import.meta.dirname, "../dist/cli.js");
const REPORT_PEAK = `import { writeSync } from "node:fs";
  process.on("exit", () => writeSync(3, String(process.resourceUsage().maxRSS)));`;

function measure(args, outputPath) {
  const output = outputPath ? openSync(outputPath, "w") : "ignore";
  const startedMs = performance.now();
  const preload = `data:text/javascript,${encodeURIComponent(REPORT_PEAK)}`;
  const run = spawnSync(process.execPath, ["--import", preload, CLI, ...args], {
    stdio: ["ignore", output, "pipe", "pipe"],
    encoding: "utf8",
  });
  if (outputPath) closeSync(output);
  if (run.status !== 0) throw new Error(`runledger ${args.join(" ")} failed: ${run.stderr}`);
  return {
    peakMiB: Math.round(Number(run.output[3]) / 1024),
    seconds: Math.round((performance.now() - startedMs) / 100) / 10,
    progressLines: run.stderr.split("\n").length - 1,
  };
}

function* measureAll(store) {
  const [file, copy] = [`${store}.jsonl`, `${store}-copy`];
  try {
    // Rebuilding comes first, so that verifying has projections to compare.
    yield ["rebuild", measure(["rebuild", "large", "--store", store])];
    yield ["verify", measure(["verify", "large", "--store", store])];
    yield ["export", measure(["export", "large", "--store", store], file)];
    yield ["verify --file", measure(["verify", "--file", file])];
    yield ["import", measure(["import", file, "--store", copy])];
  } finally {
    for (const path of [file, copy]) rmSync(path, { recursive: true, force: true });
  }
}

const [megabytes = "1000", kept] = process.argv.slice(2);
const folder = kept ?? mkdtempSync(join(tmpdir(), "runledger-memory-"));
console.log(`${megabytes} MB; ${cpus().length} x ${cpus()[0]?.model}; Node ${process.version}`);
try {
  for (const shape of SHAPES) {
    const store = join(folder, `${shape}-${megabytes}`);
    if (!existsSync(store)) await writeLargeSession(store, Number(megabytes), shape);
    for (const [command, figures] of measureAll(store)) {
      console.log(JSON.stringify({ shape, command, ...figures }));
      if (!(figures.peakMiB < BOUND_MIB)) process.exitCode = 1;
    }
  }
} finally {
  if (!kept) rmSync(folder, { recursive: true, force: true });
}
