// Runs the built command line as a user would, from its start to its exit.
import { spawnSync } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { CLI } from "./files.mjs";

export const BOUND_MIB = 256;

const REPORT = `import { writeSync } from "node:fs";
  import { cpuMs, peakMiB } from "${new URL("measure.mjs", import.meta.url)}";
  process.on("exit", () => writeSync(3, JSON.stringify([peakMiB(), cpuMs()])));`;

/** Its peak memory and its time. Its output goes to `outputPath`, if there is one. */
export function measureCommand(args, outputPath) {
  const output = outputPath ? openSync(outputPath, "w") : "ignore";
  const startedMs = performance.now();
  const preload = `data:text/javascript,${encodeURIComponent(REPORT)}`;
  const run = spawnSync(process.execPath, ["--import", preload, CLI, ...args], {
    stdio: ["ignore", output, "pipe", "pipe"],
    encoding: "utf8",
  });
  if (outputPath) closeSync(output);
  if (run.status !== 0) throw new Error(`runledger ${args.join(" ")} failed: ${run.stderr}`);
  const [peakMiB, cpuMs] = JSON.parse(run.output[3]);
  return {
    peakMiB: Math.round(peakMiB),
    seconds: Math.round((performance.now() - startedMs) / 100) / 10,
    cpuSeconds: Math.round(cpuMs / 100) / 10,
  };
}
