import { callsOf, type JsonObject, type StopReason, type Usage } from "@runledger/events";
import { fieldsUnder } from "../json.ts";
import type { ParsedResponse } from "../parsed.ts";
import { countAt, eachAt, keep, malformed, objectAt, optionalStringAt } from "../parsing/fields.ts";
import { camelKeys } from "./keys.ts";
import { parseModelPart, partsAt } from "./parse.ts";

const STOP_REASONS: readonly (readonly [RegExp, StopReason])[] = [
  [/^STOP$/, "end"],
  [/^(MAX_TOKENS|CONTINUATION)$/, "length"],
  [/SAFETY|RECITATION|BLOCKLIST|PROHIBITED_CONTENT|SPII/, "refusal"],
  [/MALFORMED|TOOL_CALL/, "error"],
];

/** The first candidate is the answer. A prompt that was blocked has none. */
export function parseResponse(response: JsonObject): ParsedResponse {
  // The official client adds the HTTP headers, and its own copy of the history.
  const {
    candidates,
    modelVersion,
    sdkHttpResponse: _,
    automaticFunctionCallingHistory: _history,
    ...envelope
  } = camelKeys({ ...response });
  const [first, ...others] = eachAt(candidates, "response.candidates", camelKeys);
  if (!first && !fieldsUnder(envelope, "promptFeedback").blockReason) {
    throw malformed("response.candidates", "at least one candidate is required");
  }
  const { content: said = {}, ...candidate } = first ?? {};
  const path = "response.candidates[0].content";
  const content = partsAt(objectAt(said, path), path, parseModelPart);
  const reason = first
    ? STOP_REASONS.find(([pattern]) => pattern.test(String(candidate.finishReason)))?.[1]
    : "refusal";
  return {
    content,
    ...(envelope.usageMetadata ? { usage: parseUsage(envelope.usageMetadata, "response.usageMetadata") } : {}),
    stopReason: reason === "end" && callsOf(content).length > 0 ? "calls" : (reason ?? "other"),
    model: optionalStringAt(modelVersion, "response.modelVersion"),
    ...keep("gemini", { ...envelope, ...(first && { candidates: [candidate, ...others] }) }),
  };
}

function parseUsage(value: unknown, path: string): Usage {
  const usage = objectAt(value, path);
  const read = (key: string): number => countAt(usage[key], `${path}.${key}`);
  return {
    // `promptTokenCount` includes what was cached.
    inputTokens: read("promptTokenCount"),
    outputTokens: read("candidatesTokenCount") + read("thoughtsTokenCount"),
    cacheReadTokens: read("cachedContentTokenCount"),
  };
}
