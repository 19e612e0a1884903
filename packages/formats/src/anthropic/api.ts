import { isJsonObject, type JsonObject } from "@runledger/events";
import { type Api, budgetUnder, type NativeCompaction } from "../api.ts";
import { fieldsUnder, objectOf, objectsOf } from "../json.ts";
import { CLAUDE_THINKING } from "../models/families.ts";
import { objectAt, optionalStringAt } from "../parsing/fields.ts";
import { without } from "../repair/body.ts";
import { cleanText, visibleText } from "../repair/text.ts";
import { TOOL_CHANGE } from "./system.ts";
import { parseUsage } from "./usage.ts";

const LEAST_BUDGET = 1024;
const COMPACTION_TOKENS = 8192;
const ON_DEMAND = "compact-2026-09-04";

/** Parameters that steer the agent's answer or edit its history. A compaction request must have none of them. */
const STEERING = [
  "stream",
  "tool_choice",
  "stop_sequences",
  "output_format",
  "output_config.format",
  "context_management",
  "thread",
];
const AGENT_ONLY = [
  "tools",
  "mcp_servers",
  "container",
  "compaction",
  "cache_control",
  "thinking",
  "output_config",
  "diagnostics",
  "resumption",
];

// Instructions replace the server's own prompt, so a focus alone would not ask for a summary.
const INSTRUCTIONS =
  "Summarise this conversation so that the work can go on from the summary alone. " +
  "Keep the user's requests, decisions, results, file paths and what remains to be done. Give most room to:";

const compaction: NativeCompaction = {
  request(rendered, focus) {
    const instructions = visibleText(focus) && `${INSTRUCTIONS} ${cleanText(focus ?? "")}`;
    const body = {
      max_tokens: COMPACTION_TOKENS,
      ...without(objectAt(rendered, "body"), STEERING),
      compaction: { type: "summarize", ...(instructions && { instructions }) },
    };
    return { body, headers: headers(body) };
  },
  parse(response) {
    if (!isJsonObject(response) || response.stop_reason !== "compaction") return undefined;
    const block = compactionIn(response);
    if (typeof block?.content !== "string" || !visibleText(block.content)) return undefined;
    const usage = isJsonObject(response.usage) ? parseUsage(response.usage, "response.usage", "compaction") : undefined;
    return { items: [block], summary: block.content, usage, model: optionalStringAt(response.model, "response.model") };
  },
};

function compactionIn(message: unknown): JsonObject | undefined {
  return objectsOf(objectOf(message).content).find(({ type }) => type === "compaction");
}

function headers(body: JsonObject): Record<string, string> {
  const messages = Array.isArray(body.messages) ? body.messages : [];
  const blocks = messages.map(compactionIn).filter((block) => block !== undefined);
  const system = objectsOf(messages.filter((message) => (message as JsonObject | null)?.role === "system"));
  const changes = system
    .flatMap(({ content }) => objectsOf(content))
    .filter(({ type }) => TOOL_CHANGE.test(String(type)));
  const { edits } = fieldsUnder(body, "context_management");
  const types = objectsOf(edits).map(({ type }) => String(type));
  const betas = [
    (body.compaction || blocks.some((block) => block.signature)) && ON_DEMAND,
    (types.includes("compact_20260112") || blocks.some((block) => !block.signature)) && "compact-2026-01-12",
    types.some((type) => type.startsWith("clear_")) && "context-management-2025-06-27",
    fieldsUnder(body, "thinking").block_binding && "thinking-binding-controls-2026-08-01",
    system.some((message) => message.output_config) && "mid-conversation-output-config-2026-07-01",
    system.some((message) => message.clear_at) && "mid-conversation-system-clear-at-2026-08-21",
    changes.length > 0 && "mid-conversation-tool-changes-2026-07-01",
    changes.some((change) => fieldsUnder(change, "tool").definition) && "inline-tools-2026-09-15",
  ].filter(Boolean);
  return betas.length > 0 ? { "anthropic-beta": betas.join(",") } : {};
}

export const anthropic: Api = {
  outputCap: (params) => params.max_tokens,
  withOutputCap(params, max_tokens) {
    const thinking = fieldsUnder(params, "thinking");
    if (typeof thinking.budget_tokens !== "number" || thinking.budget_tokens < max_tokens)
      return { ...params, max_tokens };
    if (max_tokens <= LEAST_BUDGET) return { ...without(params, ["thinking"]), max_tokens };
    return { ...params, max_tokens, thinking: { ...thinking, budget_tokens: budgetUnder(max_tokens, LEAST_BUDGET) } };
  },
  plainParams: (params, model) => ({
    ...without(params, [...STEERING, ...AGENT_ONLY]),
    ...(CLAUDE_THINKING.test(model) && { output_config: { effort: "low" } }),
  }),
  compaction,
  headers,
  route: ({ apiKey, compact }) => ({
    path: "/v1/messages",
    headers: {
      "anthropic-version": "2023-06-01",
      ...(apiKey && { "x-api-key": apiKey }),
      ...(compact && { "anthropic-beta": ON_DEMAND }),
    },
  }),
};
