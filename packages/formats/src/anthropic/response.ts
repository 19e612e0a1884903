import type { JsonObject, NewPart, StopReason, Usage } from "@runledger/events";
import type { ParsedResponse } from "../parsed.ts";
import { countAt, eachAt, keep, malformed, objectAt, optionalStringAt } from "../parsing/fields.ts";
import { parseModelBlock } from "./parse.ts";

const STOP_REASONS = new Map<unknown, StopReason>([
  ["end_turn", "end"],
  ["stop_sequence", "end"],
  ["tool_use", "calls"],
  ["max_tokens", "length"],
  ["model_context_window_exceeded", "overflow"],
  ["refusal", "refusal"],
]);

export function parseResponse(response: JsonObject): ParsedResponse {
  const { type: _type, role: _role, content, model, ...rest } = response;
  if (!Array.isArray(content)) throw malformed("response.content", "an array of blocks is required");
  return {
    content: eachAt(content, "response.content", parseBlock),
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

export function parseUsage(total: JsonObject, path: string, kind = "message"): Usage {
  // The totals add up every pass of a provider-run loop. Only the last pass gives the size of the prompt.
  const passes = eachAt(total.iterations, `${path}.iterations`, (usage, at) => ({ usage, at }));
  const { usage, at } = passes.findLast((pass) => pass.usage.type === kind) ?? { usage: total, at: path };
  const read = (key: string): number => countAt(usage[key], `${at}.${key}`);
  const cacheReadTokens = read("cache_read_input_tokens");
  const cacheWriteTokens = read("cache_creation_input_tokens");
  // `input_tokens` leaves out what was cached.
  const inputTokens = read("input_tokens") + cacheReadTokens + cacheWriteTokens;
  return { inputTokens, outputTokens: read("output_tokens"), cacheReadTokens, cacheWriteTokens };
}
