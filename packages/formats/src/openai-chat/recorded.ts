import { type CallPart, callsOf, type JsonObject, type StopReason } from "@runledger/events";
import { fieldsUnder, objectsOf } from "../json.ts";
import {
  hasWords,
  namesOf,
  ownBlock,
  type Playback,
  type StoredAnswer,
  type StreamOutput,
  wordsFor,
} from "../parsing/recorded.ts";
import { append } from "../parsing/stream.ts";
import { nativeFields } from "../repair/native.ts";
import { REASONING_FIELDS } from "./content.ts";

const DIALECT = "openai-chat";

const FINISH_REASONS: Partial<Record<StopReason, string>> = {
  calls: "tool_calls",
  length: "length",
  overflow: "length",
  refusal: "content_filter",
};

export const playback: Playback = { response, events, output };

function response(answer: StoredAnswer): JsonObject {
  const { inputTokens, outputTokens, cacheReadTokens } = answer.usage;
  const { response: _, ...fields } = answer.fields;
  const { choices, ...envelope } = fieldsUnder(answer.fields, "response");
  const [first = { index: 0, finish_reason: FINISH_REASONS[answer.stopReason] ?? "stop" }, ...others] =
    objectsOf(choices);
  const calls = callsOf(answer.parts).map((call, index) => toolCall(call, answer.madeId("call", index)));
  const [only] = calls;
  const called = first.finish_reason === "function_call" ? { function_call: only?.function } : { tool_calls: calls };
  return {
    id: answer.madeId("chatcmpl"),
    object: "chat.completion",
    created: 0,
    model: answer.model,
    choices: [{ ...first, message: { role: "assistant", ...fields, ...said(answer), ...(only && called) } }, ...others],
    usage: {
      prompt_tokens: inputTokens,
      completion_tokens: outputTokens,
      total_tokens: inputTokens + outputTokens,
      prompt_tokens_details: { cached_tokens: cacheReadTokens },
    },
    ...envelope,
  };
}

/** The content of a message, with its reasoning and its refusal. */
function said({ parts }: StoredAnswer): JsonObject {
  const message: JsonObject = { content: null };
  const blocks: JsonObject[] = [];
  for (const part of parts) {
    if (part.type === "call") continue;
    const fields = part.type === "text" || part.type === "reasoning" ? nativeFields(DIALECT, part) : {};
    if (part.type === "reasoning") {
      const key = REASONING_FIELDS.find((each) => each === fields.field);
      if (key) append(message, key, part.text);
      continue;
    }
    const text = wordsFor(part);
    const block = ownBlock(DIALECT, part) ?? (text === undefined ? undefined : { type: "text", text, ...fields });
    if (fields.type === "refusal") append(message, "refusal", text);
    else if (block) blocks.push(block);
  }
  // Only some compatible servers answer in blocks.
  if (blocks.some((block) => block.type !== "text" || Object.keys(block).length > 2)) message.content = blocks;
  else for (const { text } of blocks) append(message, "content", text);
  return message;
}

function toolCall(call: CallPart, madeId: string): JsonObject {
  const fields = nativeFields(DIALECT, call);
  const [type, key] = call.freeform ? ["custom", "input"] : ["function", "arguments"];
  const declared = { name: call.name, [key]: call.arguments, ...fieldsUnder(fields, type) };
  return { id: call.id ?? madeId, type, ...fields, [type]: declared };
}

function events(whole: JsonObject): JsonObject[] {
  const { choices, usage, ...envelope } = whole;
  const chunks = objectsOf(choices)
    .flatMap((choice, at): JsonObject[] => {
      const { message: _, index = at, finish_reason, ...fields } = choice;
      const { role = "assistant", tool_calls, ...delta } = fieldsUnder(choice, "message");
      const calls = objectsOf(tool_calls).map((call, position) => ({ ...call, index: position }));
      return [
        { index, delta: { role }, finish_reason: null },
        { index, delta: { ...delta, ...(calls.length > 0 && { tool_calls: calls }) }, finish_reason: null },
        // The official client refuses a stream that gives no reason.
        { ...fields, index, delta: {}, finish_reason: finish_reason || (calls.length > 0 ? "tool_calls" : "stop") },
      ];
    })
    .map((choice) => ({ ...envelope, object: "chat.completion.chunk", choices: [choice] }));
  // A caller that did not ask for usage expects a choice in every chunk, so it gets no chunk of its own.
  const isCounted = usage && fieldsUnder(whole, "usage").total_tokens !== 0;
  return chunks.map((chunk, at) => (isCounted && at === chunks.length - 1 ? { ...chunk, usage } : chunk));
}

function output(event: JsonObject): StreamOutput {
  const deltas = objectsOf(event.choices).map((choice) => fieldsUnder(choice, "delta"));
  return {
    calls: deltas.flatMap((delta) =>
      namesOf([
        ...objectsOf(delta.tool_calls).map((call) => fieldsUnder(call, call.custom ? "custom" : "function")),
        fieldsUnder(delta, "function_call"),
      ]),
    ),
    text: deltas.some((delta) =>
      [
        delta.content,
        delta.refusal,
        fieldsUnder(delta, "audio").transcript,
        ...objectsOf(delta.content).map(({ text }) => text),
      ].some(hasWords),
    ),
  };
}
