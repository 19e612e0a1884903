import type { JsonObject, Part, StopReason } from "@runledger/events";
import { fieldsUnder, objectOf, objectsOf } from "../json.ts";
import {
  hasWords,
  inputOf,
  namesOf,
  ownBlock,
  type Playback,
  type StoredAnswer,
  type StreamOutput,
} from "../parsing/recorded.ts";
import { nativeFields } from "../repair/native.ts";
import { camelKeys } from "./keys.ts";

const DIALECT = "gemini";

const FINISH_REASONS: Partial<Record<StopReason, string>> = {
  end: "STOP",
  calls: "STOP",
  length: "MAX_TOKENS",
  overflow: "MAX_TOKENS",
  refusal: "SAFETY",
};

/** A chunk has the form of a whole response. */
export const playback: Playback = { response, events: (whole) => [whole], output };

function response(answer: StoredAnswer): JsonObject {
  const { inputTokens, outputTokens, cacheReadTokens } = answer.usage;
  const { candidates, ...fields } = answer.fields;
  const envelope = {
    usageMetadata: {
      promptTokenCount: inputTokens,
      candidatesTokenCount: outputTokens,
      cachedContentTokenCount: cacheReadTokens,
      totalTokenCount: inputTokens + outputTokens,
    },
    modelVersion: answer.model,
    ...fields,
  };
  if (!candidates && fieldsUnder(fields, "promptFeedback").blockReason) return envelope;
  const [first = { index: 0, finishReason: FINISH_REASONS[answer.stopReason] ?? "OTHER" }, ...others] =
    objectsOf(candidates);
  const parts = answer.parts.flatMap((part) => partsFor(part, answer));
  return { candidates: [{ content: { role: "model", parts }, ...first }, ...others], ...envelope };
}

function partsFor(part: Part, answer: StoredAnswer): JsonObject[] {
  if (part.type === "opaque") {
    const block = ownBlock(DIALECT, part) ?? (part.text === undefined ? undefined : { text: part.text });
    return block ? [block] : [];
  }
  const fields = nativeFields(DIALECT, part);
  const under = (key: string, held: JsonObject): JsonObject[] => [
    { ...fields, [key]: { ...held, ...fieldsUnder(fields, key) } },
  ];
  switch (part.type) {
    case "text":
      return [{ text: part.text, ...fields }];
    case "reasoning":
      return [{ text: part.text, thought: true, ...fields }];
    case "call":
      return under("functionCall", {
        ...(part.id !== undefined && { id: part.id }),
        name: part.name,
        args: inputOf(part),
      });
    case "media":
      return under("inlineData", { mimeType: part.mediaType, data: answer.base64(part) });
    case "url":
      return under("fileData", { ...(part.mediaType && { mimeType: part.mediaType }), fileUri: part.url });
  }
}

function output(event: JsonObject): StreamOutput {
  const parts = objectsOf(event.candidates).flatMap(({ content }) => objectsOf(objectOf(content).parts));
  return {
    calls: namesOf(parts.map((part) => fieldsUnder(camelKeys(part), "functionCall"))),
    text: parts.some(({ text, thought }) => !thought && hasWords(text)),
  };
}
