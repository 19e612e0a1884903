import { expect, test } from "vitest";
import { capabilitiesOf } from "../src/models/limits.ts";
import { hasDefects } from "../src/wire/defects.ts";

const capabilities = { ...capabilitiesOf("openai-chat"), maxTextLength: 100 };
const text = (words) => [{ type: "text", text: words }];
const user = (words) => ({ role: "user", content: text(words) });
const step = (id, args = "{}", result = "done") => ({
  role: "assistant",
  content: [{ type: "call", id, name: "look", arguments: args }],
  results: [{ outcome: "ok", content: text(result) }],
});

test("a sound history has no defect, so no request is spent on repairing it", () => {
  expect(hasDefects([user("Look."), step("a"), step("b"), user("Thanks.")], capabilities)).toBe(false);
});

test.each([
  ["an answer that comes first", [step("a")]],
  ["a blank message", [user(" ")]],
  ["half a surrogate pair", [user("\ud800")]],
  ["a message over the limit", [user("a".repeat(101))]],
  ["a result over the limit", [user("Look."), step("a", "{}", "a".repeat(101))]],
  ["a reused id", [user("Look."), step("a"), step("a")]],
  ["an illegal id", [user("Look."), step("a b")]],
  ["cut arguments", [user("Look."), step("a", '{"pa')]],
])("%s is a defect", (_, messages) => {
  expect(hasDefects(messages, capabilities)).toBe(true);
});
