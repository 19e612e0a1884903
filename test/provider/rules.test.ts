import { describe, expect, test } from "vitest";
import { violations } from "./index.ts";

const hi = { role: "user", content: "hi" };
const ok = { role: "assistant", content: "ok" };

/** A case is a history, or fields to lay over the sound request. */
function rules(dialect, key, sound, cases) {
  test("a sound request passes", () => {
    expect(violations(dialect, sound)).toEqual([]);
  });
  test.each(cases)("it reports %s (%#)", (problem, change) => {
    const body = { ...sound, ...(Array.isArray(change) ? { [key]: change } : change) };
    expect(violations(dialect, body).join("\n")).toContain(problem);
  });
}

describe("anthropic compaction", () => {
  const block = { type: "compaction", content: "gist", signature: "s" };
  const holding = (...content) => ({ role: "assistant", content });
  rules("anthropic", "messages", { messages: [holding(block), hi, ok], compaction: { type: "summarize" } }, [
    ["misplaced", [hi, holding(block), hi]],
    ["ambiguous", [holding(block, block), hi]],
    ["empty compaction", [holding({ ...block, content: "" }), hi]],
    ["incomplete_turn", [hi, holding({ type: "tool_use", id: "a", name: "t", input: {} })]],
    ["cannot be combined", { context_management: {} }],
  ]);
});

describe("openai-responses", () => {
  const call = { type: "function_call", call_id: "a", name: "t", arguments: "{}" };
  const result = { type: "function_call_output", call_id: "a", output: "" };
  const reasoning = { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "e" };
  const tool = { type: "function", name: "t", parameters: { type: "object" } };
  const holding = (...content) => [{ role: "user", content }];
  const image = { type: "input_image", image_url: "data:image/png;base64,AAAA" };
  rules(
    "openai-responses",
    "input",
    { store: false, tools: [tool], input: [...holding(image), reasoning, call, result] },
    [
      ["at least one", []],
      ["has no result", [hi, call]],
      ["without a call", [hi, result]],
      ["not unique", [hi, call, result, call, result]],
      ["not unique", [hi, reasoning, ok, reasoning, ok]],
      ["call_id: illegal id", [{ ...call, call_id: "x".repeat(65) }]],
      [".id: illegal id", [{ ...call, id: "call_1" }, result]],
      ["following item", [hi, reasoning, hi]],
      ["summary", [{ ...reasoning, summary: undefined }, ok]],
      ["bare id", [{ ...reasoning, encrypted_content: null }, ok]],
      ["bare id", [{ id: "msg_1" }]],
      ["needs a type", [{}]],
      ["encrypted content", [{ type: "compaction" }]],
      ["must be an object", [{ ...call, arguments: "{" }, result]],
      ["illegal tool name", [{ ...call, name: "a.b" }, result]],
      ["text or parts", [call, { ...result, output: {} }]],
      ["unknown role", [{ role: "tool", content: "a" }]],
      ["unknown field", [{ ...ok, tool_calls: [] }]],
      ["phase", [{ ...hi, phase: "commentary" }]],
      ["empty content", holding()],
      ["not allowed here", holding({ type: "output_text", text: "a" })],
      ["must be a string", holding({ type: "input_text" })],
      ["illegal URL", holding({ ...image, image_url: "a.png" })],
      ["empty file", holding({ type: "input_file" })],
      ["too many images", holding(...Array(501).fill(image))],
      ["instructions", { instructions: [] }],
      ["needs a type", { tools: [{ name: "t" }] }],
      ["illegal tool name", { tools: [{ type: "function", function: tool }] }],
    ],
  );
});

describe("gemini", () => {
  const user = (...parts) => ({ role: "user", parts });
  const model = (...parts) => ({ role: "model", parts });
  const start = user({ text: "hi" });
  const call = (fields) => ({ functionCall: { name: "t", args: {}, ...fields } });
  const result = (fields) => ({ functionResponse: { name: "t", response: {}, ...fields } });
  const declaring = (...functionDeclarations) => ({ tools: [{ functionDeclarations }] });
  const contents = [
    start,
    model({ text: "", thoughtSignature: "s" }, call(), call({ id: "a" })),
    user(result(), result({ id: "a" })),
  ];
  rules("gemini", "contents", { contents, ...declaring({ name: "a.b:c" }) }, [
    ["at least one", []],
    ["unknown role", [{ ...start, role: "assistant" }]],
    ["unknown field", [hi]],
    ["unknown field", [user({ type: "text", text: "a" })]],
    ["last turn", [start, model({ text: "a" })]],
    ["empty content", [user()]],
    ["blank text", [user({ text: "" })]],
    ["one kind of data", [user({})]],
    ["directly after", [model(call()), user(result())]],
    ["directly after", [model({ text: "a" }), model(call()), user(result())]],
    ["has no result", [start, model(call(), call()), user(result())]],
    ["has no result", [start, model(call({ id: "a" })), user(result({ id: "b" }))]],
    ["without a call", [start, model(call()), user(result(), result())]],
    ["name differs", [start, model(call()), user(result({ name: "u" }))]],
    ["response must be an object", [start, model(call()), user(result({ response: "r" }))]],
    ["arguments must be an object", [start, model(call({ args: "{}" }))]],
    ["not allowed here", [user(call())]],
    ["illegal tool name", [start, model(call({ name: "1t" }))]],
    ["base64", [user({ inlineData: { mimeType: "image/png", data: "A!" } })]],
    ["media type", [user({ inlineData: { data: "AAAA" } })]],
    ["illegal URL", [user({ fileData: { fileUri: "a.png" } })]],
    ["systemInstruction", { systemInstruction: "s" }],
    ["illegal tool name", declaring({ name: "1t" })],
    ["not unique", declaring({ name: "t" }, { name: "t" })],
    ["two schemas", declaring({ name: "t", parameters: {}, parametersJsonSchema: {} })],
  ]);
});

describe("ai-sdk", () => {
  const ids = { toolCallId: "a", toolName: "t" };
  const call = { role: "assistant", content: [{ type: "tool-call", ...ids, input: {} }] };
  const answer = (output) => ({ role: "tool", content: [{ type: "tool-result", ...ids, output }] });
  const result = answer({ type: "text", value: "r" });
  rules("ai-sdk", "messages", { system: "s", messages: [hi, call, result] }, [
    ["at least one", []],
    ["not a ModelMessage", [hi, call, answer("r")]],
    ["has no result", [hi, call, hi, result]],
    ["without a call", [hi, result]],
    ["not unique", [hi, call, result, call, result]],
    ["empty content", [{ role: "user", content: [] }]],
    ["blank text", [{ role: "user", content: " " }]],
    [
      "without its request",
      [hi, { role: "tool", content: [{ type: "tool-approval-response", approvalId: "p", approved: true }] }],
    ],
    ["only text", { system: [{ type: "text", text: "s" }] }],
  ]);
});
