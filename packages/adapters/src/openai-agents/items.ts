import type { AgentInputItem } from "@openai/agents";
import type { Json, JsonObject } from "@runledger/events";
import { objectOf, objectsOf } from "@runledger/formats";
import { jsonOf } from "../core/json.ts";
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

/** The Chat model gives every item its response's id, and an id of the wrong kind would void the answer's reasoning. */
function idOf({ id }: JsonObject, prefix: string): string | undefined {
  return typeof id === "string" && id.startsWith(prefix) ? id : undefined;
}

/** The SDK's items as the Responses API's. */
export function itemsToWire(items: readonly AgentInputItem[]): JsonObject[] {
  return items.map(jsonOf).flatMap(itemToWire).map(jsonOf);
}

function itemToWire(item: JsonObject): JsonObject[] {
  const { providerData, ...own } = item;
  const extra = omit(objectOf(providerData), ["id", "type"]);
  switch (item.type ?? "message") {
    case "message": {
      const id = idOf(item, "msg");
      if (item.role !== "assistant") return [{ ...extra, ...own, id, content: contentToWire(item.content) }];
      const isMedia = ({ type }: JsonObject): boolean => type === "audio" || type === "image";
      const blocks = objectsOf(item.content);
      const content = typeof item.content === "string" ? item.content : blocks.filter((block) => !isMedia(block));
      return [{ ...extra, ...own, id, content: contentToWire(content) }, ...blocks.filter(isMedia)];
    }
    case "reasoning":
      return [reasoningToWire(item, extra)];
    case "function_call": {
      const id = idOf(item, "fc");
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

function reasoningToWire(item: JsonObject, { encryptedContent, ...extra }: JsonObject): JsonObject {
  const summary = objectsOf(item.content).map(({ text }) => ({ type: "summary_text", text }));
  const id = idOf(item, "rs");
  if (id) return { encrypted_content: encryptedContent, ...extra, type: "reasoning", id, summary };
  const state = pack({ id: item.id, providerData: item.providerData });
  return { type: "reasoning", summary, content: item.rawContent, encrypted_content: state };
}

/** The Responses API's items as the SDK's. */
export function itemsFromWire(items: readonly JsonObject[]): AgentInputItem[] {
  const calls = new Map<Json | undefined, JsonObject>();
  const converted = items.flatMap((item, index): JsonObject[] => {
    switch (item.type) {
      case "message":
        return [messageFromWire(item)];
      case "audio":
      case "image":
        return [{ type: "message", role: "assistant", status: "completed", content: [item] }];
      case "reasoning":
        return unpack(item)?.call ? [] : [reasoningFromWire(item)];
      case "function_call":
        calls.set(item.call_id, item);
        return [{ ...withSdkNames(item), providerData: unpack(items[index - 1] ?? {})?.call }];
      case "function_call_output": {
        const { name, namespace } = calls.get(item.call_id) ?? {};
        const output =
          typeof item.output === "string" ? { type: "text", text: item.output } : contentFromWire(item.output);
        const fields = withSdkNames(omit(item, ["output"]));
        return [{ status: "completed", ...fields, type: "function_call_result", name, namespace, output }];
      }
      default:
        return [builtInFromWire(item)];
    }
  });
  // The renderer has made each item valid, and the SDK's schemas would drop the fields that they do not know.
  return converted.map(jsonOf) as AgentInputItem[];
}

function messageFromWire(item: JsonObject): JsonObject {
  const { role, content } = item;
  if (role === "user") return { ...item, content: contentFromWire(content) };
  const blocks = typeof content === "string" ? [{ type: "output_text", text: content }] : objectsOf(content);
  if (role === "assistant") return { status: "completed", ...item, content: contentFromWire(blocks) };
  const text = blocks.map((block) => block.text).join("\n\n");
  // The SDK has no developer role of its own.
  return role === "system" ? { ...item, content: text } : { type: "unknown", providerData: { role, content: text } };
}

function reasoningFromWire(item: JsonObject): JsonObject {
  const { type, id, summary, ...rest } = item;
  const content = objectsOf(summary).map(({ text }) => ({ type: "input_text", text }));
  const state = unpack(item);
  return state ? { type, content, rawContent: rest.content, ...state } : { type, id, content, ...asProviderData(rest) };
}
