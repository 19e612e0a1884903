import { parseRequest } from "@runledger/formats";
import { expect, test } from "vitest";
import { promptOf, rendered, text } from "./support.ts";

function again(from, body, to = from) {
  const request = parseRequest(from, body);
  return rendered(to, promptOf(request), { params: request.params });
}

const schema = { type: "object", properties: { path: { type: "string" } } };
const cache_control = { type: "ephemeral" };
const png = { type: "image", source: { type: "base64", media_type: "image/png", data: "AAEC" } };

const ANTHROPIC = {
  model: "claude-opus-4-5",
  max_tokens: 100,
  system: [{ ...text("Be brief."), cache_control }],
  tools: [
    { name: "read", description: "Reads", input_schema: schema, strict: true },
    { type: "web_search_20250305", name: "web_search", max_uses: 2 },
  ],
  messages: [
    {
      role: "user",
      content: [
        text("Look"),
        png,
        { type: "image", source: { type: "url", url: "https://example.com/a.png" } },
        { type: "image", source: { type: "file", file_id: "f1" } },
        { type: "document", title: "T", source: { type: "base64", media_type: "application/pdf", data: "AAED" } },
        { type: "document", source: { type: "url", url: "https://example.com/a.pdf" } },
        { type: "document", source: { type: "text", media_type: "text/plain", data: "plain" } },
        { type: "hologram", depth: [1, 2] },
      ],
    },
    {
      role: "assistant",
      content: [
        { type: "thinking", thinking: "a\0b", signature: "sig" },
        { type: "redacted_thinking", data: "secret" },
        { type: "server_tool_use", id: "s1", name: "web_search", input: { query: "tides" } },
        {
          type: "web_search_tool_result",
          tool_use_id: "s1",
          content: [{ title: "Tides", encrypted_content: "secret" }],
        },
        { ...text("Found"), citations: [{ type: "web_search_result_location", encrypted_index: "secret" }] },
        { type: "tool_use", id: "t1", name: "read", input: { path: "a" }, caller: { type: "direct" } },
        { type: "tool_use", id: "t2", name: "read", input: {} },
      ],
    },
    {
      role: "user",
      content: [
        { type: "tool_result", tool_use_id: "t1", content: [text("one"), png], is_error: false },
        { type: "tool_result", tool_use_id: "t2", content: "two", is_error: true, cache_control },
        text("Go on"),
      ],
    },
  ],
};

const CHAT = {
  model: "local",
  tools: [
    { type: "function", function: { name: "read", parameters: schema, strict: true } },
    { type: "custom", custom: { name: "patch" } },
  ],
  messages: [
    { role: "system", content: "Be brief." },
    { role: "developer", content: [text("One."), text("Two.")], name: "ops" },
    {
      role: "user",
      name: "caller",
      content: [
        text("Look"),
        { type: "image_url", image_url: { url: "data:image/png;base64,AAEC", detail: "low" } },
        { type: "image_url", image_url: { url: "https://example.com/a.png" } },
        { type: "input_audio", input_audio: { data: "AAED", format: "mp3" } },
        { type: "file", file: { filename: "a.pdf", file_data: "data:application/pdf;base64,AAEE" } },
        { type: "file", file: { file_id: "f1" } },
      ],
    },
    {
      role: "assistant",
      content: null,
      reasoning_content: "hm",
      tool_calls: [
        {
          id: "t1",
          type: "function",
          function: { name: "read", arguments: '{ "n": 12345678901234567890, "e": "\\ud83d\\ude00" }' },
          extra_content: { google: { thought_signature: "secret" } },
        },
        { id: "t2", type: "custom", custom: { name: "patch", input: "*** Begin" } },
      ],
    },
    { role: "tool", tool_call_id: "t1", content: "one" },
    { role: "tool", tool_call_id: "t2", content: [text("two"), text("three")] },
    { role: "developer", content: "Stop soon." },
    { role: "assistant", content: [{ type: "refusal", refusal: "No." }] },
    { role: "user", content: "Why?" },
  ],
};

test.each([
  ["anthropic", ANTHROPIC],
  ["openai-chat", CHAT],
])("a request in %s comes back as it was", (dialect, body) => {
  expect(again(dialect, body)).toEqual(body);
});

test.each([
  ["anthropic", "openai-chat", ANTHROPIC, ["Be brief.", "plain", "tides", "Found", "Go on"]],
  ["openai-chat", "anthropic", CHAT, ["Two.", "*** Begin", "three", "Stop soon.", "No."]],
])("a request in %s continues in %s with its words and without its opaque state", (from, to, body, words) => {
  const sent = JSON.stringify(again(from, body, to));
  for (const word of words) expect(sent).toContain(word);
  expect(sent).not.toMatch(/secret|signature|cache_control|reasoning_content/);
});

test("a harness's own fields are kept but never sent", () => {
  const used = { id: "t1", type: "function", function: { name: "ls", arguments: "{}" } };
  const messages = [
    { role: "system", content: "s", agent: "main" },
    { role: "user", content: [{ ...text("u"), cache_control }], agent: "main" },
    { role: "assistant", content: "a", thought: "a", tool_calls: [{ ...used, index: 1 }] },
    { role: "tool", content: "r", tool_call_ids: ["t1"], cache_control },
  ];
  const parsed = parseRequest("openai-chat", { messages });
  expect(parsed.system[0].native.fields).toEqual({ message: { agent: "main" } });
  expect(parsed.messages[2]).toMatchObject({
    callId: "t1",
    native: { fields: { tool_call_ids: ["t1"], cache_control } },
  });
  expect(again("openai-chat", { messages }).messages).toEqual([
    { role: "system", content: "s" },
    { role: "user", content: "u" },
    { role: "assistant", content: "a", tool_calls: [used] },
    { role: "tool", content: "r", tool_call_id: "t1" },
  ]);
});

test.each([
  ["anthropic", { ...png, source: { ...png.source, data: "A!" } }],
  ["openai-chat", { type: "image_url", image_url: { url: "data:image/png;base64,A!" } }],
])("bad base64 in %s is stored as it came and described when sent", (dialect, block) => {
  const body = { messages: [{ role: "user", content: [block] }] };
  expect(parseRequest(dialect, body).messages[0].content).toMatchObject([{ type: "opaque", data: block }]);
  expect(JSON.stringify(again(dialect, body))).toContain("image/png that could not be decoded");
});
