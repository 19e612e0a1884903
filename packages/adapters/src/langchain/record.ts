import { AIMessage, AIMessageChunk, type BaseMessage, ChatMessage, ToolMessage } from "@langchain/core/messages";
import { convertToOpenAITool } from "@langchain/core/utils/function_calling";
import type { JsonObject, Native, NewContentPart } from "@runledger/events";
import { objectOf, objectsOf, parseRequest, plainJson } from "@runledger/formats";
import { blocksOf, carriedBy, carrying, partOf } from "./blocks.ts";

// LangChain's messages and tools in the ai-sdk dialect.

/** Blocks that repeat an entry of `tool_calls`. */
export const CALL_BLOCK = /^(tool_use|tool_call|tool_call_chunk|invalid_tool_call|functionCall)$/;
const CALL_FIELDS = /^(id|name|input|args|index)$/;
/** Entries of `additional_kwargs` that describe a response, and that no model is sent. */
const BOOKKEEPING = /^(id|type|role|model|usage|stop_\w+|tool_calls|parsed|__raw_response)$/;
const FINISH_REASONS = new Map<unknown, string>([
  ["stop", "stop"],
  ["tool_call", "tool-calls"],
  ["length", "length"],
  ["content_filter", "content-filter"],
  ["refusal", "content-filter"],
  ["error", "error"],
]);

function contentOf({ content }: BaseMessage): JsonObject[] {
  return blocksOf(typeof content === "string" ? content : plainJson({ content }).content);
}

/** A message as one item of a request. */
export function recordMessage(message: BaseMessage): JsonObject {
  if (ToolMessage.isInstance(message)) return recordResult(message);
  const role = ChatMessage.isInstance(message) ? message.role : message.type;
  const named = plainJson({ name: message.name });
  if (role === "ai" || role === "assistant")
    return { role: "assistant", content: answerParts(message), ...carrying(named) };
  const blocks = contentOf(message);
  if (role !== "system" && role !== "developer")
    return { role: "user", content: blocks.map((block) => partOf(block, "user")), ...carrying(named) };
  // The dialect's system message holds only text.
  const others = blocks.filter(({ type }) => type !== "text");
  return {
    role: "system",
    content: blocks.filter(({ type }) => type === "text").map((block) => partOf(block, "user")),
    ...carrying({ ...named, ...(others.length > 0 && { blocks: others }) }),
  };
}

function recordResult(message: ToolMessage): JsonObject {
  const { content, status, tool_call_id: toolCallId, name } = message;
  const output: JsonObject =
    typeof content === "string" || content.length === 0
      ? { type: status === "error" ? "error-text" : "text", value: message.text }
      : { type: "content", value: contentOf(message).map((block) => partOf(block, "tool")) };
  return { role: "tool", content: [{ type: "tool-result", toolCallId, ...(name && { toolName: name }), output }] };
}

/** A tool's message as the ledger's content, and the form that it had. */
export function resultOf(message: ToolMessage): { content: string | NewContentPart[]; native?: Native } {
  const [parsed] = parseRequest("ai-sdk", { messages: [recordResult(message)] }).messages;
  if (parsed?.role !== "tool") return { content: message.text };
  return { content: parsed.content, native: typeof message.content === "string" ? undefined : parsed.native };
}

function answerParts(message: BaseMessage): JsonObject[] {
  const { tool_calls: valid = [], invalid_tool_calls: invalid = [] } = AIMessage.isInstance(message) ? message : {};
  const calls = new Map(
    [...valid, ...invalid].map((call, position): [unknown, JsonObject] => {
      const { id, name = "", args = {}, type: _, index: __, error: ___, ...rest } = plainJson(call);
      const part = { type: "tool-call", ...(id && { toolCallId: id }), toolName: name, input: args, ...carrying(rest) };
      return [valid.findIndex((each) => each.id === id) === position ? id : position, part];
    }),
  );
  const blocks = contentOf(message);
  const callIndexes = new Set(blocks.filter(({ type }) => type === "tool_use").map(({ index }) => index));
  const parts = blocks.flatMap((block): JsonObject[] => {
    if (block.text === "" || (block.type === "input_json_delta" && callIndexes.has(block.index))) return [];
    if (!CALL_BLOCK.test(String(block.type))) return [partOf(block, "assistant")];
    // A call keeps its place among the thinking that is signed over it.
    const call = calls.get(block.id);
    calls.delete(block.id);
    const rest = Object.fromEntries(Object.entries(block).filter(([key]) => !CALL_FIELDS.test(key)));
    return call ? [{ ...call, ...carrying({ ...carriedBy(call), block: rest }) }] : [];
  });
  return withState([...parts, ...calls.values()], stateOf(message));
}

