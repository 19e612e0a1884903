import { assembleStream, classifyError, parseResponse } from "@runledger/formats";
import { expect, test } from "vitest";

function responseOf(dialect, events) {
  const stream = assembleStream(dialect);
  for (const event of events) stream.push(event);
  return stream.response();
}

const block = (index, content_block, ...deltas) => [
  { type: "content_block_start", index, content_block },
  ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
  { type: "content_block_stop", index },
];
const json = (partial_json) => ({ type: "input_json_delta", partial_json });
const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });

test("Anthropic's server tools, citations and cumulative usage are kept", () => {
  const search = { type: "server_tool_use", id: "s", name: "web_search", input: {} };
  const result = { type: "web_search_tool_result", tool_use_id: "s", content: [] };
  const citation = { type: "web_search_result_location", cited_text: "x" };
  const response = responseOf("anthropic", [
    {
      type: "message_start",
      message: { content: [], usage: { input_tokens: 5, cache_read_input_tokens: 7, output_tokens: 1 } },
    },
    { type: "ping" },
    ...block(0, search, json('{"query"'), json(':"x"}')),
    ...block(1, result),
    ...block(
      2,
      { type: "text", text: "", citations: null },
      { type: "citations_delta", citation },
      { type: "text_delta", text: "So." },
    ),
    {
      type: "message_delta",
      delta: { stop_reason: "end_turn" },
      usage: { input_tokens: 50, cache_read_input_tokens: null, output_tokens: 9 },
    },
  ]);
  expect(response.content).toEqual([
    { ...search, input: { query: "x" } },
    result,
    { type: "text", text: "So.", citations: [citation] },
  ]);
  expect(response.usage).toEqual({ input_tokens: 50, cache_read_input_tokens: 7, output_tokens: 9 });
});

test("arguments that a length stop cut stay as text", () => {
  const response = responseOf("anthropic", [
    ...block(0, { type: "tool_use", id: "t", name: "rm", input: {} }, json('{"path":"/tm')),
    { type: "message_delta", delta: { stop_reason: "max_tokens" } },
  ]);
  expect(parseResponse("anthropic", response)).toMatchObject({
    stopReason: "length",
    content: [{ arguments: '{"path":"/tm' }],
  });
});

test("a compaction block counts only once it is whole", () => {
  const events = block(
    0,
    { type: "compaction", content: null },
    { type: "compaction_delta", content: "So far", encrypted_content: "e" },
  );
  expect(responseOf("anthropic", events).content).toEqual([
    { type: "compaction", content: "So far", encrypted_content: "e" },
  ]);
  expect(responseOf("anthropic", events.slice(0, -1)).content).toEqual([{ type: "compaction", content: null }]);
});

test("Chat's reasoning and interleaved calls add up, though names and indexes repeat", () => {
  const call = (index, id, text) => chunk({ tool_calls: [{ index, id, function: { name: "f", arguments: text } }] });
  const detail = (fields) => chunk({ reasoning_details: [{ type: "reasoning.text", index: 0, ...fields }] });
  const { message } = responseOf("openai-chat", [
    { id: "", choices: [] },
    chunk({ reasoning_content: "Hm", content: null }),
    chunk({ reasoning_content: "m." }),
    detail({ text: "A" }),
    detail({ text: "B", signature: "s" }),
    call(0, "a", "{"),
    call(1, "b", "{}"),
    call(0, "", "}"),
    call(1, "c", "[]"),
    chunk({ reasoning_content: null }, "tool_calls"),
  ]).choices[0];
  expect(message).toMatchObject({ reasoning_content: "Hmm.", reasoning_details: [{ text: "AB", signature: "s" }] });
  expect(message.tool_calls.map(({ id, function: { name, arguments: text } }) => id + name + text)).toEqual([
    "af{}",
    "bf{}",
    "cf[]",
  ]);
});

test("a __proto__ key in a delta stays data", () => {
  const events = [1, 2].map((n) => chunk(JSON.parse(`{"__proto__":{"key${n}":true}}`)));
  expect(JSON.stringify(responseOf("openai-chat", events))).toContain('"__proto__":{"key1":true,"key2":true}');
});

test("Responses keeps the items that were done, whatever the last event holds", () => {
  const item = { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "done" };
  for (const output of [[], [{ ...item, encrypted_content: null }]]) {
    const response = responseOf("openai-responses", [
      { type: "response.output_item.done", output_index: 0, item },
      { type: "response.completed", response: { status: "completed", output } },
    ]);
    expect(response.output).toEqual([item]);
  }
});

test("Gemini's text is merged, but not with thoughts or past a signature", () => {
  const parts = [
    { text: "a", thought: true },
    { text: "b" },
    { text: "c", thoughtSignature: "1" },
    { text: "d" },
    { text: "e" },
    { text: "" },
  ];
  const response = responseOf(
    "gemini",
    parts.map((part) => ({ candidates: [{ content: { parts: [part] } }] })),
  );
  expect(response.candidates[0].content.parts).toEqual([
    parts[0],
    { text: "bc", thoughtSignature: "1" },
    { text: "de" },
  ]);
});

test("a prompt that Gemini blocks ends the stream as a refusal", () => {
  const stream = assembleStream("gemini");
  expect(stream.push({ promptFeedback: { blockReason: "SAFETY" } })).toBe("end");
  stream.finish();
  expect(parseResponse("gemini", stream.response()).stopReason).toBe("refusal");
});

test("the AI SDK's metadata, files and partial calls are kept", () => {
  const events = [
    { type: "response-metadata", modelId: "m", timestamp: new Date(0) },
    { type: "reasoning-start", id: "0", providerMetadata: { p: { itemId: "i" } } },
    { type: "reasoning-delta", id: "0", delta: "Hm", providerMetadata: { p: { signature: "s" } } },
    { type: "file", mediaType: "text/plain", data: Buffer.from("hi") },
    { type: "tool-input-start", id: "c", toolName: "f" },
    { type: "tool-input-delta", id: "c", delta: '{"a"' },
  ];
  const call = { type: "tool-call", toolCallId: "c", toolName: "f", input: '{"a":1}' };
  expect(parseResponse("ai-sdk", responseOf("ai-sdk", events))).toMatchObject({
    model: "m",
    content: [{}, {}, { arguments: '{"a"' }],
  });
  expect(responseOf("ai-sdk", [...events, { type: "tool-input-end", id: "c" }, call]).content).toEqual([
    { type: "reasoning", text: "Hm", providerMetadata: { p: { itemId: "i", signature: "s" } } },
    { type: "file", mediaType: "text/plain", data: "aGk=" },
    call,
  ]);
});

test.each([
  ["a Bedrock exception", (stream) => stream.push({ throttlingException: { message: "Wait." } }), "throttled"],
  ["a stream that stops early", (stream) => [stream.push({ type: "ping" }), stream.finish()], "unavailable"],
  ["a stream with no events", (stream) => stream.finish(), "empty"],
])("%s is classified", async (_, act, kind) => {
  const failure = await Promise.resolve(assembleStream("anthropic")).then(act).catch(classifyError);
  expect(failure.kind).toBe(kind);
});

test("an event that is no object is named by its place", () => {
  expect(() => responseOf("anthropic", [{ type: "ping" }, "data"])).toThrow(/stream\[1\]: an object is required/);
});
