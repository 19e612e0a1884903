import {
  capabilitiesOf,
  headersFor,
  httpRoute,
  nativeCompaction,
  outputCapOf,
  parseRequest,
  summaryParams,
  windowOf,
  withOutputCap,
} from "@runledger/formats";
import { describe, expect, test } from "vitest";
import { violations } from "../../../../test/support/wire-rules.ts";
import { assistant, historyOf, promptOf, rendered, text, user } from "./support.ts";

test.each([
  ["anthropic", "claude-opus-4-7", { temperature: 0, top_k: 1, max_tokens: 9 }, { max_tokens: 9 }],
  ["anthropic", "claude-opus-4-6", { temperature: 0 }, { temperature: 0 }],
  ["openai-chat", "gpt-5.4", { temperature: 0, max_tokens: 9 }, { max_completion_tokens: 9 }],
  ["openai-chat", "gpt-4o", { temperature: 0, reasoning_effort: "low" }, { temperature: 0 }],
  ["openai-responses", "o3", { top_p: 1, max_tokens: 9 }, { max_output_tokens: 9 }],
  ["openai-responses", "gpt-4.1", { reasoning: {}, text: { verbosity: "low" } }, {}],
  [
    "gemini",
    "gemini-2.0-flash",
    { stream: true, generationConfig: { topK: 1, thinkingConfig: {} } },
    { generationConfig: { topK: 1 } },
  ],
  ["ai-sdk", "openai/gpt-5", { topP: 1, seed: 1 }, { seed: 1 }],
])("in %s, %s is sent only the parameters that it takes", (dialect, model, params, expected) => {
  const { model: _, messages, input, contents, ...rest } = rendered(dialect, [user("a")], { model, params });
  expect(rest).toEqual(expected);
});

test.each([
  ["claude-sonnet-4-5-20250929", 200_000],
  ["claude-opus-4-20250514", 200_000],
  ["us.anthropic.claude-opus-4-6-v1", 1_000_000],
  ["gpt-5.4-mini", 272_000],
  ["openai/gpt-5.2-chat-latest", 128_000],
  ["models/gemini-2.5-pro", 1_000_000],
  ["gemini-2.5-flash-tts", undefined],
  ["local", undefined],
])("the window of %s is %s in any dialect", (model, window) => {
  expect([windowOf(model), capabilitiesOf("ai-sdk", model).window]).toEqual([window, window]);
});

describe("output caps", () => {
  const manual = (budget_tokens) => ({ thinking: { type: "enabled", budget_tokens } });
  test.each([
    ["anthropic", manual(2000), 4000, { ...manual(2000), max_tokens: 4000 }],
    ["anthropic", manual(4000), 4000, { ...manual(2000), max_tokens: 4000 }],
    ["anthropic", manual(4000), 1024, { max_tokens: 1024 }],
    ["openai-chat", {}, 50, { max_tokens: 50 }],
    ["openai-chat", { max_tokens: 90, max_completion_tokens: 90 }, 50, { max_completion_tokens: 50 }],
    ["openai-responses", { max_output_tokens: 90 }, 50, { max_output_tokens: 50 }],
    [
      "gemini",
      { generation_config: { max_output_tokens: 9000, thinking_config: { thinking_budget: 8000 } } },
      4000,
      { generationConfig: { maxOutputTokens: 4000, thinkingConfig: { thinkingBudget: 2000 } } },
    ],
    ["ai-sdk", {}, 50, { maxOutputTokens: 50 }],
  ])("in %s, %j takes a cap of %i with a budget that fits under it", (dialect, params, tokens, expected) => {
    expect(withOutputCap(dialect, params, tokens)).toEqual(expected);
    expect([outputCapOf(dialect, expected), outputCapOf(dialect, {})]).toEqual([tokens, undefined]);
  });

  test.each([
    [
      "anthropic",
      { model: "claude-opus-4-5", inference_geo: "us" },
      { ...manual(2000), stream: true, tool_choice: {}, stop_sequences: [], context_management: {}, output_config: {} },
      { max_tokens: 100 },
    ],
    ["anthropic", { model: "claude-fable-5" }, {}, { max_tokens: 4196, output_config: { effort: "low" } }],
    [
      "openai-chat",
      { model: "m", provider: { order: ["a"] } },
      { stream: true, stream_options: {}, response_format: {}, stop: "x", n: 2 },
      { max_tokens: 100 },
    ],
    [
      "openai-chat",
      { model: "gpt-5" },
      { reasoning_effort: "high" },
      { max_completion_tokens: 4196, reasoning_effort: "low" },
    ],
    [
      "openai-responses",
      { model: "gpt-5-pro", store: false },
      { text: {}, previous_response_id: "r", context_management: [] },
      { max_output_tokens: 4196 },
    ],
    [
      "gemini",
      { model: "gemini-3-pro" },
      { tool_config: {}, generationConfig: { responseSchema: {}, stopSequences: [] } },
      { generationConfig: { maxOutputTokens: 4196, thinkingConfig: { thinkingLevel: "LOW" } } },
    ],
    [
      "ai-sdk",
      {},
      { toolChoice: "required", providerOptions: { anthropic: { thinking: {} }, gateway: { order: ["a"] } } },
      { maxOutputTokens: 100, providerOptions: { gateway: { order: ["a"] } } },
    ],
  ])(
    "a summary in %s keeps %j, asks for plain text, and leaves room for reasoning",
    (dialect, kept, dropped, added) => {
      expect(summaryParams(dialect, { ...kept, ...dropped }, 100)).toEqual({ ...kept, ...added });
    },
  );
});

