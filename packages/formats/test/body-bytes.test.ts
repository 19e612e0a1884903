import fc from "fast-check";
import { expect, test } from "vitest";
import { bodyBytes, handOut } from "../src/body-bytes.ts";

test("a body's bytes are those of JSON.stringify", () => {
  const unit = fc.constantFrom("a", '"', "\\", "\n", "\0", "é", "😀", "\ud83d");
  const key = fc.constantFrom("a", "b", "7", "__proto__", '"');
  const values = [
    fc.string({ unit, maxLength: 3 }).map((end) => "a".repeat(1024) + end),
    fc.jsonValue(),
    fc.constant(undefined),
  ];
  fc.assert(
    fc.property(fc.object({ key, values }), (body) => {
      for (const each of [body, handOut(body)]) expect(bodyBytes(each).toString()).toBe(JSON.stringify(body));
    }),
    { seed: 9, numRuns: 300 },
  );
});
