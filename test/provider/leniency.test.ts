import { expect, test } from "vitest";
import { createProvider, violations } from "./index.ts";

const hi = { role: "user", content: "hi" };
const ok = { role: "assistant", content: "ok" };
const note = { role: "system", content: "note" };
const effort = { role: "system", content: [], output_config: { effort: "low" } };
const searching = { role: "assistant", content: [{ type: "server_tool_use", id: "s", name: "web_search", input: {} }] };

const claude = (version, ...messages) => ["anthropic", { model: `claude-opus-${version}`, messages }];
const chat = (model, messages, more) => ["openai-chat", { model, messages, ...more }];
const responses = (model, input, more) => ["openai-responses", { model, input, ...more }];
const gemini = (...contents) => ["gemini", { contents }];

const chatStep = (id) => [
  hi,
  { role: "assistant", tool_calls: [{ id, type: "function", function: { name: "t", arguments: "{}" } }] },
  { role: "tool", tool_call_id: id, content: "r" },
];
const audio = { role: "user", content: [{ type: "input_audio", input_audio: { data: "AAAA", format: "wav" } }] };
const reasoning = { type: "reasoning", summary: [], encrypted_content: "e" };
const call = { type: "function_call", call_id: "a", name: "t", arguments: "{}" };
const output = { type: "function_call_output", call_id: "a", output: "" };
const trigger = { type: "compaction_trigger" };
const file = (type) => ({ role: "user", content: [{ type: "input_file", file_data: `data:${type};base64,AAAA` }] });
const parts = (role, ...all) => ({ role, parts: all });
const start = parts("user", { text: "hi" });
const asked = parts("model", { functionCall: { id: "a", name: "t" } });
const answered = (fields) => parts("user", { functionResponse: { name: "t", response: {}, ...fields } });
const inline = (data) => parts("user", { inline_data: { mime_type: "image/png", data } });

test.each([
  ["roles need not alternate", claude("5", ok, hi, hi), "unknown role", claude("5", { ...hi, role: "tool" })],
  ["older Claudes take prefill", claude("4-5", hi, ok), "is prefill", claude("4-6", hi, ok)],
  ["prefill ends in a word", claude("4-20250514", hi, ok), "white space", claude("4-5", hi, { ...ok, content: "a " })],
  ["a paused answer can be last", claude("5", hi, searching), "is prefill", claude("5", hi, ok)],
  ["newer Claudes take system messages", claude("4-8", hi, note), "no system message", claude("4-7", hi, note)],
  ["a system message precedes an answer", claude("5", hi, note, ok, hi), "stands between", claude("5", hi, note, hi)],
  ["an effort can stand anywhere", claude("5", effort, hi), "empty content", claude("5", { ...note, content: [] }, hi)],
  ["OpenAI ignores unknown fields", chat("gpt-5", [{ ...hi, x: 1 }]), "unknown field", chat("kimi", [{ ...hi, x: 1 }])],
  [
    "an answer can be empty text",
    chat("m", [hi, { ...ok, content: "" }]),
    "blank",
    chat("m", [{ ...hi, content: "" }]),
  ],
  [
    "only OpenAI limits a call's id",
    chat("a/b", chatStep("x".repeat(41))),
    "illegal id",
    chat("gpt-5", chatStep("x".repeat(41))),
  ],
  [
    "others take empty lists",
    chat("a/b", [{ ...hi, tool_calls: [] }], { tools: [] }),
    "empty array",
    chat("gpt-5", [hi], { tools: [] }),
  ],
  [
    "others take a tool with no type, or with their own",
    chat("a/b", [hi], { tools: [{ function: { name: "t" } }, { type: "router:search" }] }),
    "illegal tool name",
    chat("gpt-5", [hi], { tools: [{ function: { name: "t" } }] }),
  ],
  ["audio needs an audio model", chat("gpt-audio", [audio]), "no audio", chat("gpt-5", [audio])],
  ["o1-mini has no system role", chat("o1", [note, hi]), "no system message", chat("o1-mini", [note, hi])],
  [
    "only OpenAI reads an id's prefix",
    responses("deepseek-v4", [{ ...reasoning, id: "7f" }, ok]),
    "illegal id",
    responses("gpt-5", [{ ...reasoning, id: "7f" }, ok]),
  ],
  [
    "reasoning needs its follower only if it has an id",
    responses("gpt-5", [reasoning, hi]),
    "following item",
    responses("gpt-5", [{ ...reasoning, id: "rs_1" }, ok]),
  ],
  [
    "a call may be held by the server",
    responses("gpt-5", [output], { conversation: "c" }),
    "without a call",
    responses("gpt-5", [output]),
  ],
  [
    "DeepSeek takes no message before an output",
    responses("gpt-5", [call, ok, output]),
    "no result",
    responses("deepseek-v4", [call, ok, output]),
  ],
  [
    "a file is no sound",
    responses("gpt-5", [file("text/csv")]),
    "media type",
    responses("gpt-5", [file("audio/mpeg")]),
  ],
  [
    "settings and other agents' words are input, and a trigger is last",
    responses("gpt-5", [{ type: "additional_tools", tools: [] }, { type: "agent_message", content: [] }, trigger]),
    "must be last",
    responses("gpt-5", [trigger, hi]),
  ],
  ["Gemini reads snake case and URL-safe base64", gemini(inline("A-_A")), "base64", gemini(inline("A!AA"))],
  [
    "a result may leave out its call's id",
    gemini(start, asked, answered()),
    "no result",
    gemini(start, asked, answered({ id: "b" })),
  ],
  [
    "an answer may come back as one turn for each chunk, as Google's own client sends it",
    gemini(start, parts("model", { text: "a" }), asked, answered()),
    "directly after",
    gemini(parts("model", { text: "a" }), asked, answered()),
  ],
  ["an answer may have no parts", gemini(start, { role: "model" }, start), "empty content", gemini({ role: "user" })],
  [
    "a video's options may be a part",
    gemini(parts("user", { videoMetadata: { fps: 1 } })),
    "one kind",
    gemini(parts("user", {})),
  ],
])("%s", (_, accepted, problem, refused) => {
  expect(violations(...accepted)).toEqual([]);
  expect(violations(...refused).join()).toContain(problem);
});

test.each([
  ["anthropic", { model: "claude-opus-4-6", messages: [hi], output_config: { effort: "xhigh" } }, "effort"],
  ["openai-responses", { input: [hi], temperature: -1 }, "temperature"],
])("a value out of range is refused in %s", async (dialect, body, problem) => {
  await expect(createProvider().send(dialect, body)).rejects.toThrow(problem);
});

test("a stored response can be continued, and no other", async () => {
  const provider = createProvider();
  const next = async (store) => {
    const { id } = await provider.send("openai-responses", { input: [hi], store });
    return provider.send("openai-responses", { input: [hi], previous_response_id: id });
  };
  expect(await next(true)).toMatchObject({ status: "completed" });
  await expect(next(false)).rejects.toThrow("not found");
});

test("a compaction trigger is answered with one compaction item", async () => {
  const { output } = await createProvider().send("openai-responses", { input: [hi, trigger] });
  expect(output).toMatchObject([{ type: "compaction" }]);
});
