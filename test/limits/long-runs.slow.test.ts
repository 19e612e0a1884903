import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../ledger/support.ts";

// V8 stops optimising patterns once a process has compiled many. `x+` then takes stack for each character, where `xx*` does not.
test("runs of millions of one character pass where V8 no longer optimises patterns", () => {
  const program = join(import.meta.dirname, "long-runs.mjs");
  const run = spawnSync(process.execPath, ["--no-regexp-optimization", program, scratch()], { encoding: "utf8" });
  expect(run).toMatchObject({ status: 0, stdout: "verified\n" });
});
