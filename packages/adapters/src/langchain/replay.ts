import {
  AIMessage,
  type AIMessageFields,
  type ContentBlock,
  HumanMessage,
  SystemMessage,
  ToolMessage,
} from "@langchain/core/messages";
import { isJsonObject, type JsonObject } from "@runledger/events";
import { objectOf, objectsOf } from "@runledger/formats";
import { parsedIfJson } from "../core/json.ts";
import { blocksFor, blocksOf, carriedBy, isForeignMedia } from "./blocks.ts";

// What the ledger has made or changed, as LangChain's messages.

function typed(blocks: JsonObject[]): ContentBlock[] {
  return blocks.map((block) => ({ ...block, type: String(block.type) }));
}

/** Plain text goes as a string, which every model takes. */
function contentOf(blocks: JsonObject[]): string | ContentBlock[] {
  const [first = { text: "" }, ...others] = blocks;
  const isPlain = others.length === 0 && typeof first.text === "string" && Object.keys(first).length <= 2;
  return isPlain ? String(first.text) : typed(blocks);
}

function nameOf(item: JsonObject): { name?: string } {
  const { name } = carriedBy(item);
  return typeof name === "string" ? { name } : {};
}

export function systemMessage(item: JsonObject): SystemMessage {
  const blocks = [...blocksOf(item.content).flatMap(blocksFor), ...objectsOf(carriedBy(item).blocks)];
  return new SystemMessage({ content: contentOf(blocks), ...nameOf(item) });
}

export function humanMessage(item: JsonObject): HumanMessage {
  const parts = blocksOf(item.content);
  return new HumanMessage({
    content: contentOf(parts.flatMap(blocksFor)),
    ...nameOf(item),
    // ChatOpenAI translates standard blocks only in a message that says it holds them.
    ...(parts.some(isForeignMedia) && { response_metadata: { output_version: "v1" } }),
  });
}

/** A tool result as a message. Media that LangChain did not make is returned apart, since some APIs refuse it there. */
export function toolMessage(
  { toolCallId, output }: JsonObject,
  fields: Partial<Pick<ToolMessage, "name" | "additional_kwargs">>,
): { message: ToolMessage; media: JsonObject[] } {
  const { type, reason = "This call was not run.", value = reason } = objectOf(output);
  const all = blocksOf(String(type).endsWith("json") ? JSON.stringify(value) : value);
  const message = new ToolMessage({
    name: fields.name,
    additional_kwargs: fields.additional_kwargs,
    tool_call_id: String(toolCallId),
    content: contentOf(all.filter((part) => !isForeignMedia(part)).flatMap(blocksFor)) || "(see the attachment)",
    status: String(type).startsWith("error") ? "error" : "success",
  });
  return { message, media: all.filter(isForeignMedia) };
}

/** A recorded result, in the blocks that its tool gave. */
export function restoredMessage({ id = "", name }: { id?: string; name: string }, { output }: JsonObject): ToolMessage {
  const content = typed(blocksOf(objectOf(output).value).flatMap(blocksFor));
  return new ToolMessage({ tool_call_id: id, name, content, status: "success" });
}

function answerFields(parts: JsonObject[]): AIMessageFields {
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
  const output = objectsOf(metadata.output).flatMap((item) => {
    if (item.type !== "function_call") return [item];
    // An answer that is handed back lacks its calls of Read.
    const call = functions[0]?.name === item.name && functions.shift();
    return call ? [{ ...item, call_id: call.id, arguments: JSON.stringify(call.args) }] : [];
  });
  return {
    content: contentOf(blocks),
    tool_calls: calls.map((call) => ({ ...call, type: "tool_call" })),
    additional_kwargs: objectOf(kwargs),
    response_metadata: { ...metadata, ...(output.length > 0 && { output }) },
  };
}

export function aiMessage(item: JsonObject): AIMessage {
  return new AIMessage({ ...answerFields(blocksOf(item.content)), ...nameOf(item) });
}

/** An answer that comes from the ledger. `taken` are the ids of the messages that the agent has already. */
export function recordedMessage(result: JsonObject, taken: readonly unknown[]): AIMessage {
  const parts = objectsOf(result.content).map(({ providerMetadata: providerOptions, ...part }): JsonObject => {
    const input = part.input === "" ? {} : parsedIfJson(part.input);
    return { ...part, providerOptions, ...(isJsonObject(input) && { input }) };
  });
  const invalid = parts.filter(({ type, input }) => type === "tool-call" && !isJsonObject(input));
  const fields = answerFields(parts.filter((part) => !invalid.includes(part)));
  const { id } = objectOf(result.response);
  const { raw } = objectOf(result.finishReason);
  const { inputTokens, outputTokens } = objectOf(result.usage);
  const [input = 0, output = 0] = [inputTokens, outputTokens].map((each) => Number(objectOf(each).total ?? 0));
  return new AIMessage({
    ...fields,
    // The agent would put it in the place of a message with the same id.
    id: typeof id === "string" && !taken.includes(id) ? id : undefined,
    invalid_tool_calls: invalid.map(({ toolCallId, toolName, input: args }) => ({
      type: "invalid_tool_call",
      id: String(toolCallId),
      name: String(toolName),
      args: String(args),
    })),
    response_metadata: { ...fields.response_metadata, ...(raw !== undefined && { finish_reason: raw }) },
    usage_metadata: { input_tokens: input, output_tokens: output, total_tokens: input + output },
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
