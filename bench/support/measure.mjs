import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

/** Longer than the projectors wait after an append. */
const QUIET_MS = 200;

export const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];
export const median = (values) => quantile(values, 0.5);
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const mean = (values) => sum(values) / values.length;
export const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/**
 * Runs the arms in turn, each round starting with the next, so that a slow minute costs all alike. It gives each arm's
 * samples. An arm returns one or several, and those of the first round, which warms up, are dropped.
 */
export async function interleave(rounds, arms) {
  const samples = arms.map(() => []);
  for (let round = 0; round <= rounds; round++) {
    for (let turn = 0; turn < arms.length; turn++) {
      const arm = (round + turn) % arms.length;
      const sample = await arms[arm](round);
      if (round > 0) samples[arm].push(sample);
    }
  }
  return samples.map((each) => each.flat());
}

/** Waits for deferred work, and gives its milliseconds: the event loop's busy time, or all threads' CPU time if more. */
export async function settle() {
  const [loop, cpu] = [performance.eventLoopUtilization(), process.cpuUsage()];
  await sleep(QUIET_MS);
  for (let busy = true; busy; ) {
    const before = performance.eventLoopUtilization();
    await sleep(15);
    busy = performance.eventLoopUtilization(before).utilization > 0.2;
  }
  const { user, system } = process.cpuUsage(cpu);
  return Math.max(performance.eventLoopUtilization(loop).active, (user + system) / 1000);
}

/** All threads' CPU time since the process started. */
export function cpuMs() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** On Linux, `maxRSS` starts at the size of the parent process, so the kernel's own mark is read. */
export function peakMiB() {
  const mark = existsSync("/proc/self/status") && /VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"));
  return (mark ? Number(mark[1]) : process.resourceUsage().maxRSS) / 1024;
}

/** The heap and the buffers that are still reachable. */
export async function liveMiB() {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc");
  collect();
  // Weak references are cleared, and buffers freed, only after the turn.
  await sleep(QUIET_MS);
  collect();
  const { heapUsed, external } = process.memoryUsage();
  return (heapUsed + external) / 2 ** 20;
}
