import { callsOf, type JsonObject, type NewPart, partsOf, type StopReason } from "@runledger/events";
import { fieldsUnder, pick } from "../json.ts";
import type { ParsedResponse } from "../parsed.ts";
import { eachAt, keep, malformed, optionalStringAt } from "../parsing/fields.ts";
import { nativeFields } from "../repair/native.ts";
import { parseMessage, parseOther } from "./parse.ts";
import { parseUsage } from "./usage.ts";

const DIALECT = "openai-responses";

/** By the reason why a response is incomplete, or else by its status. */
const STOP_REASONS = new Map<unknown, StopReason>([
  ["completed", "end"],
  ["max_output_tokens", "length"],
  ["content_filter", "refusal"],
  ["cancelled", "aborted"],
  ["failed", "error"],
]);

/** The response fields that are kept. The rest repeat the request's own words, such as its instructions and every tool. */
const OWN_FIELDS = `id created_at completed_at status error incomplete_details service_tier usage tool_usage billing
  moderation content_filters conversation previous_response_id background store temperature top_p top_logprobs
  frequency_penalty presence_penalty max_output_tokens max_tool_calls parallel_tool_calls tool_choice reasoning text
  truncation prompt_cache_options prompt_cache_retention`.split(/\s+/);

export function parseResponse(response: JsonObject): ParsedResponse {
  if (!Array.isArray(response.output)) throw malformed("response.output", "an array of items is required");
  const content = eachAt(response.output, "response.output", parseItem).flat();
  return {
    content,
    ...(response.usage ? { usage: parseUsage(response.usage, "response.usage") } : {}),
    stopReason: stopReasonOf(response, content),
    model: optionalStringAt(response.model, "response.model"),
    ...keep(DIALECT, pick(response, OWN_FIELDS)),
  };
}

/** The provider writes the output of a tool that it ran, so here that is part of the answer. */
function parseItem(item: JsonObject, path: string): NewPart[] {
  return parseMessage(item, path).flatMap((message) =>
    message.role === "tool" ? parseOther(item, String(item.type)) : partsOf<NewPart>(message.content),
  );
}

function stopReasonOf(response: JsonObject, content: NewPart[]): StopReason {
  if (fieldsUnder(response, "error").code === "context_length_exceeded") return "overflow";
  const reason = STOP_REASONS.get(fieldsUnder(response, "incomplete_details").reason ?? response.status ?? "completed");
  if (reason !== "end") return reason ?? "other";
  if (callsOf(content).length > 0) return "calls";
  return content.some((part) => part.type === "text" && nativeFields(DIALECT, part).type === "refusal")
    ? "refusal"
    : "end";
}
