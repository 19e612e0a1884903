import { describe, expect, test } from "vitest";
import { violations } from "../../../../test/support/wire-rules.ts";
import { text } from "./support.ts";

const user = (...content) => ({ role: "user", content });
const model = (...content) => ({ role: "assistant", content });
const hi = user(text("hi"));
const many = (count, value) => Array.from({ length: count }, () => value);

function catches(dialect, cases) {
  test.each(cases)("it reports %s (%#)", (problem, body) => {
    const found = violations(dialect, Array.isArray(body) ? { messages: body } : { messages: [hi], ...body });
    expect(found).toContainEqual(expect.stringContaining(problem));
  });
}

describe("anthropic", () => {
  const use = (fields) => ({ type: "tool_use", id: "a", name: "t", input: {}, ...fields });
  const result = { type: "tool_result", tool_use_id: "a" };
  const step = (fields) => [hi, model(use(fields)), user(result)];
  const image = (fields) => ({
    type: "image",
    source: { type: "base64", media_type: "image/png", data: "AAAA", ...fields },
  });
  const marked = (ttl) => ({ ...text("a"), cache_control: { type: "ephemeral", ttl } });
  const tool = { name: "t", input_schema: { type: "object" } };

  test("a sound request passes", () => {
    expect(violations("anthropic", { system: "s", tools: [tool], messages: step() })).toEqual([]);
  });

  catches("anthropic", [
    ["at least one message", []],
    ["too many messages", many(100_001, hi)],
    ["prefill", [hi, model(text("a"))]],
    ["empty content", [user()]],
    ["blank text", [user(text(" "))]],
    ["blank text", { system: "" }],
    ["only text", { system: [image()] }],
    ["NUL", [user(text("a\0"))]],
    ["surrogate", step({ input: { "\ud800": 1 } })],
    ["unknown field", [{ ...hi, agent: "main" }]],
    ["needs a type", [user({})]],
    ["has no result", [hi, model(use()), hi]],
    ["without a call", [user(result)]],
    ["without a call", [hi, model(use()), user(result, result)]],
    ["come first", [hi, model(use()), user(text("a"), result)]],
    ["illegal id", step({ id: "a|b" })],
    ["not unique", [...step(), ...step().slice(1)]],
    ["illegal tool name", step({ name: "a.b" })],
    ["must be an object", step({ input: [] })],
    ["caller is missing", step({ caller: { tool_id: "s" } })],
    ["server tool's result", [hi, model({ type: "web_search_tool_result", tool_use_id: "s" }), hi]],
    ["unsigned", [hi, model({ type: "thinking", thinking: "a" }, text("a")), hi]],
    ["last block is thinking", [hi, model({ type: "thinking", thinking: "a", signature: "s" }), hi]],
    ["not allowed here", [hi, model(image()), hi]],
    ["media type", [user(image({ media_type: "image/tiff" }))]],
    ["base64", [user(image({ data: "A!" }))]],
    ["illegal URL", [user(image({ type: "url", url: "file:///a" }))]],
    ["5 MB", [user(image({ data: "AAAA".repeat(1_400_000) }))]],
    ["too many images", [user(...many(101, image()))]],
    ["more than 4", { system: many(4, marked()), cache_control: { type: "ephemeral" } }],
    ["1h", [user(marked(), marked("1h"))]],
    ["illegal tool name", { tools: [{ ...tool, name: "a b" }] }],
    ["not unique", { tools: [tool, tool] }],
    ["describe an object", { tools: [{ name: "t" }] }],
  ]);
});

describe("openai-chat", () => {
  const asks = (declared, id = "a") => ({
    role: "assistant",
    content: null,
    tool_calls: [{ id, type: "function", function: { name: "t", arguments: "{}", ...declared } }],
  });
  const result = { role: "tool", tool_call_id: "a", content: "r" };
  const image = (url = "data:image/png;base64,AAAA") => ({ type: "image_url", image_url: { url } });
  const tool = (declared) => ({ type: "function", function: { name: "t", ...declared } });

  test("a sound request passes", () => {
    expect(violations("openai-chat", { tools: [tool()], messages: [user(image()), asks(), result] })).toEqual([]);
  });

  catches("openai-chat", [
    ["unknown role", [{ role: "model", content: "a" }]],
    ["unknown field", [hi, asks(), { ...result, tool_call_ids: ["a"] }]],
    ["has no result", [hi, asks()]],
    ["has no result", [hi, asks(), hi, result]],
    ["without a call", [hi, result]],
    ["empty array", [hi, { ...model(text("a")), tool_calls: [] }]],
    ["empty array", { tools: [] }],
    ["empty content", [hi, { role: "assistant", content: null }]],
    ["blank text", [hi, asks(), { ...result, content: "" }]],
    ["stand alone", [hi, model(text("a"), { type: "refusal", refusal: "b" })]],
    ["illegal id", [hi, asks({}, "x".repeat(41))]],
    ["not unique", [hi, asks(), result, asks(), result]],
    ["illegal tool name", [hi, asks({ name: "n".repeat(65) }), result]],
    ["must be an object", [hi, asks({ arguments: "{" }), result]],
    ["surrogate", [hi, asks({ arguments: '{"a":"\\ud800"}' }), result]],
    ["only text", [hi, asks(), { ...result, content: [image()] }]],
    ["media type", [user(image("data:image/tiff;base64,AAAA"))]],
    ["base64", [user(image("data:image/png;base64,A!"))]],
    ["illegal URL", [user(image("a.png"))]],
    ["too many images", [user(...many(501, image()))]],
    ["illegal tool name", { tools: [tool({ name: "a.b" })] }],
    ["not unique", { tools: [tool(), tool()] }],
    ["describe an object", { tools: [tool({ parameters: { type: "string" } })] }],
  ]);
});
