// Prompts that version 2 of the renderer sends otherwise than version 1 did.

import { assistant, call, media, native, opaque, signed, system, text, user } from "./support.ts";

export const DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document";
export const SEARCH = { type: "server_tool_use", id: "srv_1", name: "web_search", input: { query: "tides" } };
export const ADDITION = { type: "tool_addition", tool: { type: "tool_reference", name: "run" } };
export const EFFORT = { output_config: { effort: "low" } };
export const THINKING = { type: "thinking", thinking: [text("Hm.")] };
export const REASONING = {
  type: "reasoning",
  id: "7f-2c",
  summary: [],
  content: [{ type: "reasoning_text", text: "Hm." }],
};
export const MARKER = { cache_control: { type: "ephemeral" } };

const hi = user("Hi.");
const by = (api, model) => ({ origin: { api, model } });
const numbered = call({ id: "functions.run:0" });
const sampled = (more) => ({ temperature: 0.2, ...more });
const responsesItem = (data) => opaque(data, { dialect: "openai-responses" });
const prefill = assistant(["It is "], { written: true });

export const paused = assistant(["Looking.", opaque(SEARCH, { tool: "call", text: "[searched]" })], {
  ...native("anthropic", { stop_reason: "pause_turn" }),
});

/** Each is a dialect, a model, a history, and other parameters. */
export const CASES = {
  ownId: ["openai-chat", "new-model", [hi, assistant([numbered], by("openai-chat", "new-model"))]],
  countedIds: ["openai-chat", "kimi-k2", [hi, assistant([numbered]), assistant([numbered])]],
  docx: ["openai-responses", "gpt-5.2", [user(media({ mediaType: DOCX, filename: "a.docx" }))]],
  mov: ["gemini", "gemini-3-pro", [user(media({ mediaType: "video/mov" }))]],
  chatEffort: ["openai-chat", "gpt-5.2", [hi], sampled({ reasoning_effort: "none" })],
  responsesEffort: ["openai-responses", "gpt-5.2", [hi], sampled({ reasoning: { effort: "none" } })],
  sdkEffort: ["ai-sdk", "gpt-5.2", [hi], sampled({ providerOptions: { openai: { reasoningEffort: "none" } } })],
  stop: ["openai-chat", "o3-mini", [hi], sampled({ stop: ["END"] })],
  systemTurns: [
    "anthropic",
    "claude-opus-4-8",
    [{ ...system(), ...native("anthropic", EFFORT) }, hi, system("Be brief.", opaque(ADDITION))],
  ],
  paused: ["anthropic", "claude-opus-5", [hi, paused]],
  unbound: ["anthropic", "minimax-m2", [hi, assistant([signed("Hm."), "Yes."], { prefixChanged: true }), hi]],
  reasoningId: [
    "openai-responses",
    "deepseek-v4",
    [hi, assistant([{ type: "reasoning", text: "Hm.", ...native("openai-responses", REASONING) }, call()])],
    { store: false },
  ],
  looseReasoning: [
    "openai-responses",
    "gpt-5.2",
    [
      hi,
      assistant([{ type: "reasoning", text: "", ...native("openai-responses", { ...REASONING, id: "rs_1" }) }, "Yes."]),
      hi,
    ],
  ],
  interleaved: ["openai-responses", "deepseek-v4", [hi, assistant([call(), "And.", call({ id: "c2" })])]],
  inputItems: [
    "openai-responses",
    "gpt-5.2",
    [
      system(responsesItem({ type: "additional_tools", tools: [] })),
      hi,
      user(responsesItem({ type: "compaction_trigger" })),
    ],
  ],
  claudePrefill: ["anthropic", "claude-sonnet-4-5", [hi, prefill]],
  chatPrefill: ["openai-chat", "gpt-5.2", [hi, prefill]],
  responsesPrefill: ["openai-responses", "gpt-5.2", [hi, prefill]],
  routerMarker: [
    "openai-chat",
    "anthropic/claude-opus-5",
    [user({ ...text("Hi."), ...native("openai-chat", MARKER) })],
  ],
  mistral: [
    "openai-chat",
    "magistral-medium",
    [hi, assistant([opaque(THINKING, { dialect: "openai-chat" }), "It is"], native("openai-chat", { prefix: true }))],
  ],
};
