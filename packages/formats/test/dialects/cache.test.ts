import { expect, test } from "vitest";
import { assistant, call, native, rendered, text, user } from "./support.ts";

const marked = (value, ttl) => ({
  ...text(value),
  ...native("anthropic", { cache_control: { type: "ephemeral", ttl } }),
});
const batch = (size) => assistant(Array.from({ length: size }, (_, index) => call({ id: `c${index}` })));
const system = [text("s")];
const tools = [{ name: "t" }];

function markers(prompt, params = {}) {
  const body = rendered("anthropic", prompt, { params });
  return [body.tools ?? [], body.system ?? [], ...body.messages.map(({ content }) => content)]
    .flat()
    .filter((block) => block.cache_control)
    .map((block) => [block.text ?? block.name ?? block.tool_use_id, block.cache_control.ttl].join(" ").trim());
}

test.each([
  ["the system prompt and the last block are marked", { system, tools, messages: [user("a", "b")] }, ["s", "b"]],
  ["without a system prompt the last tool is", { tools, messages: [user("a")] }, ["t", "a"]],
  ["a step within the look-back needs no more", { system, messages: [user("a"), batch(9)] }, ["s", "c8"]],
  ["a longer step marks where the last request ended", { system, messages: [user("a"), batch(10)] }, ["s", "a", "c9"]],
  [
    "the last block gets the only room left",
    { system, messages: [user(marked("a"), marked("b"), marked("c"), "d")] },
    ["a", "b", "c", "d"],
  ],
  [
    "the caller's four markers leave room for none",
    { system, messages: [user(...[..."abcd"].map((each) => marked(each)), "e")] },
    [..."abcd"],
  ],
  [
    "a marker ahead of the caller's long-lived one is long-lived",
    { system, messages: [user(marked("a", "1h"), "b")] },
    ["s 1h", "a 1h", "b"],
  ],
])("%s", (_, prompt, expected) => {
  expect(markers(prompt)).toEqual(expected);
});

test("a top-level marker stands for the last block and counts as one of the four", () => {
  const params = { cache_control: { type: "ephemeral" } };
  expect(markers({ system, messages: [user("a")] }, params)).toEqual(["s"]);
  expect(markers({ system, messages: [user(marked("a"), marked("b"), marked("c"), "d")] }, params)).toEqual([..."abc"]);
});
