import { parseMessage, parseRequest, parseResponse } from "@runledger/formats";
import { describe, expect, test } from "vitest";
import { native, text } from "./support.ts";

const one = (dialect, message) => parseMessage(dialect, message, "m")[0];

test.each([
  ["anthropic", null, "body"],
  ["anthropic", {}, "messages"],
  ["anthropic", { messages: [{ role: "tool" }] }, "messages[0].role"],
  ["anthropic", { messages: [{ role: "user", content: [{ type: "text" }] }] }, "messages[0].content[0].text"],
  ["anthropic", { messages: [], tools: [{ name: "" }] }, "tools[0].name"],
  ["openai-chat", { messages: [{ role: "user", content: 1 }] }, "messages[0].content"],
  [
    "openai-chat",
    { messages: [{ role: "assistant", tool_calls: [{ function: {} }] }] },
    "messages[0].tool_calls[0].function.name",
  ],
  ["openai-responses", { input: [{ type: "function_call", name: "a" }] }, "input[0].arguments"],
  ["gemini", { contents: [{ role: "assistant", parts: [] }] }, "contents[0].role"],
  ["gemini", { contents: [{ role: "user", content: "a" }] }, "contents[0]"],
  [
    "gemini",
    { contents: [{ role: "model", parts: [{ functionCall: {} }] }] },
    "contents[0].parts[0].functionCall.name",
  ],
  ["ai-sdk", { messages: [{ role: "tool", content: [{ type: "tool-result" }] }] }, "messages[0].content[0].output"],
])("malformed input in %s is refused with its path: %j", (dialect, body, path) => {
  expect(() => parseRequest(dialect, body)).toThrow(
    expect.objectContaining({ code: "invalid_input", message: expect.stringContaining(`at ${path}:`) }),
  );
});

test.each(["cohere", "constructor"])("the dialect %s is refused by name", (dialect) => {
  expect(() => parseRequest(dialect, {})).toThrow(`Cannot parse the dialect "${dialect}"`);
});

test("only leading system messages become the system prompt", () => {
  const messages = ["system", "user", "system"].map((role) => ({ role, content: role }));
  expect(parseRequest("openai-chat", { messages, seed: 1 })).toEqual({
    system: "system",
    messages: messages.slice(1),
    params: { seed: 1 },
  });
});

test("a __proto__ field is kept as data", () => {
  const { native: kept } = one("openai-chat", JSON.parse('{"role":"user","content":"a","__proto__":{"x":1}}'));
  expect(JSON.stringify(kept.fields)).toBe('{"__proto__":{"x":1}}');
});

test("a provider-run call, the call that it spawned and its result share a group", () => {
  const content = [
    { type: "server_tool_use", id: "s1", name: "code_execution", input: {} },
    { type: "tool_use", id: "t1", name: "a", input: {}, caller: { tool_id: "s1" } },
    { type: "code_execution_tool_result", tool_use_id: "s1", content: {} },
  ];
  const parts = one("anthropic", { role: "assistant", content }).content;
  expect(parts.map(({ tool, group }) => [tool, group])).toEqual([
    ["call", "s1"],
    [undefined, "s1"],
    ["result", "s1"],
  ]);
});

