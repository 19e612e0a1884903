import { isJsonObject, type JsonObject, type Part, type StopReason } from "@runledger/events";
import { fieldsUnder, objectsOf, parseJson, pick } from "../json.ts";
import { jsonTextAt } from "../parsing/fields.ts";
import {
  hasWords,
  inputOf,
  namesOf,
  ownBlock,
  type Playback,
  type StoredAnswer,
  type StreamOutput,
  wordsFor,
} from "../parsing/recorded.ts";
import { nativeFields } from "../repair/native.ts";

const DIALECT = "anthropic";

const STOP_REASONS: Partial<Record<StopReason, string>> = {
  calls: "tool_use",
  length: "max_tokens",
  overflow: "model_context_window_exceeded",
  refusal: "refusal",
};

export const playback: Playback = { response, events, output };

function response(answer: StoredAnswer): JsonObject {
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } = answer.usage;
  return {
    id: answer.madeId("msg"),
    type: "message",
    role: "assistant",
    model: answer.model,
    content: answer.parts.flatMap((part, index) => blocksOf(part, index, answer)),
    stop_reason: STOP_REASONS[answer.stopReason] ?? "end_turn",
    stop_sequence: null,
    usage: {
      input_tokens: Math.max(0, inputTokens - cacheReadTokens - cacheWriteTokens),
      output_tokens: outputTokens,
      cache_read_input_tokens: cacheReadTokens,
      cache_creation_input_tokens: cacheWriteTokens,
    },
    ...answer.fields,
  };
}

function blocksOf(part: Part, index: number, answer: StoredAnswer): JsonObject[] {
  const block = ownBlock(DIALECT, part);
  if (block) return [block];
  const fields = part.type === "opaque" ? {} : nativeFields(DIALECT, part);
  const isOwn = answer.fields.id !== undefined;
  if (part.type === "call") {
    // Input that a stream cut short stays the text that had come.
    const input = isOwn && !isJsonObject(parseJson(part.arguments)) ? part.arguments : inputOf(part);
    return [{ type: "tool_use", id: part.id ?? answer.madeId("toolu", index), name: part.name, input, ...fields }];
  }
  if (part.type === "reasoning") {
    if (fields.type === "redacted_thinking") return [fields];
    // The caller would send another provider's reasoning back, and the API refuses it without a signature.
    return isOwn || fields.signature ? [{ type: "thinking", thinking: part.text, ...fields }] : [];
  }
  const text = wordsFor(part);
  return text === undefined ? [] : [{ type: "text", text, ...(part.type === "text" && fields) }];
}

function events(whole: JsonObject): JsonObject[] {
  const { content, stop_reason = null, stop_sequence = null, ...envelope } = whole;
  return [
    { type: "message_start", message: { ...envelope, content: [], stop_reason: null, stop_sequence: null } },
    ...objectsOf(content).flatMap((block, index) => {
      const { start, deltas } = piecesOf(block);
      return [
        { type: "content_block_start", index, content_block: start },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ];
    }),
    {
      type: "message_delta",
      delta: { stop_reason, stop_sequence, ...pick(whole, ["stop_details", "container"]) },
      usage: { ...fieldsUnder(whole, "usage") },
      ...pick(whole, ["context_management"]),
    },
    { type: "message_stop" },
  ];
}

/** Splits a block into its start and its deltas. Clients show, and some keep, only what comes as a delta. */
function piecesOf(block: JsonObject): { start: JsonObject; deltas: JsonObject[] } {
  const { type, text, thinking, signature, input, citations } = block;
  if (type === "text") {
    const cited = objectsOf(citations).map((citation) => ({ type: "citations_delta", citation }));
    return {
      start: { ...block, text: "", ...(cited.length > 0 && { citations: [] }) },
      deltas: [...cited, { type: "text_delta", text }],
    };
  }
  if (type === "thinking") {
    return {
      start: { ...block, thinking: "", signature: "" },
      deltas: [{ type: "thinking_delta", thinking }, ...(signature ? [{ type: "signature_delta", signature }] : [])],
    };
  }
  if (type === "compaction") {
    return { start: { ...block, content: null }, deltas: [{ ...block, type: "compaction_delta" }] };
  }
  if (input === undefined) return { start: block, deltas: [] };
  const partial_json = typeof input === "string" ? input : jsonTextAt(input, "response.content");
  return { start: { ...block, input: {} }, deltas: [{ type: "input_json_delta", partial_json }] };
}

function output(event: JsonObject): StreamOutput {
  // A call that the provider's own code makes comes whole, in the event that opens the message.
  const blocks = [...objectsOf(fieldsUnder(event, "message").content), fieldsUnder(event, "content_block")];
  return {
    calls: namesOf(blocks.filter(({ type }) => type === "tool_use")),
    text: [...blocks, fieldsUnder(event, "delta")].some(({ text }) => hasWords(text)),
  };
}
