import { costText, sumOf } from "@runledger/conversation/money";
import { expect, test } from "vitest";
import { costText as costOnPage } from "../../apps/inspector/src/ui/format.ts";

// The page takes only types from the rest, so it has a formatter of its own.
test.each([
  [{ cost: 0 }, "$0.00"],
  [{ cost: 0.000042 }, "$0.000042"],
  [{ cost: -0.046 }, "-$0.046"],
  [{ cost: 0.0996 }, "$0.10"],
  [{ cost: 1234.567 }, "$1,234.57"],
  [{ cost: null }, "unknown"],
  [{ cost: null, knownCost: 2 }, "$2.00 + unknown"],
])("the command and the page both write %j as %s", (priced, text) => {
  expect([costText(priced), costOnPage(priced)]).toEqual([text, text]);
});

test("tokens without a price make a sum unknown, and requests without a usage are left out of it", () => {
  const row = (cost, inputTokens) => ({ requests: 1, inputTokens, cost });
  const [priced, unpriced, unmetered] = [row(2, 10), row(null, 10), row(null, 0)];
  const sums = [[priced, priced], [priced, unpriced], [priced, unmetered], [unmetered], []].map(sumOf);
  expect(sums.map(costText)).toEqual(["$4.00", "$2.00 + unknown", "$2.00", "unknown", "$0.00"]);
});
