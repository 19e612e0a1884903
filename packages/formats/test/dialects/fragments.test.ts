import { DIALECTS } from "@runledger/events";
import { parseRequest, render } from "@runledger/formats";
import { describe, expect, test } from "vitest";
import { assistant, blocks, call, historyOf, promptOf, targetOf, text, user } from "./support.ts";

const fragmentOf = (dialect, messages, fragment = {}) =>
  render(dialect, { system: [], tools: [], messages }, targetOf(dialect, { fragment }));

describe.each(DIALECTS)("a fragment in %s", (dialect) => {
  test("is empty if there are no messages", () => {
    expect(historyOf(fragmentOf(dialect, []))).toEqual([]);
  });

  test("gains a turn between two answers, and none at its ends, also after a whole request of the same messages", () => {
    const messages = [assistant(["one"]), assistant(["two"])];
    for (const _ of [1, 2]) render(dialect, { system: [], tools: [], messages }, targetOf(dialect));
    expect(blocks(fragmentOf(dialect, messages)).map((block) => block.text)).toEqual(["one", "Continue.", "two"]);
  });

  test("keeps illegal and reused call ids and names only when asked to", () => {
    const odd = call({ id: "functions.a b:0", name: "a b" });
    const calls = (fragment) =>
      blocks(fragmentOf(dialect, [assistant([odd, odd])], fragment))
        .filter(({ type }) => type === "tool_use")
        .map(({ id, name }) => [id, name]);
    expect(calls({ keepCallIds: true })).toEqual([
      [odd.id, odd.name],
      [odd.id, odd.name],
    ]);
    expect(calls({}).flat().join("")).not.toContain(" ");
  });
});

test.each([
  ["anthropic", "messages", { ...text("a"), cache_control: { type: "ephemeral" } }],
  ["openai-chat", "messages", { ...text("a"), cache_control: { type: "ephemeral" } }],
  ["openai-responses", "input", { type: "input_text", text: "a", prompt_cache_breakpoint: { mode: "explicit" } }],
  ["ai-sdk", "messages", { ...text("a"), providerOptions: { anthropic: { cacheControl: { type: "ephemeral" } } } }],
])("a fragment in %s holds no cache marker, stored or new", (dialect, field, block) => {
  const { messages } = promptOf(parseRequest(dialect, { [field]: [{ role: "user", content: [block] }] }));
  expect(blocks(fragmentOf(dialect, [...messages, user("b")]))).toEqual([{ type: block.type, text: "a" }, text("b")]);
});

test("an argument that is named like a cache marker stays in a fragment", () => {
  const body = fragmentOf("anthropic", [assistant([call({ arguments: '{"cache_control":1}' })])]);
  expect(blocks(body)[0].input).toEqual({ cache_control: 1 });
});
