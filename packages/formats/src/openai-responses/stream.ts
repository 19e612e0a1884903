import { isJsonObject, type JsonObject } from "@runledger/events";
import { fieldsUnder, objectsOf } from "../json.ts";
import { objectAt } from "../parsing/fields.ts";
import { type Assembly, append, listUnder, type StreamEventKind, textIn } from "../parsing/stream.ts";

type PartList = "content" | "summary";

/** Where each kind of delta goes: a field of the item, or of a part in one of its lists. */
const TARGETS = new Map<string, { key: string; list?: PartList; blank?: JsonObject }>([
  ["output_text", { key: "text", list: "content", blank: { type: "output_text", annotations: [] } }],
  ["refusal", { key: "refusal", list: "content", blank: { type: "refusal" } }],
  ["reasoning_text", { key: "text", list: "content", blank: { type: "reasoning_text" } }],
  ["reasoning_summary_text", { key: "text", list: "summary", blank: { type: "summary_text" } }],
  ["function_call_arguments", { key: "arguments" }],
  ["mcp_call_arguments", { key: "arguments" }],
  ["custom_tool_call_input", { key: "input" }],
  ["code_interpreter_call_code", { key: "code" }],
]);

export class OpenAIResponsesAssembly implements Assembly {
  complete = false;
  #envelope: JsonObject = { object: "response", status: "in_progress" };
  readonly #items = new Map<unknown, JsonObject>();

  push(event: JsonObject): StreamEventKind {
    const type = textIn(event.type);
    if (isJsonObject(event.response)) {
      this.#envelope = event.response;
      this.complete ||= /^response\.(completed|incomplete|done)$/.test(type);
      return this.complete ? "end" : "preamble";
    }
    const [, subject = "", step] = /^response\.(.+)\.(\w+)$/.exec(type) ?? [];
    if (subject === "output_item") {
      const item = objectAt(event.item, `${type}.item`);
      // Until the item is done, its encrypted content cannot be sent back.
      if (step !== "done") delete item.encrypted_content;
      this.#items.set(event.output_index ?? item.id, item);
      return step !== "done" && (item.type === "message" || item.type === "reasoning") ? "preamble" : "output";
    }
    const item = this.#items.get(event.output_index ?? event.item_id);
    if (item) fill(item, subject, step, event);
    return step === undefined || (subject.endsWith("_part") && step === "added") ? "preamble" : "output";
  }

  response(): JsonObject {
    const streamed = [...this.#items.values()];
    const final = this.complete ? objectsOf(this.#envelope.output) : [];
    // Some servers leave the output out of the last event.
    if (final.length === 0) return { ...this.#envelope, output: streamed };
    const encrypted = new Map(streamed.map((item) => [item.id, item.encrypted_content]));
    const output = final.map((item) => ({
      ...item,
      encrypted_content: (item.id && encrypted.get(item.id)) || item.encrypted_content,
    }));
    return { ...this.#envelope, output };
  }
}

function fill(item: JsonObject, subject: string, step: string | undefined, event: JsonObject): void {
  const partIn = (list: PartList, blank: JsonObject = {}): JsonObject => {
    const parts = listUnder(item, list);
    const found = parts[Number(event[`${list}_index`] ?? 0)];
    if (isJsonObject(found)) return found;
    const part = structuredClone(blank);
    parts.push(part);
    return part;
  };
  const target = TARGETS.get(subject);
  if (target) {
    const holder = target.list ? partIn(target.list, target.blank) : item;
    if (step === "delta") append(holder, target.key, event.delta);
    else holder[target.key] = event[target.key] ?? holder[target.key];
  } else if (subject === "content_part" || subject === "reasoning_summary_part") {
    const list = subject === "content_part" ? "content" : "summary";
    const parts = listUnder(item, list);
    parts[Math.min(Number(event[`${list}_index`] ?? 0), parts.length)] = fieldsUnder(event, "part");
  } else if (subject === "output_text.annotation") {
    listUnder(partIn("content", { type: "output_text", text: "" }), "annotations").push(event.annotation ?? null);
  }
}
