import { deflateRawSync } from "node:zlib";
import { expect, test, vi } from "vitest";
import { quantile, sum } from "../bench/support/measure.mjs";
import { steps } from "../bench/workload.mjs";

const session = [...steps(-5000, 0)];
const sizes = session.map(({ result }) => Buffer.byteLength(result));

test("the benchmark's sessions end with the same steps on every run, whatever their length", async () => {
  vi.resetModules();
  const again = await import("../bench/workload.mjs");
  expect(again.steps).not.toBe(steps);
  expect([...again.steps(-500, 0)]).toEqual(session.slice(-500));
});

test("its results have a median of 1 KB and a p99 of about 60 KB", () => {
  expect(quantile(sizes, 0.5) / 1000).toBeCloseTo(1, 1);
  expect(quantile(sizes, 0.99)).toBeGreaterThan(50_000);
  expect(quantile(sizes, 0.99)).toBeLessThan(70_000);
});

test("its results do not repeat, and compress as ordinary source does", () => {
  const long = session.map(({ result }) => result).filter((result) => result.length > 200);
  expect(new Set(long).size).toBe(long.length);
  const ratio = sum(sizes) / sum(session.map(({ result }) => deflateRawSync(result, { level: 1 }).length));
  expect(ratio).toBeGreaterThan(2.7);
  expect(ratio).toBeLessThan(3.4);
});
