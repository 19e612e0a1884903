import { diffArrays } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { align } from "../src/align.ts";

const list = fc.array(fc.constantFrom(..."abcde"), { maxLength: 40, size: "max" });

function expectCommon(matches, a, b) {
  expect(matches.map((match) => a[match.a])).toEqual(matches.map((match) => b[match.b]));
  expect(matches.filter((match, at) => match.a <= matches[at - 1]?.a || match.b <= matches[at - 1]?.b)).toEqual([]);
}

test("it finds a longest common subsequence, and under a tight bound says if it may not have", async () => {
  const property = fc.asyncProperty(list, list, fc.constantFrom(20, 100, undefined), async (a, b, maxPairs) => {
    const { matches, approximate } = await align(a, b, maxPairs);
    expectCommon(matches, a, b);
    const longest = diffArrays(a, b).flatMap(({ added, removed, value }) => (added || removed ? [] : value));
    if (maxPairs === undefined) expect(approximate).toBe(false);
    if (!approximate) expect(matches).toHaveLength(longest.length);
  });
  await fc.assert(property, { seed: 19, numRuns: 300 });
});

test("long lists align across a long insertion, however often their items repeat", async () => {
  const a = Array.from({ length: 50_000 }, (_, at) => (at % 2 === 0 ? "poll" : `file ${at}`));
  const b = a.toSpliced(100, 0, ...Array.from({ length: 5000 }, (_, at) => `new ${at}`));
  const { matches, approximate } = await align(a, b);
  expect([matches.length, matches.at(-1), approximate]).toEqual([50_000, { a: 49_999, b: 54_999 }, false]);
});
