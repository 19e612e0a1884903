// What a release promises. A snapshot may gain lines; one that loses or changes a line may break a user's program.
import { expect, test } from "vitest";
import { declarations, docOf, undocumented } from "./declarations.ts";

test("the exported API is as its snapshot says", async () => {
  await expect(declarations()).toMatchFileSnapshot("snapshots/api.txt");
});

test("every export has a doc comment", () => {
  expect(undocumented()).toEqual([]);
});

test.each([
  ["runledger", "LedgerOptions", "leaseMs", "The default is 30,000"],
  ["runledger", "SessionOptions", "tokenizer", "Counts tokens"],
  ["runledger/fetch", "LedgerFetchOptions", "requestId", "gets the recorded answer"],
])("an option whose type comes from its schema keeps its doc comment: %s %s.%s", (entry, owner, name, words) => {
  expect(docOf(entry, owner, name)).toContain(words);
});
