// Peak memory and time of the audit commands on one large session.
import { spawnSync } from "node:child_process";
import { closeSync, existsSync, openSync, rmSync } from "node:fs";
import { join } from "node:path";
import { CLI } from "../support/files.mjs";
import { SHAPES, writeLargeSession } from "../support/large-session.mjs";
import { verdict } from "../support/report.mjs";

const BOUND_MIB = 256;
const REPORT_PEAK = `import { writeSync } from "node:fs";
  import { peakMiB } from "${new URL("../support/measure.mjs", import.meta.url)}";
  process.on("exit", () => writeSync(3, String(peakMiB())));`;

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
    peakMiB: Math.round(Number(run.output[3])),
    seconds: Math.round((performance.now() - startedMs) / 100) / 10,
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

export default async function auditMemory({ report, keep, megabytes }) {
  const rows = [];
  for (const shape of SHAPES) {
    const store = join(keep, `${shape}-${megabytes}`);
    if (!existsSync(store)) await writeLargeSession(store, megabytes, shape);
    for (const [command, { peakMiB, seconds }] of measureAll(store))
      rows.push({
        Session: shape,
        Command: command,
        "Peak, MiB": peakMiB,
        Seconds: seconds,
        [`< ${BOUND_MIB} MiB`]: verdict(peakMiB < BOUND_MIB),
      });
  }
  report.table(`Audit commands on ${megabytes} MB`, rows);
}
