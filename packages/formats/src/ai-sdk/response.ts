import {
  callsOf,
  isJsonObject,
  type Json,
  type JsonObject,
  type NewPart,
  type StopReason,
  type Usage,
} from "@runledger/events";
import { hourWrites } from "../anthropic/usage.ts";
import { fieldsUnder, objectOf, objectsOf, parseJson, pick } from "../json.ts";
import type { ParsedResponse } from "../parsed.ts";
import { countAt, eachAt, instanceAt, keep, malformed, objectAt, optionalStringAt } from "../parsing/fields.ts";
import { parseModelPart } from "./parse.ts";

const STOP_REASONS = new Map<unknown, StopReason>([
  ["stop", "end"],
  ["tool-calls", "calls"],
  ["length", "length"],
  ["content-filter", "refusal"],
  ["error", "error"],
  ["interrupted", "error"],
]);

/** The SDK has no word of its own for these reasons of Anthropic's. */
const RAW_REASONS = new Map<unknown, StopReason>([
  ["model_context_window_exceeded", "overflow"],
  ["schema_enforcement_failed", "error"],
]);

/** A language model's own result, or a step of `generateText`. Results of the application's tools are no part of it. */
export function parseResponse(result: JsonObject): ParsedResponse {
  if (!Array.isArray(result.content)) throw malformed("response.content", "an array of parts is required");
  const content = eachAt(result.content, "response.content", parseOutputPart).flat();
  const { unified = result.finishReason, raw = result.rawFinishReason } = fieldsUnder(result, "finishReason");
  const reason = RAW_REASONS.get(raw) ?? STOP_REASONS.get(unified) ?? "other";
  const { id, modelId } = fieldsUnder(result, "response");
  return {
    content,
    ...(result.usage ? { usage: parseUsage(objectAt(result.usage, "response.usage"), result) } : {}),
    stopReason: reason === "end" && callsOf(content).length > 0 ? "calls" : reason,
    model: optionalStringAt(modelId, "response.response.modelId"),
    ...keep("ai-sdk", { id, rawFinishReason: raw, providerMetadata: asJson(result.providerMetadata) }),
  };
}

/** Parses a part as the message part that the SDK would send back for it. */
function parseOutputPart(part: JsonObject, path: string): NewPart[] {
  const { providerMetadata, ...fields } = part;
  const parsed = (block: JsonObject): NewPart =>
    parseModelPart({ ...block, ...(providerMetadata ? { providerOptions: asJson(providerMetadata) } : {}) }, path);
  const named = pick(part, ["type", "toolCallId", "toolName"]);
  switch (part.type) {
    case "file":
    case "reasoning-file": {
      if (part.file === undefined) return [parsed(fields)];
      const { base64, mediaType } = instanceAt(part.file, `${path}.file`);
      return [parsed({ type: part.type, data: base64, mediaType })];
    }
    case "tool-call": {
      // A model gives its arguments as text. A step gives them parsed, unless they could not be.
      const written = typeof part.input === "string" ? part.input : undefined;
      const input = written === undefined ? asJson(part.input) : (parseJson(written) ?? {});
      const call = parsed({ ...named, input, ...(part.providerExecuted === true && { providerExecuted: true }) });
      return [call.type === "call" && written !== undefined ? { ...call, arguments: written } : call];
    }
    case "tool-result":
    case "tool-error": {
      if (part.preliminary || !("result" in part || part.providerExecuted)) return [];
      const value = asJson(part.result ?? part.output ?? part.error) ?? null;
      const failed = part.isError || part.type === "tool-error";
      const type = failed ? "error-json" : typeof value === "string" ? "text" : "json";
      return [parsed({ ...named, type: "tool-result", output: { type, value } })];
    }
    case "tool-approval-request": {
      const { toolCallId } = part.toolCall === undefined ? part : fieldsUnder(part, "toolCall");
      return [parsed({ ...pick(part, ["type", "approvalId", "signature"]), toolCallId })];
    }
    default:
      return [parsed(objectAt(asJson(fields), path))];
  }
}

/** The SDK's values may hold dates, errors and `undefined`. */
function asJson(value: unknown): Json | undefined {
  const text = JSON.stringify(value, (_, each: unknown) => (each instanceof Error ? each.message : each));
  return text === undefined ? undefined : parseJson(text);
}

/** In both shapes the input includes what was cached. A provider that reports none leaves it undefined. */
function parseUsage(usage: JsonObject, result: JsonObject): Usage | undefined {
  const { inputTokens: input, outputTokens: output } = usage;
  const { cacheReadTokens, cacheWriteTokens } = fieldsUnder(usage, "inputTokenDetails");
  const { total, cacheRead, cacheWrite } = isJsonObject(input)
    ? input
    : { total: input, cacheRead: cacheReadTokens, cacheWrite: cacheWriteTokens };
  if (total === undefined || total === null) return undefined;
  const written = countAt(cacheWrite, "response.usage.inputTokens.cacheWrite");
  return {
    inputTokens: countAt(total, "response.usage.inputTokens"),
    outputTokens: countAt(isJsonObject(output) ? output.total : output, "response.usage.outputTokens"),
    cacheReadTokens: countAt(cacheRead, "response.usage.inputTokens.cacheRead"),
    cacheWriteTokens: written,
    ...hourWrites(providerUsage(usage, fieldsUnder(result, "providerMetadata")), written, "response.usage.raw"),
  };
}

/** The provider's own usage, in Anthropic's form. The SDK has no field for how long a write is kept. */
function providerUsage(usage: JsonObject, metadata: JsonObject): JsonObject {
  const own = [usage.raw, ...Object.values(metadata).map((each) => objectOf(each).usage)].map(objectOf);
  const onBedrock = own.flatMap(({ cacheDetails }) => objectsOf(cacheDetails)).find(({ ttl }) => ttl === "1h");
  if (onBedrock) return { cache_creation: { ephemeral_1h_input_tokens: onBedrock.inputTokens ?? 0 } };
  return own.find((each) => each.cache_creation) ?? {};
}
