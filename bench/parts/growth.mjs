// CPU time and memory at ten times the usual size.
import { inChild } from "../support/child.mjs";
import { CASES } from "../support/growth-cases.mjs";
import { figure, verdict } from "../support/report.mjs";

/** Linear is 10 and quadratic 100. The rest is room for noise. */
const BOUND = 15;
/** V8's young generation fills whatever the work is, so less than this says nothing. */
const NOISE_MIB = 16;

export default async function growth({ report, scratch, progress, only = "" }) {
  const rows = [];
  for (const [name, { size, unit }] of Object.entries(CASES)) {
    if (!new RegExp(only, "i").test(name)) continue;
    const usual = await inChild("growth", "measure", name, size, scratch);
    const large = await inChild("growth", "measure", name, 10 * size, scratch);
    const [time, memory] = [large.cpuMs / usual.cpuMs, large.addedMiB / Math.max(usual.addedMiB, NOISE_MIB)];
    progress(`${name}: ${figure(time)} times the CPU, from ${figure(usual.cpuMs)} ms`);
    rows.push({
      Work: name,
      "Usual size": `${figure(size)} ${unit}`,
      "CPU, ms": usual.cpuMs,
      "CPU ratio": time.toFixed(1),
      "Memory ratio": memory.toFixed(1),
      [`≤ ${BOUND}`]: verdict(Math.max(time, memory) <= BOUND),
    });
  }
  report.table("At ten times the usual size", rows);
}
