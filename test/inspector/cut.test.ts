import { expect, test } from "vitest";
import { cutOf, startOf } from "../../apps/inspector/src/ui/cut.ts";

test("a fold leaves no half of a CRLF or of an emoji, which would be shown as a hidden character", () => {
  const folded = (text) => startOf(text, cutOf(text, 2));
  expect(folded("one\r\ntwo\r\nthree")).toBe("one\r\ntwo");
  expect(folded(`a${"😀".repeat(1000)}`)).toMatch(/^a😀+$/u);
  expect(startOf("alone\r", 6)).toBe("alone\r");
});