describe("openai-responses", () => {
  const kept = (fields) => native("openai-responses", fields);

  test("a run of assistant items is one message that keeps each item's fields", () => {
    const reasoning = { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "e" };
    const input = [
      { role: "user", content: "go" },
      reasoning,
      {
        type: "message",
        role: "assistant",
        id: "msg_1",
        phase: "commentary",
        content: [{ type: "output_text", text: "ok" }],
      },
      { type: "custom_tool_call", id: "ct_1", call_id: "c1", name: "patch", input: "***" },
      { type: "custom_tool_call_output", call_id: "c1", output: [{ type: "input_text", text: "done" }] },
      { role: "assistant", content: "bye" },
    ];
    expect(parseRequest("openai-responses", { input }).messages.slice(1)).toEqual([
      {
        role: "assistant",
        content: [
          { type: "reasoning", text: "", ...kept(reasoning) },
          { ...text("ok"), ...kept({ message: { id: "msg_1", phase: "commentary" } }) },
          { type: "call", id: "c1", name: "patch", arguments: "***", freeform: true, ...kept({ id: "ct_1" }) },
        ],
      },
      {
        role: "tool",
        callId: "c1",
        outcome: "ok",
        content: [text("done")],
        ...kept({ type: "custom_tool_call_output" }),
      },
      { role: "assistant", content: [{ ...text("bye"), ...kept({ message: {} }) }] },
    ]);
  });

  test("a search counts as a provider-run call only when it has an id", () => {
    const data = { type: "web_search_call", action: { query: "tides" } };
    expect(one("openai-responses", data).content).toStrictEqual([
      { type: "opaque", dialect: "openai-responses", data, text: expect.stringContaining("tides") },
    ]);
    expect(one("openai-responses", { ...data, id: "ws_1" }).content).toMatchObject([{ tool: "call", group: "ws_1" }]);
  });
});

describe("ai-sdk", () => {
  test.each([
    [{ type: "text", value: "a" }, "ok", "a"],
    [{ type: "error-json", value: { a: 1 } }, "error", '{"a":1}'],
    [{ type: "execution-denied", reason: "no" }, "not-run", "no"],
    [{ type: "content", value: [text("a")] }, "ok", [text("a")]],
  ])("the output %j gives its outcome and content", (output, outcome, content) => {
    const message = { role: "tool", content: [{ type: "tool-result", toolCallId: "c", toolName: "t", output }] };
    const fields = { output: { type: output.type } };
    expect(one("ai-sdk", message)).toEqual({
      role: "tool",
      callId: "c",
      name: "t",
      outcome,
      content,
      ...native("ai-sdk", fields),
    });
  });

  test("an image may be bytes, base64 or a URL, with no media type", () => {
    const gif = Buffer.from("GIF89a");
    const content = [gif, gif.toString("base64"), new URL("https://example.com/a")].map((image) => ({
      type: "image",
      image,
    }));
    const part = { type: "media", mediaType: "image/gif", data: gif };
    expect(one("ai-sdk", { role: "user", content }).content).toMatchObject([
      part,
      part,
      { url: "https://example.com/a" },
    ]);
  });

  test("provider options are kept, and a call that the provider ran is not the application's", () => {
    const providerOptions = { openai: { itemId: "rs_1" } };
    const used = { type: "tool-call", toolCallId: "c", toolName: "t", input: { a: 1 } };
    const content = [{ type: "reasoning", text: "", providerOptions }, used, { ...used, providerExecuted: true }];
    expect(one("ai-sdk", { role: "assistant", content }).content).toMatchObject([
      { type: "reasoning", ...native("ai-sdk", { providerOptions }) },
      { type: "call", id: "c", arguments: '{"a":1}' },
      { type: "opaque", tool: "call", group: "c" },
    ]);
  });
});

