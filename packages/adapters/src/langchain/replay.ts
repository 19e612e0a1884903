import {
  AIMessage,
  type BaseMessage,
  type ContentBlock,
  HumanMessage,
  SystemMessage,
  ToolMessage,
} from "@langchain/core/messages";
import type { JsonObject } from "@runledger/events";
import { objectOf, objectsOf } from "@runledger/formats";
import { MAX_CACHE_MARKERS } from "../core/cache.ts";
import { blocksFor, blocksOf, carriedBy, isForeignMedia } from "./blocks.ts";

// A request that the session has rendered, as LangChain's messages.

function typed(blocks: JsonObject[]): ContentBlock[] {
  return blocks.map((block) => ({ ...block, type: String(block.type) }));
}

/** Plain text goes as a string, which every model takes. */
function contentOf(blocks: JsonObject[]): string | ContentBlock[] {
  const [first = { text: "" }, ...others] = blocks;
  const isPlain = others.length === 0 && typeof first.text === "string" && Object.keys(first).length <= 2;
  return isPlain ? String(first.text) : typed(blocks);
}

/** `history` is the caller's own, which alone says what kind of tool a result came from. */
export function replayMessages(body: JsonObject, history: readonly BaseMessage[]): BaseMessage[] {
  const system = blocksOf(body.system).map((each) => ({
    type: "text",
    text: each.text ?? each.content ?? "",
    ...carriedBy(each),
  }));
  const results = new Map(history.filter(ToolMessage.isInstance).map((each) => [each.tool_call_id, each]));
  const messages = objectsOf(body.messages).flatMap((message): BaseMessage[] => {
    const parts = blocksOf(message.content);
    if (message.role === "assistant") return [answer(parts)];
    return message.role === "tool" ? answers(parts, results) : [human(parts, carriedBy(message).name)];
  });
  const fixed = [...system, ...objectsOf(body.tools).map(carriedBy)].filter((each) => "cache_control" in each);
  dropOldMarkers(messages, MAX_CACHE_MARKERS - fixed.length);
  return system.length > 0 ? [new SystemMessage({ content: contentOf(system) }), ...messages] : messages;
}

/** A caller moves its marker to each new message, but the ledger keeps every message as it first came. */
function dropOldMarkers(messages: readonly BaseMessage[], allowed: number): void {
  const marked = messages.flatMap(({ content }) => objectsOf(content)).filter((block) => "cache_control" in block);
  for (const block of marked.reverse().slice(Math.max(0, allowed))) delete block.cache_control;
}

function human(parts: JsonObject[], name?: unknown): HumanMessage {
  const blocks = parts.flatMap(blocksFor);
  return new HumanMessage({
    content: contentOf(blocks),
    ...(typeof name === "string" && { name }),
    // ChatOpenAI translates standard blocks only in a message that says it holds them.
    ...(parts.some(isForeignMedia) && { response_metadata: { output_version: "v1" } }),
  });
}

function answers(parts: JsonObject[], known: Map<string, ToolMessage>): BaseMessage[] {
  // Not every API takes media in a result, so what Read has fetched follows the results.
  const media: JsonObject[] = [];
  const messages = parts.flatMap(({ type: kind, toolCallId, toolName, output }): ToolMessage[] => {
    if (kind !== "tool-result") return [];
    const { type, reason = "This call was not run.", value = reason } = objectOf(output);
    const all = blocksOf(String(type).endsWith("json") ? JSON.stringify(value) : value);
    media.push(...all.filter(isForeignMedia));
    const blocks = all.filter((part) => !isForeignMedia(part)).flatMap(blocksFor);
    const id = String(toolCallId);
    return [
      new ToolMessage({
        tool_call_id: id,
        name: String(toolName),
        content: contentOf(blocks) || "(see the attachment)",
        status: String(type).startsWith("error") ? "error" : "success",
        additional_kwargs: known.get(id)?.additional_kwargs,
      }),
    ];
  });
  return media.length > 0 ? [...messages, human(media)] : messages;
}

function answer(parts: JsonObject[]): AIMessage {
  const { kwargs, metadata: kept } = objectOf(parts.map(carriedBy).find(({ state }) => state)?.state);
  const metadata = objectOf(kept);
  const callOf = (part: JsonObject): { id: string; name: string; args: JsonObject } => {
    const { block: _, ...rest } = carriedBy(part);
    return { ...rest, id: String(part.toolCallId), name: String(part.toolName), args: objectOf(part.input) };
  };
  const calls = parts.filter(({ type }) => type === "tool-call").map(callOf);
  const blocks = parts.flatMap((part): JsonObject[] => {
    if (part.type !== "tool-call") return blocksFor(part);
    const block = objectOf(carriedBy(part).block);
    const { id, name, args } = callOf(part);
    if (block.type === "tool_use") return [{ ...block, id, name, input: args }];
    return block.type === "tool_call" ? [{ ...block, id, name, args }] : [];
  });
  const functions = calls.filter((call) => !("isCustomTool" in call || "isComputerTool" in call));
  const output = objectsOf(metadata.output).map((item) => {
    const call = item.type === "function_call" && functions.shift();
    return call ? { ...item, call_id: call.id, arguments: JSON.stringify(call.args) } : item;
  });
  return new AIMessage({
    content: contentOf(blocks),
    tool_calls: calls.map((call) => ({ ...call, type: "tool_call" })),
    additional_kwargs: objectOf(kwargs),
    response_metadata: { ...metadata, ...(output.length > 0 && { output }) },
  });
}

/** The tools that the session has added to the caller's. */
export function addedTools(body: JsonObject): { type: "function"; function: JsonObject & { name: string } }[] {
  return objectsOf(body.tools)
    .filter((tool) => tool.providerOptions === undefined)
    .map(({ name = "", description = "", inputSchema = {} }) => ({
      type: "function",
      function: { name: String(name), description, parameters: inputSchema },
    }));
}
