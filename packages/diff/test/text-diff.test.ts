import fc from "fast-check";
import { expect, test } from "vitest";
import { textDiff } from "../src/text-diff.ts";

const numbered = (count, label = "line") => Array.from({ length: count }, (_, at) => `${label} ${at}`);
const shown = (lines) => lines.map(({ side, text, gap }) => `${side}${gap ? " …" : ""} ${text}`);
const marks = (lines) => lines.map(({ text, mark }) => mark && text.slice(...mark));

test("a change comes with the lines around it, and the rest are counted", () => {
  const lines = numbered(1000);
  expect(shown(textDiff(lines.join("\n"), lines.with(500, "other").join("\n")))).toEqual([
    ...["both … 498 same lines", "both line 498", "both line 499", "a line 500"],
    ...["b other", "both line 501", "both line 502", "both … 497 same lines"],
  ]);
});

test("a long line is cut around the word that differs, which is marked", () => {
  const filler = "word ".repeat(100_000);
  expect(marks(textDiff(`${filler}brief ${filler}`, `${filler}bright ${filler}`))).toEqual(["brief", "bright"]);
  expect(marks(textDiff("Done.", "Done. "))).toEqual([undefined, " "]);
});

test("long texts with nothing in common give the start of each", () => {
  const lines = shown(textDiff(numbered(100_000).join("\n"), numbered(90_000, "row").join("\n")));
  expect(lines.filter((line) => line.includes("…"))).toEqual(["a … 99,995 more lines", "b … 89,995 more lines"]);
});

test("texts that differ always show a change, in few short lines that split no character", () => {
  const piece = fc.constantFrom("a", "b", " ", "\n", "\n", "😀", "😁", "x".repeat(79), "😀".repeat(45));
  const text = fc.string({ unit: piece, maxLength: 40, size: "max" });
  const property = fc.property(text, text, text, text, (start, one, other, end) => {
    const lines = textDiff(start + one + end, start + other + end);
    expect(lines.some(({ side }) => side !== "both")).toBe(one !== other);
    expect(lines.length).toBeLessThan(60);
    for (const { text, mark: [from, to] = [0, 0] } of lines) {
      expect(from <= to && to <= text.length && text.length < 170).toBe(true);
      expect([text.slice(0, from), text.slice(from, to), text.slice(to)].every((each) => each.isWellFormed())).toBe(
        true,
      );
    }
  });
  fc.assert(property, { seed: 19, numRuns: 300 });
});