describe("native compaction", () => {
  const block = { type: "compaction", content: "So far.", encrypted_content: "e", signature: "sig" };
  const items = [
    { type: "message", role: "user", content: "a" },
    { type: "compaction", id: "cmp_1", encrypted_content: "e" },
  ];

  test("Anthropic is asked with its beta header and without server-side context management", () => {
    const params = { max_tokens: 9, stream: true, context_management: {} };
    const ordinary = rendered("anthropic", [user("a")], { params });
    const { body, headers } = nativeCompaction("anthropic").request(ordinary, "the tests");
    expect(body).toEqual({
      max_tokens: 9,
      messages: ordinary.messages,
      compaction: { type: "summarize", instructions: expect.stringMatching(/^Summarise.*the tests$/) },
    });
    expect(violations("anthropic", body)).toEqual([]);
    expect([headers, headersFor("anthropic", ordinary)]).toEqual([{ "anthropic-beta": "compact-2026-09-04" }, {}]);
  });

  test("Anthropic's block comes with its summary and the usage of its own pass", () => {
    const usage = { input_tokens: 0, iterations: [{ type: "compaction", input_tokens: 70, output_tokens: 5 }] };
    expect(
      nativeCompaction("anthropic").parse({ stop_reason: "compaction", content: [block], usage, model: "m" }),
    ).toMatchObject({ items: [block], summary: "So far.", usage: { inputTokens: 70, outputTokens: 5 }, model: "m" });
  });

  test("Responses is sent only the fields that its endpoint takes, and its whole output is kept", () => {
    const { request, parse } = nativeCompaction("openai-responses");
    const ordinary = rendered(
      "openai-responses",
      { system: [text("s")], tools: [{ name: "t" }] },
      { model: "m", params: { store: false } },
    );
    expect(request(ordinary, "the tests").body).toEqual({
      model: "m",
      input: ordinary.input,
      instructions: expect.stringMatching(/^s\n.*the tests$/s),
    });
    expect(parse({ output: items })).toMatchObject({ items, summary: "" });
  });

  test.each([
    ["anthropic", { stop_reason: "compaction", content: [{ ...block, content: null }] }],
    ["anthropic", { stop_reason: "max_tokens", content: [block] }],
    ["openai-responses", { output: items.slice(0, 1) }],
    ["openai-responses", null],
  ])("a failed compaction in %s gives nothing: %j", (dialect, response) => {
    expect(nativeCompaction(dialect).parse(response)).toBeUndefined();
  });

  test.each([[[]], [[user("b")]], [[assistant(["b"])]]])(
    "state opens the request verbatim, whatever follows (%#)",
    (messages) => {
      const body = rendered("anthropic", { state: [block], messages });
      expect(body.messages[0].content).toEqual([block]);
      expect(headersFor("anthropic", body)).toEqual({ "anthropic-beta": "compact-2026-09-04" });
      expect(historyOf(rendered("openai-responses", { state: items, messages })).slice(0, 2)).toEqual(items);
    },
  );

  test("a history that starts with a compaction block keeps it first, and others read its summary", () => {
    const prompt = promptOf(
      parseRequest("anthropic", { messages: [{ role: "assistant", content: [block] }, user("b")] }),
    );
    expect(rendered("anthropic", prompt).messages[0].content).toEqual([block]);
    expect(JSON.stringify(rendered("gemini", prompt))).toContain("So far.");
  });

  test("the other dialects have none", () => {
    expect(["openai-chat", "gemini", "ai-sdk"].filter(nativeCompaction)).toEqual([]);
  });
});

describe("routes", () => {
  const baseUrl = "http://127.0.0.1:1/p/?v=1";
  test.each([
    ["anthropic", {}, "v1/messages?v=1", { "x-api-key": "k", "anthropic-version": "2023-06-01" }],
    ["openai-chat", {}, "chat/completions?v=1", { authorization: "Bearer k" }],
    ["openai-responses", {}, "responses?v=1", { authorization: "Bearer k" }],
    ["openai-responses", { compact: true }, "responses/compact?v=1", { authorization: "Bearer k" }],
    ["gemini", { model: "a/b?" }, "v1beta/models/a%2Fb%3F:generateContent?v=1", { "x-goog-api-key": "k" }],
    [
      "gemini",
      { model: "models/m", stream: true },
      "v1beta/models/m:streamGenerateContent?v=1&alt=sse",
      { "x-goog-api-key": "k" },
    ],
  ])("%s with %j is at %s", (dialect, options, path, headers) => {
    expect(httpRoute(dialect, { baseUrl, apiKey: "k", ...options })).toEqual({
      url: `http://127.0.0.1:1/p/${path}`,
      headers: { "content-type": "application/json", ...headers },
    });
  });

  test.each([
    ["ai-sdk", {}, "no HTTP API"],
    ["gemini", {}, "A model is required"],
    ["openai-chat", { compact: true }, "no native compaction"],
    ["anthropic", { baseUrl: "localhost:80" }, "Invalid baseUrl"],
  ])("%s with %j is refused", (dialect, options, words) => {
    expect(() => httpRoute(dialect, { baseUrl, ...options })).toThrow(words);
  });
});
