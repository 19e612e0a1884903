import { parseExact, sha256 } from "@runledger/events";
import fc from "fast-check";
import { expect, test } from "vitest";
import { bodyDigest, bodyText } from "../src/body-text.ts";

test("a body's text is that of JSON.stringify", () => {
  const unit = fc.constantFrom("a", '"', "\\", "\n", "\0", "é", "😀", "\ud83d");
  const key = fc.constantFrom("a", "b", "7", "__proto__", '"');
  const values = [
    fc.string({ unit, maxLength: 3 }).map((end) => "a".repeat(1024) + end),
    fc.jsonValue(),
    fc.constant(undefined),
  ];
  fc.assert(
    fc.property(fc.object({ key, values }), (body) => {
      expect(bodyText(body)).toBe(JSON.stringify(body));
    }),
    { seed: 9, numRuns: 300 },
  );
});

test("a body that was hashed is sent as it was hashed, though it holds a number that was written otherwise", () => {
  const body = { input: parseExact('{"n":1.0}') };
  expect(bodyText(body)).toBe('{"input":{"n":1.0}}');
  const { hash } = bodyDigest(body);
  expect(sha256(bodyText(body))).toBe(hash);
});
