import { callsOf, type JsonObject, partsOf, type StopReason, type Usage } from "@runledger/events";
import type { ParsedResponse } from "../parsed.ts";
import { countAt, eachAt, keep, malformed, objectAt, optionalStringAt } from "../parsing/fields.ts";
import { parseAssistant } from "./parse.ts";

const STOP_REASONS = new Map<unknown, StopReason>([
  ["stop", "end"],
  ["tool_calls", "calls"],
  ["function_call", "calls"],
  ["length", "length"],
  ["model_context_window_exceeded", "overflow"],
  ["content_filter", "refusal"],
  ["error", "error"],
]);

/** The first choice is the answer. The message's own fields are kept beside the rest of the `response`. */
export function parseResponse(response: JsonObject): ParsedResponse {
  const { choices, model, ...envelope } = response;
  const [first, ...others] = eachAt(choices, "response.choices", (choice) => choice);
  if (!first) throw malformed("response.choices", "at least one choice is required");
  const { message: raw, ...choice } = first;
  const path = "response.choices[0].message";
  const message = objectAt(raw, path);
  const { content, native } = parseAssistant(message, path);
  let stopReason = STOP_REASONS.get(choice.finish_reason) ?? "other";
  // A forced call and a refusal both finish with `stop`.
  if (stopReason === "end" && callsOf(content).length > 0) stopReason = "calls";
  if (stopReason === "end" && message.refusal) stopReason = "refusal";
  return {
    content: partsOf(content),
    ...(envelope.usage ? { usage: parseUsage(objectAt(envelope.usage, "response.usage"), "response.usage") } : {}),
    stopReason,
    model: optionalStringAt(model, "response.model"),
    ...keep("openai-chat", { ...native?.fields, response: { ...envelope, choices: [choice, ...others] } }),
  };
}

function parseUsage(usage: JsonObject, path: string): Usage {
  const at = `${path}.prompt_tokens_details`;
  const details = objectAt(usage.prompt_tokens_details ?? {}, at);
  return {
    // `prompt_tokens` includes what was cached.
    inputTokens: countAt(usage.prompt_tokens, `${path}.prompt_tokens`),
    outputTokens: countAt(usage.completion_tokens, `${path}.completion_tokens`),
    cacheReadTokens: countAt(details.cached_tokens, `${at}.cached_tokens`),
    cacheWriteTokens: countAt(details.cache_write_tokens, `${at}.cache_write_tokens`),
  };
}
