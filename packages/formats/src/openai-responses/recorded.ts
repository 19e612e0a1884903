import { type CallPart, isJsonObject, type JsonObject, type StopReason } from "@runledger/events";
import { fieldsUnder, objectsOf, pick } from "../json.ts";
import {
  hasWords,
  namesOf,
  ownBlock,
  type Playback,
  type StoredAnswer,
  type StreamOutput,
  wordsFor,
} from "../parsing/recorded.ts";
import { listUnder, textIn } from "../parsing/stream.ts";
import { nativeFields } from "../repair/native.ts";
import { DIALECT } from "./content.ts";

const INCOMPLETE_REASONS: Partial<Record<StopReason, string>> = {
  length: "max_output_tokens",
  overflow: "max_output_tokens",
  refusal: "content_filter",
};

/** By the type of an item or of a part: the field that is streamed, and the name of its events. */
const STREAMED = new Map<unknown, [field: string, subject: string]>([
  ["function_call", ["arguments", "function_call_arguments"]],
  ["custom_tool_call", ["input", "custom_tool_call_input"]],
  ["output_text", ["text", "output_text"]],
  ["refusal", ["refusal", "refusal"]],
  ["reasoning_text", ["text", "reasoning_text"]],
  ["summary_text", ["text", "reasoning_summary_text"]],
]);

/** What a response repeats of its request, and the ledger does not store again. */
const ECHOED = ["instructions", "tools", "prompt", "metadata", "user", "safety_identifier", "prompt_cache_key"];

export const playback: Playback = { response, events, output };

function response(answer: StoredAnswer): JsonObject {
  const { inputTokens, outputTokens, cacheReadTokens } = answer.usage;
  const reason = answer.fields.status === undefined ? INCOMPLETE_REASONS[answer.stopReason] : undefined;
  return {
    id: answer.madeId("resp"),
    object: "response",
    created_at: 0,
    status: reason ? "incomplete" : "completed",
    error: null,
    incomplete_details: reason ? { reason } : null,
    model: answer.model,
    output: itemsOf(answer),
    usage: {
      input_tokens: inputTokens,
      input_tokens_details: { cached_tokens: cacheReadTokens },
      output_tokens: outputTokens,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: inputTokens + outputTokens,
    },
    ...(answer.request && { tools: [], metadata: {}, ...pick(answer.request, ECHOED) }),
    ...answer.fields,
  };
}

function itemsOf(answer: StoredAnswer): JsonObject[] {
  const items: JsonObject[] = [];
  for (const [index, part] of answer.parts.entries()) {
    const block = ownBlock(DIALECT, part);
    const { message, ...fields } = part.type === "opaque" ? {} : nativeFields(DIALECT, part);
    if (block) items.push(block);
    else if (part.type === "call") items.push(callItem(part, fields, answer, index));
    else if (part.type === "reasoning") {
      // The API refuses reasoning that it did not write, and the caller would send it back.
      if (fields.type === "reasoning") items.push(fields);
    } else {
      const text = wordsFor(part);
      if (text === undefined) continue;
      let item = items.at(-1);
      if (isJsonObject(message) || item?.type !== "message") {
        const own = isJsonObject(message) ? message : { id: answer.madeId("msg", index), status: "completed" };
        item = { type: "message", role: "assistant", ...own, content: [] };
        items.push(item);
      }
      const made = message === undefined && Object.keys(fields).length === 0 && { annotations: [] };
      listUnder(item, "content").push(
        fields.type === "refusal" ? { ...fields, refusal: text } : { type: "output_text", text, ...made, ...fields },
      );
    }
  }
  return items;
}

function callItem(call: CallPart, fields: JsonObject, answer: StoredAnswer, index: number): JsonObject {
  const [type, key, prefix] = call.freeform
    ? ["custom_tool_call", "input", "ctc"]
    : ["function_call", "arguments", "fc"];
  const own = answer.fields.id === undefined && { id: answer.madeId(prefix, index), status: "completed" };
  const call_id = call.id ?? answer.madeId("call", index);
  return { type, call_id, name: call.name, [key]: call.arguments, ...own, ...fields };
}

function events(whole: JsonObject): JsonObject[] {
  const opening = { ...whole, status: "in_progress", output: [], usage: null, error: null, incomplete_details: null };
  const end = whole.status === "incomplete" || whole.status === "failed" ? whole.status : "completed";
  return [
    { type: "response.created", response: opening },
    ...objectsOf(whole.output).flatMap(itemEvents),
    { type: `response.${end}`, response: whole },
  ].map((event, sequence_number) => ({ ...event, sequence_number }));
}

function itemEvents(item: JsonObject, output_index: number): JsonObject[] {
  const at = { output_index, ...(item.id !== undefined && { item_id: item.id }) };
  const start = blank(item);
  const inner = writing(item, { ...at, ...pick(item, ["name"]) });
  for (const list of item.type === "message" || item.type === "reasoning" ? ["summary", "content"] : []) {
    if (Array.isArray(item[list])) start[list] = [];
    const type = list === "summary" ? "response.reasoning_summary_part" : "response.content_part";
    for (const [index, part] of objectsOf(item[list]).entries()) {
      const place = { ...at, [`${list}_index`]: index };
      inner.push(
        { type: `${type}.added`, ...place, part: blank(part) },
        ...writing(part, place),
        ...objectsOf(part.annotations).map((annotation, annotation_index) => ({
          type: "response.output_text.annotation.added",
          ...place,
          annotation_index,
          annotation,
        })),
        { type: `${type}.done`, ...place, part },
      );
    }
  }
  return [
    { type: "response.output_item.added", output_index, item: start },
    ...inner,
    { type: "response.output_item.done", output_index, item },
  ];
}

/** An item or a part before anything has been written into it. */
function blank(holder: JsonObject): JsonObject {
  const [field] = STREAMED.get(holder.type) ?? [];
  return { ...holder, ...(field && { [field]: "" }), ...(holder.annotations !== undefined && { annotations: [] }) };
}

function writing(holder: JsonObject, place: JsonObject): JsonObject[] {
  const [field, subject] = STREAMED.get(holder.type) ?? [];
  if (!field) return [];
  return [
    { type: `response.${subject}.delta`, ...place, delta: holder[field] },
    { type: `response.${subject}.done`, ...place, [field]: holder[field] },
  ];
}

function output(event: JsonObject): StreamOutput {
  const item = event.type === "response.output_item.added" ? fieldsUnder(event, "item") : {};
  // The application answers a call that has a `call_id`. One to a built-in tool, such as the shell, has no name.
  const isCall = textIn(item.type).endsWith("_call") && typeof item.call_id === "string";
  return {
    calls: isCall ? namesOf([{ name: item.type, ...item }]) : [],
    text: /^response\.(output_text|refusal)\.delta$/.test(textIn(event.type)) && hasWords(event.delta),
  };
}