describe("responses", () => {
  const usage = {
    input_tokens: 4000,
    cache_read_input_tokens: 90_000,
    cache_creation_input_tokens: 6000,
    output_tokens: 5,
  };
  const details = { cached_tokens: 90_000, cache_write_tokens: 6000 };
  const chat = (message, finish_reason = "stop") => ({
    choices: [{ message: { role: "assistant", ...message }, finish_reason }],
  });
  const iterations = [
    { type: "message", input_tokens: 1 },
    { type: "message", ...usage },
    { type: "compaction", input_tokens: 7 },
  ];

  test.each([
    ["anthropic", { content: [], usage }],
    ["anthropic", { content: [], usage: { input_tokens: 999_999, iterations } }],
    [
      "openai-chat",
      { ...chat({}), usage: { prompt_tokens: 100_000, completion_tokens: 5, prompt_tokens_details: details } },
    ],
    [
      "openai-responses",
      { output: [], usage: { input_tokens: 100_000, output_tokens: 5, input_tokens_details: details } },
    ],
    [
      "ai-sdk",
      {
        content: [],
        usage: { inputTokens: { total: 100_000, cacheRead: 90_000, cacheWrite: 6000 }, outputTokens: { total: 5 } },
      },
    ],
    [
      "ai-sdk",
      {
        content: [],
        usage: {
          inputTokens: 100_000,
          outputTokens: 5,
          inputTokenDetails: { cacheReadTokens: 90_000, cacheWriteTokens: 6000 },
        },
      },
    ],
  ])("cached tokens are counted once in %s (%#)", (dialect, response) => {
    expect(parseResponse(dialect, response).usage).toEqual({
      inputTokens: 100_000,
      outputTokens: 5,
      cacheReadTokens: 90_000,
      cacheWriteTokens: 6000,
    });
  });

  test("cached tokens are counted once in gemini, and thoughts are output", () => {
    const usageMetadata = {
      promptTokenCount: 100_000,
      cachedContentTokenCount: 90_000,
      candidatesTokenCount: 2,
      thoughtsTokenCount: 3,
    };
    expect(parseResponse("gemini", { candidates: [{}], usageMetadata }).usage).toEqual({
      inputTokens: 100_000,
      outputTokens: 5,
      cacheReadTokens: 90_000,
    });
  });

  test.each([
    [
      "openai-responses",
      "calls",
      { status: "completed", output: [{ type: "function_call", name: "t", arguments: "" }] },
    ],
    [
      "openai-responses",
      "length",
      { status: "incomplete", incomplete_details: { reason: "max_output_tokens" }, output: [] },
    ],
    ["openai-responses", "overflow", { status: "failed", error: { code: "context_length_exceeded" }, output: [] }],
    [
      "gemini",
      "calls",
      { candidates: [{ finishReason: "STOP", content: { parts: [{ functionCall: { name: "t" } }] } }] },
    ],
    ["gemini", "length", { candidates: [{ finish_reason: "MAX_TOKENS", content: { role: "model" } }] }],
    ["gemini", "refusal", { promptFeedback: { blockReason: "SAFETY" } }],
    ["ai-sdk", "overflow", { content: [], finishReason: { unified: "length", raw: "model_context_window_exceeded" } }],
    ["anthropic", "calls", { content: [], stop_reason: "tool_use" }],
    ["anthropic", "overflow", { content: [], stop_reason: "model_context_window_exceeded" }],
    ["anthropic", "other", { content: [], stop_reason: "pause_turn" }],
    ["openai-chat", "length", chat({ content: "a" }, "length")],
    ["openai-chat", "calls", chat({ tool_calls: [{ id: "c", function: { name: "t", arguments: "{}" } }] })],
    ["openai-chat", "refusal", chat({ content: null, refusal: "No." })],
  ])("a response in %s can stop with %s", (dialect, stopReason, response) => {
    expect(parseResponse(dialect, response).stopReason).toBe(stopReason);
  });

  test("a response gives its parts and model, and keeps its id", () => {
    expect(parseResponse("anthropic", { id: "m1", model: "m", content: [text("a")] })).toMatchObject({
      content: [text("a")],
      model: "m",
      ...native("anthropic", { id: "m1" }),
    });
    expect(parseResponse("openai-chat", { id: "m1", model: "m", ...chat({ content: "a" }) })).toMatchObject({
      content: [text("a")],
      model: "m",
      ...native("openai-chat", { response: { id: "m1" } }),
    });
  });

  test.each([
    ["anthropic", "response.content"],
    ["openai-chat", "response.choices"],
    ["openai-responses", "response.output"],
    ["gemini", "response.candidates"],
    ["ai-sdk", "response.content"],
  ])("an error body is not taken for an empty answer in %s", (dialect, path) => {
    expect(() => parseResponse(dialect, { error: {} })).toThrow(path);
  });
});
