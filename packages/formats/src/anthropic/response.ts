import type { JsonObject, NewPart, StopReason } from "@runledger/events";
import type { ParsedResponse } from "../parsed.ts";
import { eachAt, keep, malformed, objectAt, optionalStringAt } from "../parsing/fields.ts";
import { parseModelBlock } from "./parse.ts";
import { parseUsage } from "./usage.ts";

const STOP_REASONS = new Map<unknown, StopReason>([
  ["end_turn", "end"],
  ["stop_sequence", "end"],
  ["tool_use", "calls"],
  ["max_tokens", "length"],
  ["server_timeout", "length"],
  ["model_context_window_exceeded", "overflow"],
  ["refusal", "refusal"],
  ["schema_enforcement_failed", "error"],
]);

/** Block types that are dropped when they come from a model that declined and was replaced by a fallback model. */
const DECLINED = new Set<unknown>(["thinking", "redacted_thinking", "connector_text", "tool_use"]);

/** Blocks that the provider withdrew are dropped altogether: as native fields they would escape redaction. */
export function parseResponse(response: JsonObject): ParsedResponse {
  const { type: _type, role: _role, incomplete_content: _withdrawn, content, model, ...rest } = response;
  if (!Array.isArray(content)) throw malformed("response.content", "an array of blocks is required");
  const blocks = eachAt(content, "response.content", (block, path) => ({ block, path }));
  const handover = blocks.findLastIndex(({ block }) => block.type === "fallback");
  const standing = blocks.filter(({ block }, at) => at > handover || !DECLINED.has(block.type));
  return {
    content: standing.map(({ block, path }) => parseBlock(block, path)),
    ...(rest.usage ? { usage: parseUsage(objectAt(rest.usage, "response.usage"), "response.usage") } : {}),
    stopReason: STOP_REASONS.get(rest.stop_reason) ?? "other",
    model: optionalStringAt(model, "response.model"),
    ...keep("anthropic", rest),
  };
}

/** Where a stream cut a call's input short, the input is the text that had come. */
function parseBlock(block: JsonObject, path: string): NewPart {
  const part = parseModelBlock(block, path);
  return part.type === "call" && typeof block.input === "string" ? { ...part, arguments: block.input } : part;
}
