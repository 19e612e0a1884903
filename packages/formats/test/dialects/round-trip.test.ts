import { DIALECTS } from "@runledger/events";
import { parseRequest, render } from "@runledger/formats";
import { expect, test } from "vitest";
import { promptOf, rendered, targetOf, text, unmarked } from "./support.ts";

function again(from, body, to = from) {
  const request = parseRequest(from, body);
  return rendered(to, promptOf(request), { ...unmarked(to), params: from === to ? request.params : {} });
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

const input = (value) => ({ type: "input_text", text: value });
const RESPONSES = {
  model: "gpt-5",
  store: false,
  instructions: "Be brief.",
  tools: [{ type: "function", name: "read", parameters: schema, strict: true }, { type: "web_search" }],
  input: [
    { type: "message", role: "developer", content: [input("One."), input("Two.")] },
    {
      type: "message",
      role: "user",
      content: [
        input("Look"),
        { type: "input_image", image_url: "data:image/png;base64,AAEC", detail: "low" },
        { type: "input_image", file_id: "f1", detail: "auto" },
        { type: "input_file", filename: "a.pdf", file_data: "data:application/pdf;base64,AAEE" },
        { type: "input_file", filename: "a.csv", file_data: "data:text/csv;base64,AAEF" },
        { type: "input_file", file_url: "https://example.com/a.pdf" },
        { type: "input_file", file_url: "https://example.com/report" },
        { type: "input_hologram", depth: 1 },
      ],
    },
    { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "secret" },
    { type: "web_search_call", id: "ws_1", status: "completed", action: { query: "tides" } },
    {
      type: "message",
      role: "assistant",
      id: "msg_1",
      status: "completed",
      phase: "commentary",
      content: [{ type: "output_text", text: "Found", annotations: [{ type: "url_citation" }] }],
    },
    { type: "function_call", id: "fc_1", call_id: "t1", name: "read", arguments: '{ "n": 1 }', status: "completed" },
    { type: "custom_tool_call", id: "ctc_1", call_id: "t2", name: "patch", input: "*** Begin" },
    {
      type: "function_call_output",
      call_id: "t1",
      output: [input("one"), { type: "input_image", image_url: "data:image/png;base64,AAEC", detail: "auto" }],
    },
    { type: "custom_tool_call_output", call_id: "t2", output: "two" },
    { type: "mcp_approval_request", id: "mcpr_1", name: "send", arguments: "{}", server_label: "mail" },
    { type: "mcp_approval_response", approval_request_id: "mcpr_1", approve: true },
    { type: "local_shell_call", id: "lsh_1", call_id: "t3", action: { command: ["ls"] } },
    { type: "local_shell_call_output", call_id: "t3", output: "listed" },
    { type: "hologram", id: "h_1" },
    { type: "message", role: "user", content: "Go on" },
  ],
};

const inline = { inlineData: { mimeType: "image/png", data: "AAEC" } };
const GEMINI = {
  generationConfig: { maxOutputTokens: 100 },
  systemInstruction: { parts: [{ text: "Be brief." }] },
  tools: [
    {
      functionDeclarations: [
        { name: "fs.read", parameters: { type: "OBJECT" } },
        { name: "list", parametersJsonSchema: schema },
      ],
    },
    { codeExecution: {} },
  ],
  contents: [
    {
      role: "user",
      parts: [
        { text: "Look" },
        { ...inline, mediaResolution: { level: "MEDIA_RESOLUTION_LOW" } },
        { fileData: { mimeType: "application/pdf", fileUri: "https://example.com/a.pdf" } },
        { fileData: { mimeType: "video/mp4", fileUri: "gs://bucket/a.mp4" } },
      ],
    },
    {
      role: "model",
      parts: [
        { text: "hm", thought: true },
        { executableCode: { language: "PYTHON", code: "tides()" }, thoughtSignature: "secret" },
        { codeExecutionResult: { outcome: "OUTCOME_OK", output: "high" } },
        { functionCall: { name: "fs.read", args: { file_path: "a" } }, thoughtSignature: "secret" },
        { functionCall: { id: "t2", name: "list", args: {} } },
      ],
    },
    {
      role: "user",
      parts: [
        { functionResponse: { name: "fs.read", response: { line_count: 3 }, parts: [inline] } },
        { functionResponse: { id: "t2", name: "list", response: { error: "denied" } } },
      ],
    },
    {
      role: "model",
      parts: [{ text: "Found" }, { ...inline, thoughtSignature: "secret" }, { text: "", thoughtSignature: "secret" }],
    },
    { role: "user", parts: [{ text: "Go on" }] },
  ],
};

const providerOptions = { anthropic: { signature: "secret" } };
const named = (toolCallId) => ({ toolCallId, toolName: "read" });
const AI_SDK = {
  maxOutputTokens: 100,
  system: [{ role: "system", content: "Be brief.", providerOptions: { anthropic: { cacheControl: cache_control } } }],
  tools: [
    { type: "function", name: "read", description: "Reads", inputSchema: schema },
    { type: "provider", name: "search", id: "a.search", args: {} },
  ],
  messages: [
    {
      role: "user",
      content: [
        text("Look"),
        { type: "image", image: "AAEC", mediaType: "image/png" },
        { type: "image", image: "https://example.com/a.png" },
        { type: "file", data: "AAED", mediaType: "application/pdf", filename: "a.pdf" },
      ],
    },
    {
      role: "assistant",
      content: [
        { type: "reasoning", text: "", providerOptions },
        { type: "tool-call", ...named("s1"), input: { query: "tides" }, providerExecuted: true },
        { type: "tool-result", ...named("s1"), output: { type: "json", value: [] } },
        text("Found"),
        ...["t1", "t2", "t3"].map((id) => ({ type: "tool-call", ...named(id), input: {}, providerOptions })),
        { type: "tool-approval-request", approvalId: "p1", toolCallId: "t3" },
      ],
    },
    {
      role: "tool",
      content: [
        { type: "tool-result", ...named("t1"), output: { type: "error-json", value: { code: 1 } } },
        {
          type: "tool-result",
          ...named("t2"),
          output: {
            type: "content",
            value: [
              text("two"),
              { type: "image-data", data: "AAEC", mediaType: "image/png" },
              { type: "file-id", fileId: "f1" },
            ],
          },
        },
        { type: "tool-result", ...named("t3"), output: { type: "execution-denied", reason: "not now" } },
        { type: "tool-approval-response", approvalId: "p1", approved: false },
      ],
    },
    { role: "user", content: "Go on" },
  ],
};

const REQUESTS = [
  ["anthropic", ANTHROPIC, ["Be brief.", "plain", "tides", "Found", "Go on"]],
  ["openai-chat", CHAT, ["Two.", "*** Begin", "three", "Stop soon.", "No."]],
  ["openai-responses", RESPONSES, ["Be brief.", "Two.", "tides", "Found", "*** Begin", "listed", "Go on"]],
  ["gemini", GEMINI, ["Be brief.", "tides()", "high", "line_count", "denied", "gs://bucket/a.mp4", "Found"]],
  ["ai-sdk", AI_SDK, ["Be brief.", "tides", "Found", "two", "not now", "Go on"]],
];

test.each(REQUESTS)("a request in %s comes back as it was", (dialect, body) => {
  expect(again(dialect, body)).toEqual(body);
});

test("a Gemini part of a kind that is not known comes back", () => {
  const contents = [{ role: "user", parts: [{ hologram: { depth_map: [1] } }] }];
  expect(render("gemini", promptOf(parseRequest("gemini", { contents })), targetOf("gemini"))).toEqual({ contents });
});

test("Gemini's snake case is read, the user's own keys stay, and its schemas are translated", () => {
  const parameters = {
    type: "OBJECT",
    properties: { file_paths: { type: "ARRAY", min_items: "1", items: { type: "STRING", nullable: true } } },
  };
  const body = {
    system_instruction: { parts: { text: "s" } },
    generation_config: { max_output_tokens: 5 },
    tools: [{ function_declarations: [{ name: "read", parameters }] }],
    contents: [
      { parts: [{ text: null, inline_data: { mime_type: "image/png", data: "-_-_" } }] },
      {
        role: "model",
        parts: [{ function_call: { name: "read", args: { file_paths: [] } }, thought_signature: "sig" }],
      },
      { role: "function", parts: [{ function_response: { name: "read", response: { output: "r" } } }] },
    ],
  };
  const { contents, generationConfig } = again("gemini", body);
  expect(generationConfig).toEqual({ maxOutputTokens: 5 });
  expect(contents.flatMap(({ parts }) => parts)).toEqual([
    { inlineData: { mimeType: "image/png", data: "+/+/" } },
    { functionCall: { name: "read", args: { file_paths: [] } }, thoughtSignature: "sig" },
    { functionResponse: { name: "read", response: { output: "r" } } },
  ]);
  expect(again("gemini", body, "anthropic").tools[0].input_schema).toEqual({
    type: "object",
    properties: { file_paths: { type: "array", minItems: 1, items: { type: ["string", "null"] } } },
  });
});

test.each(REQUESTS.flatMap(([from, ...rest]) => DIALECTS.filter((to) => to !== from).map((to) => [from, to, ...rest])))(
  "a request in %s continues in %s with its words and without its opaque state",
  (from, to, body, words) => {
    const sent = JSON.stringify(again(from, body, to));
    for (const word of words) expect(sent).toContain(word);
    expect(sent).not.toMatch(/secret|"signature|cache_control|reasoning_content/);
  },
);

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
