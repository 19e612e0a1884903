import type { JsonObject, Part, StopReason } from "@runledger/events";
import { fieldsUnder, objectsOf, pick } from "../json.ts";
import { jsonTextAt } from "../parsing/fields.ts";
import {
  hasWords,
  namesOf,
  ownBlock,
  type Playback,
  type StoredAnswer,
  type StreamOutput,
} from "../parsing/recorded.ts";
import { nativeFields } from "../repair/native.ts";
import { DIALECT } from "./content.ts";

const FINISH_REASONS: Partial<Record<StopReason, string>> = {
  end: "stop",
  calls: "tool-calls",
  length: "length",
  overflow: "length",
  refusal: "content-filter",
  error: "error",
};

export const playback: Playback = { response, events, output };

/** A language model's own result. A file's data is base64 or a URL's text, without the tag that AI SDK 7 adds. */
function response(answer: StoredAnswer): JsonObject {
  const { inputTokens: total, outputTokens, cacheReadTokens: cacheRead, cacheWriteTokens: cacheWrite } = answer.usage;
  const unified = FINISH_REASONS[answer.stopReason] ?? "other";
  // A stream that ends for no reason at all counts as cut.
  const { rawFinishReason: raw = unified === "other" ? answer.stopReason : undefined } = answer.fields;
  return {
    content: answer.parts.flatMap((part, index) => blocksOf(part, index, answer)).map(withMetadata),
    finishReason: { unified, ...(raw !== undefined && { raw }) },
    usage: {
      inputTokens: { total, noCache: Math.max(0, total - cacheRead - cacheWrite), cacheRead, cacheWrite },
      outputTokens: { total: outputTokens },
    },
    ...pick(answer.fields, ["providerMetadata"]),
    response: { ...pick(answer.fields, ["id"]), modelId: answer.model },
    warnings: [],
  };
}

/** A part is stored as it goes back to the provider, where its metadata are its options. */
function withMetadata({ providerOptions, ...block }: JsonObject): JsonObject {
  return providerOptions ? { ...block, providerMetadata: providerOptions } : block;
}

function blocksOf(part: Part, index: number, answer: StoredAnswer): JsonObject[] {
  if (part.type === "opaque") {
    const block = ownBlock(DIALECT, part);
    if (block) return [providerRun(block)];
    return part.text === undefined ? [] : [{ type: "text", text: part.text }];
  }
  const fields = nativeFields(DIALECT, part);
  switch (part.type) {
    case "text":
    case "reasoning":
      return [{ ...fields, type: part.type, text: part.text }];
    case "call": {
      const toolCallId = part.id ?? answer.madeId("call", index);
      return [{ ...fields, type: "tool-call", toolCallId, toolName: part.name, input: part.arguments }];
    }
    default: {
      const data = part.type === "url" ? part.url : answer.base64(part);
      return [{ ...fields, type: "file", mediaType: part.mediaType ?? "image/*", data }];
    }
  }
}

/** Converts a provider-run call or result from its form in a prompt to its form in a model's result. */
function providerRun(block: JsonObject): JsonObject {
  if (block.type === "tool-call") return { ...block, input: jsonTextAt(block.input, "response.content") };
  if (block.type !== "tool-result") return block;
  const { output: _, ...named } = block;
  const { type, value = null } = fieldsUnder(block, "output");
  return { ...named, result: value, ...(String(type).startsWith("error-") && { isError: true }) };
}

function events(whole: JsonObject): JsonObject[] {
  return [
    { type: "stream-start", warnings: whole.warnings ?? [] },
    { type: "response-metadata", ...pick(fieldsUnder(whole, "response"), ["id", "modelId", "timestamp"]) },
    ...objectsOf(whole.content).flatMap(partEvents),
    { type: "finish", ...pick(whole, ["finishReason", "usage", "providerMetadata"]) },
  ];
}

function partEvents(part: JsonObject, index: number): JsonObject[] {
  const written = (kind: string, named: JsonObject, delta: JsonObject[string], start: JsonObject): JsonObject[] => [
    { type: `${kind}-start`, ...named, ...start },
    { type: `${kind}-delta`, ...named, delta },
    { type: `${kind}-end`, ...named },
  ];
  if (part.type === "text" || part.type === "reasoning")
    return written(part.type, { id: String(index) }, part.text, pick(part, ["providerMetadata"]));
  if (part.type !== "tool-call") return [part];
  const start = pick(part, ["toolName", "providerExecuted", "dynamic"]);
  return [...written("tool-input", { id: part.toolCallId }, part.input, start), part];
}

function output({ type, toolName, providerExecuted, delta }: JsonObject): StreamOutput {
  // Some providers give only the whole call.
  const isCall = (type === "tool-input-start" || type === "tool-call") && !providerExecuted;
  return { calls: isCall ? namesOf([{ name: toolName }]) : [], text: type === "text-delta" && hasWords(delta) };
}
