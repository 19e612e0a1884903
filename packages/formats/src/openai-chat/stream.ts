import { isJsonObject, type JsonObject } from "@runledger/events";
import { fieldsUnder, objectsOf } from "../json.ts";
import { type Assembly, append, entry, listUnder, put, type StreamEventKind, update } from "../parsing/stream.ts";

/** These come in pieces. Any other string is sent whole, and some servers repeat it. */
const PIECEWISE = new Set([
  "content",
  "refusal",
  "reasoning",
  "reasoning_content",
  "arguments",
  "input",
  "data",
  "transcript",
  "text",
  "summary",
]);

interface Choice {
  fields: JsonObject;
  message: JsonObject;
  calls: JsonObject[];
  callAt: Map<unknown, JsonObject>;
}

function newChoice(): Choice {
  const message = { role: "assistant", content: null };
  return { fields: { index: 0, finish_reason: null }, message, calls: [], callAt: new Map() };
}

export class OpenAIChatAssembly implements Assembly {
  mayTrail = true;
  readonly #envelope: JsonObject = {};
  readonly #choices = new Map<unknown, Choice>();

  get complete(): boolean {
    return this.#choices.size > 0 && [...this.#choices.values()].every(({ fields }) => fields.finish_reason);
  }

  push({ choices, obfuscation: _, ...envelope }: JsonObject): StreamEventKind {
    merge(this.#envelope, envelope, false);
    // The official client hides `[DONE]`, and the usage is the last that comes before it.
    if (envelope.usage && objectsOf(choices).length === 0 && this.complete) this.mayTrail = false;
    let kind: StreamEventKind = "preamble";
    for (const piece of objectsOf(choices)) {
      const { delta: _delta, ...fields } = piece;
      const { role: _role, tool_calls, reasoning_details, ...said } = fieldsUnder(piece, "delta");
      const choice = entry(this.#choices, fields.index ?? 0, newChoice);
      merge(choice.fields, fields);
      merge(choice.message, said);
      for (const call of objectsOf(tool_calls)) addCall(choice, call);
      for (const detail of objectsOf(reasoning_details)) addDetail(choice.message, detail);
      const shown = [tool_calls, reasoning_details, ...Object.values(said)].some((value) =>
        Array.isArray(value) ? value.length > 0 : value,
      );
      // Audio may end with its expiry alone, in place of a reason.
      const audioEnds = Object.keys(fieldsUnder(said, "audio")).join() === "expires_at";
      if (audioEnds) choice.fields.finish_reason ??= "stop";
      if (fields.finish_reason || audioEnds) kind = "end";
      else if (shown && kind === "preamble") kind = "output";
    }
    return kind;
  }

  done(): void {
    this.mayTrail = false;
    for (const { fields, calls } of this.#choices.values())
      fields.finish_reason ||= calls.length > 0 ? "tool_calls" : "stop";
  }

  response(): JsonObject {
    const all = this.#choices.size > 0 ? [...this.#choices.values()] : [newChoice()];
    const choices = all
      .sort((a, b) => Number(a.fields.index) - Number(b.fields.index))
      .map(({ fields, message, calls }) => ({
        ...fields,
        // The opening chunk has empty content even where the answer has none.
        message:
          calls.length > 0 ? { ...message, content: message.content || null, tool_calls: calls.map(whole) } : message,
      }));
    return { ...this.#envelope, object: "chat.completion", choices };
  }
}

/** Merges a delta. With `joins`, text and arrays are appended. Without it, the latest value wins. */
function merge(into: JsonObject, delta: JsonObject, joins = true): void {
  for (const [key, value] of Object.entries(delta)) {
    const before = Object.hasOwn(into, key) ? into[key] : undefined;
    if (joins && typeof value === "string" && PIECEWISE.has(key) && !Array.isArray(before)) append(into, key, value);
    else if (joins && (Array.isArray(value) || (Array.isArray(before) && value && key === "content"))) {
      // Mistral's content changes between text and blocks.
      if (before && typeof before === "string") put(into, key, [{ type: "text", text: before }]);
      const list = listUnder(into, key);
      for (const item of Array.isArray(value) ? value : [{ type: "text", text: value }]) addItem(list, item);
    } else if (isJsonObject(value) && isJsonObject(before)) merge(before, value, joins);
    else if (value !== "" || !before) update(into, { [key]: value });
  }
}

function addItem(list: unknown[], item: unknown): void {
  const last = list.at(-1);
  const continues = isJsonObject(last) && isJsonObject(item) && last.type === item.type;
  if (continues && (item.type === "text" || item.type === "thinking")) merge(last, item);
  else list.push(item);
}

function addCall({ calls, callAt }: Choice, { index, ...piece }: JsonObject): void {
  const known = callAt.get(index);
  // Some servers give every call the same index, or none. A new id with a name then marks the next call.
  const isNext = piece.id && known?.id && piece.id !== known.id && fieldsUnder(piece, "function").name;
  if (known && !isNext) {
    merge(known, { ...piece, ...(known.id ? { id: known.id } : {}) });
    return;
  }
  calls.push(piece);
  callAt.set(index, piece);
}

function whole(call: JsonObject): JsonObject {
  if (call.custom) return { ...call, type: "custom", custom: { name: "", input: "", ...fieldsUnder(call, "custom") } };
  const { name, arguments: written, ...rest } = fieldsUnder(call, "function");
  return { ...call, type: call.type ?? "function", function: { name: name ?? "", arguments: written ?? "", ...rest } };
}

/** OpenRouter sends a block of reasoning in pieces, with its signature last. Encrypted ones come whole. */
function addDetail(message: JsonObject, detail: JsonObject): void {
  const details = listUnder(message, "reasoning_details");
  const last = details.at(-1);
  const continues = isJsonObject(last) && last.type === detail.type && last.index === detail.index;
  if (continues && !last.signature && detail.data === undefined) merge(last, detail);
  else details.push(detail);
}
