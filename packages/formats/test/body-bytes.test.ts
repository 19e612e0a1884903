import fc from "fast-check";
import { expect, test } from "vitest";
import { bodyBytes } from "../src/body-bytes.ts";

test("a body's bytes are those of JSON.stringify, whether or not its long texts were seen before", () => {
  const unit = fc.constantFrom("a", '"', "\\", "\n", "\0", "é", "😀", "\ud83d");
  const key = fc.constantFrom("a", "b", "7", "__proto__", '"');
  const values = [fc.string({ unit, minLength: 250, maxLength: 260 }), fc.jsonValue(), fc.constant(undefined)];
  fc.assert(
    fc.property(fc.object({ key, values }), (body) => {
      for (const each of [body, { ...body }]) expect(bodyBytes(each).toString()).toBe(JSON.stringify(body));
    }),
    { seed: 9, numRuns: 300 },
  );
});