/**
 * Attaches provider state to a part, so that it goes back only to the model that made it, and only while it is valid. A
 * text part is preferred, because text stays in the context longer than reasoning.
 */
function withState(parts: JsonObject[], state: JsonObject | undefined): JsonObject[] {
  if (!state) return parts;
  const text = parts.find(({ type }) => type === "text");
  if (!text) return [{ type: "reasoning", text: "", ...carrying({ state }) }, ...parts];
  return parts.map((part) => (part === text ? { ...part, ...carrying({ ...carriedBy(part), state }) } : part));
}

/** What providers keep beside the content, such as OpenAI's encrypted reasoning. */
function stateOf(message: BaseMessage): JsonObject | undefined {
  const { output, output_version, model_provider } = plainJson(message.response_metadata);
  // A call's id and arguments are in its own part, where pruning can reach them.
  const items = objectsOf(output).map((item) =>
    item.type === "function_call" ? { ...item, call_id: "", arguments: "" } : item,
  );
  const kwargs = Object.entries(plainJson(message.additional_kwargs)).filter(
    ([key, value]) => value !== null && !BOOKKEEPING.test(key) && !(key === "reasoning" && items.length > 0),
  );
  if (kwargs.length === 0 && items.length === 0 && output_version === undefined) return undefined;
  const metadata = plainJson({ output_version, model_provider, output: items.length > 0 ? items : undefined });
  return { kwargs: Object.fromEntries(kwargs), metadata };
}

/** The arguments as text, which OpenAI's models keep beside the parsed ones, whose long numbers are rounded. */
function writtenCalls({
  additional_kwargs: kwargs,
  response_metadata: metadata,
}: AIMessage): { id: unknown; args: string }[] {
  return [...objectsOf(kwargs.tool_calls), ...objectsOf(metadata.output)].flatMap((call) => {
    const args = objectOf(call.function).arguments ?? call.arguments;
    return typeof args === "string" ? { id: call.call_id ?? call.id, args } : [];
  });
}

/** An answer as a language model's result. */
export function recordAnswer(message: AIMessage): JsonObject & { content: JsonObject[] } {
  const written = [
    ...(AIMessageChunk.isInstance(message) ? (message.tool_call_chunks ?? []) : []),
    ...writtenCalls(message),
  ];
  const content = answerParts(message).map(({ providerOptions, ...part }): JsonObject => {
    // LangChain completes JSON that was cut off, so the text that the model wrote is what counts.
    const text = written.find(({ id }) => id === part.toolCallId)?.args;
    const isJson = part.type === "tool-call" && text && !carriedBy({ providerOptions }).isCustomTool;
    return { ...part, ...(isJson && { input: text }), ...(providerOptions && { providerMetadata: providerOptions }) };
  });
  const { normalized_finish_reason: reason, finish_reason: raw } = message.response_metadata;
  const usage = message.usage_metadata;
  const facts = plainJson({
    finishReason: {
      unified: FINISH_REASONS.get(reason ?? raw ?? "stop") ?? "other",
      raw: reason === "context_exceeded" ? "model_context_window_exceeded" : raw,
    },
    usage: usage && {
      inputTokens: {
        total: usage.input_tokens,
        cacheRead: usage.input_token_details?.cache_read,
        cacheWrite: usage.input_token_details?.cache_creation,
      },
      outputTokens: usage.output_tokens,
      raw: message.response_metadata.usage,
    },
    response: { id: message.id },
  });
  return { ...facts, content };
}

/** A tool of the caller's. It always has `providerOptions`, which tells it from the Read tool that the session adds. */
export function recordTool(tool: object): JsonObject {
  const definition = plainJson(convertToOpenAITool(tool));
  const { name, description, parameters, ...rest } = objectOf(definition.function);
  const providerOptions = { langchain: { ...rest, ...objectOf("extras" in tool && plainJson(objectOf(tool.extras))) } };
  return name
    ? plainJson({ name, description, inputSchema: parameters, providerOptions })
    : plainJson({ type: "provider", name: definition.name, args: definition, providerOptions });
}
