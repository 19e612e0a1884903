// Measures one case of support/growth-cases.mjs at one size.
import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { openLedger } from "runledger";
import { serve } from "../support/child.mjs";
import { CASES } from "../support/growth-cases.mjs";
import { cpuMs, peakMiB, settle } from "../support/measure.mjs";

async function once(name, size, scratch) {
  const folder = mkdtempSync(join(scratch, "growth-"));
  const ledger = await openLedger(folder, { onNotice() {} });
  const work = await CASES[name].prepare({ ledger, session: await ledger.session("s"), folder }, size);
  await settle();
  const startedMs = cpuMs();
  await work();
  // Closing finishes the projections.
  await ledger.close();
  const spentMs = cpuMs() - startedMs;
  rmSync(folder, { recursive: true });
  return spentMs;
}

serve({
  async measure(name, size, scratch) {
    // Loading and compiling would pad the smaller size's cost, and so hide growth.
    await once(name, CASES[name].size / 2, scratch);
    const warmMiB = peakMiB();
    return { cpuMs: await once(name, size, scratch), addedMiB: peakMiB() - warmMiB };
  },
});
