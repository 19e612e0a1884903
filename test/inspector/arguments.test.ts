import { expect, test } from "vitest";
import { readableArguments } from "../../apps/inspector/src/ui/arguments.ts";

test("an argument of several lines is shown as lines, none of which can pass for another field", () => {
  const text = JSON.stringify({ path: "a.ts", content: 'one\n"force": true' });
  expect(readableArguments(text)).toBe('"path": "a.ts"\n"content":\n│ one\n│ "force": true');
});

test.each(['{"a":"x\\ny","a":1}', '{"a":"x\\ny","n":12345678901234567890}', '{"a":"x\\ny', '["x\\ny"]', '{"a":1}'])(
  "%s is shown as it was written",
  (text) => expect(readableArguments(text)).toBe(text),
);
