import type { AgentInputItem } from "@openai/agents";
import type { Json, JsonObject } from "@runledger/events";
import { objectOf, objectsOf, plainJson } from "@runledger/formats";
import type { Backend } from "./backend.ts";
import { builtInFromWire, builtInToWire, withSdkNames, withWireNames } from "./built-in.ts";
import { contentFromWire, contentToWire } from "./content.ts";
import { asProviderData, omit } from "./json.ts";

// A model behind another API leaves state that the Responses API has no field for, such as Gemini's signature on a
// call. It travels as encrypted reasoning, which goes back only to the model that wrote it, and is unpacked here.
const PACKED = "openai-agents:";

function pack(state: JsonObject): string {
  return PACKED + JSON.stringify(state);
}

function unpack({ encrypted_content: text }: JsonObject): JsonObject | undefined {
  return typeof text === "string" && text.startsWith(PACKED)
    ? objectOf(JSON.parse(text.slice(PACKED.length)))
    : undefined;
}

/** An item's id, if it is valid. The Chat model reuses the response's id, which would get the reasoning dropped. */
function idOf({ id }: JsonObject, prefix: string, { api }: Backend): string | undefined {
  return typeof id === "string" && (api === "responses" || id.startsWith(prefix)) ? id : undefined;
}

/** The caller's own item behind each of the Responses API's. */
type Originals = WeakMap<JsonObject, AgentInputItem>;

/** The SDK's items as the Responses API's. */
export function itemsToWire(items: readonly AgentInputItem[], backend: Backend, originals?: Originals): JsonObject[] {
  return items.flatMap((item) => {
    const converted = itemToWire(plainJson(item), backend).map(plainJson);
    // Packed state may come before the item itself.
    originals?.set(objectOf(converted.at(-1)), item);
    return converted;
  });
}

/** The Responses API has no block for media in an answer, so these stay as the SDK writes them. */
function isMedia({ type }: JsonObject): boolean {
  return type === "audio" || type === "image";
}

function answerBlocks(content: Json | undefined, convert: (blocks: Json) => Json): Json {
  return objectsOf(content).flatMap((block) => (isMedia(block) ? [block] : objectsOf(convert([block]))));
}

function itemToWire(item: JsonObject, backend: Backend): JsonObject[] {
  const { providerData, ...own } = item;
  const extra = omit(objectOf(providerData), ["id", "type"]);
  switch (item.type ?? "message") {
    case "message": {
      const isAnswer = item.role === "assistant" && Array.isArray(item.content);
      const content = isAnswer ? answerBlocks(item.content, contentToWire) : contentToWire(item.content);
      return [{ ...extra, ...own, id: idOf(item, "msg", backend), content }];
    }
    case "reasoning":
      return [reasoningToWire(item, extra, idOf(item, "rs", backend))];
    case "function_call": {
      const id = idOf(item, "fc", backend);
      const call = { ...withWireNames(own), id };
      if (id) return [{ ...extra, ...call }];
      // The Chat model repeats a call's name and arguments here.
      const inner = omit(objectOf(extra.function), ["name", "arguments"]);
      const state = { ...omit(extra, ["function"]), ...(Object.keys(inner).length > 0 && { function: inner }) };
      if (Object.keys(state).length === 0) return [call];
      return [{ type: "reasoning", summary: [], encrypted_content: pack({ call: state }) }, call];
    }
    case "function_call_result": {
      const fields = withWireNames(omit(own, ["name", "namespace", "output"]));
      return [{ ...extra, ...fields, type: "function_call_output", output: contentToWire(item.output) }];
    }
    default:
      return [builtInToWire(item)];
  }
}

function reasoningToWire(item: JsonObject, { encryptedContent, ...extra }: JsonObject, id?: string): JsonObject {
  const summary = objectsOf(item.content).map(({ text }) => ({ type: "summary_text", text }));
  if (id) return { encrypted_content: encryptedContent, ...extra, type: "reasoning", id, summary };
  const state = pack({ id: item.id, providerData: item.providerData });
  return { type: "reasoning", summary, content: item.rawContent, encrypted_content: state };
}

/** The Responses API's items as the SDK's. One that stands for a caller's own item is that item again. */
export function itemsFromWire(items: readonly JsonObject[], originals?: Originals): AgentInputItem[] {
  const calls = new Map<Json | undefined, JsonObject>();
  const convert = (item: JsonObject, index: number): JsonObject[] => {
    switch (item.type ?? "message") {
      case "message":
        return [messageFromWire(item)];
      case "audio":
      case "image":
        return [{ type: "message", role: "assistant", status: "completed", content: [item] }];
      case "reasoning":
        return unpack(item)?.call ? [] : [reasoningFromWire(item)];
      case "function_call":
        return [withProviderData({ ...objectOf(unpack(items[index - 1] ?? {})?.call), ...item }, CALL_FIELDS)];
      case "function_call_output": {
        const { name, namespace } = calls.get(item.call_id) ?? {};
        const output =
          typeof item.output === "string" ? { type: "text", text: item.output } : contentFromWire(item.output);
        const fields = withProviderData(omit(item, ["output"]), CALL_FIELDS);
        return [{ status: "completed", ...fields, type: "function_call_result", name, namespace, output }];
      }
      default:
        return [builtInFromWire(item)];
    }
  };
  return items.flatMap((item, index) => {
    if (item.type === "function_call") calls.set(item.call_id, item);
    // The renderer has made each item valid, and the SDK's schemas would drop the fields that they do not know.
    return originals?.get(item) ?? (convert(item, index).map(plainJson) as AgentInputItem[]);
  });
}

const CALL_FIELDS = ["type", "id", "status", "call_id", "name", "namespace", "arguments", "caller"];
const MESSAGE_FIELDS = ["type", "id", "status", "role", "phase", "content"];

/** An item under the SDK's names, with all but its own `fields` in `providerData`. */
function withProviderData(item: JsonObject, fields: readonly string[]): JsonObject {
  const rest = omit(item, fields);
  return { ...withSdkNames(omit(item, Object.keys(rest))), ...asProviderData(rest) };
}

function messageFromWire(item: JsonObject): JsonObject {
  const { role, content } = item;
  const own = withProviderData(item, MESSAGE_FIELDS);
  if (role === "user") return { ...own, content: contentFromWire(content) };
  const blocks = typeof content === "string" ? [{ type: "output_text", text: content }] : objectsOf(content);
  if (role === "assistant") return { status: "completed", ...own, content: answerBlocks(blocks, contentFromWire) };
  const text = blocks.map((block) => block.text).join("\n\n");
  // The SDK has no developer role of its own.
  return role === "system" ? { ...own, content: text } : { type: "unknown", providerData: { role, content: text } };
}

function reasoningFromWire(item: JsonObject): JsonObject {
  const { type, id, summary, ...rest } = item;
  const content = objectsOf(summary).map(({ text }) => ({ type: "input_text", text }));
  const state = unpack(item);
  return state ? { type, content, rawContent: rest.content, ...state } : { type, id, content, ...asProviderData(rest) };
}
