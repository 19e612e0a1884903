import type { JsonObject, NewContentPart, NewPart, ToolDefinition } from "@runledger/events";
import type { ParsedMessage, ParsedRequest } from "../parsed.ts";
import {
  contentAt,
  eachAt,
  jsonTextAt,
  keep,
  nested,
  objectAt,
  optionalStringAt,
  stringAt,
  unknownRole,
} from "../parsing/fields.ts";
import {
  base64Part,
  functionTool,
  opaquePart,
  opaqueTool,
  providerToolPart,
  textPart,
  urlPart,
} from "../parsing/parts.ts";
import { messagesAt } from "../parsing/request.ts";
import { callerOf, serverToolHalf } from "./server-tools.ts";

const DIALECT = "anthropic";

export function parseRequest(body: JsonObject): ParsedRequest {
  const { system, tools, messages, ...params } = body;
  return {
    ...(system !== undefined && { system: contentAt(system, "system", parseContent) }),
    ...(tools !== undefined && { tools: eachAt(tools, "tools", parseTool) }),
    messages: messagesAt(messages, "messages", parseMessage),
    params,
  };
}

export function parseMessage(message: JsonObject, path: string): ParsedMessage[] {
  const { role, content, ...rest } = message;
  const at = `${path}.content`;
  switch (role) {
    case "assistant":
      return [{ role, content: contentAt(content, at, parseModelBlock), ...keep(DIALECT, rest) }];
    case "system":
      return [{ role, content: contentAt(content, at, parseContent), ...keep(DIALECT, rest) }];
    case "user":
      return parseUser(content, at, rest);
    default:
      throw unknownRole(role, path, "user, assistant or system");
  }
}

/** Results come first wherever they stood, so that they follow their calls. */
function parseUser(content: unknown, path: string, rest: JsonObject): ParsedMessage[] {
  const blocks = contentAt(content, path, (block, at) =>
    block.type === "tool_result" ? parseResult(block, at) : parseContent(block, at),
  );
  if (typeof blocks === "string") return [{ role: "user", content: blocks, ...keep(DIALECT, rest) }];
  const results = blocks.filter((block) => "role" in block);
  const parts = blocks.filter((block) => "type" in block);
  const [first, ...others] = results;
  if (!first || parts.length > 0) return [...results, { role: "user", content: parts, ...keep(DIALECT, rest) }];
  return [{ ...first, ...keep(DIALECT, { ...first.native?.fields, ...nested("message", rest) }) }, ...others];
}

function parseResult(block: JsonObject, path: string): ParsedMessage {
  const { type: _, tool_use_id, content, ...fields } = block;
  const { is_error, ...rest } = fields;
  return {
    role: "tool",
    callId: stringAt(tool_use_id, `${path}.tool_use_id`),
    outcome: is_error === true ? "error" : "ok",
    content: contentAt(content, `${path}.content`, parseContent),
    ...keep(DIALECT, is_error === true ? rest : fields),
  };
}

export function parseModelBlock(block: JsonObject, path: string): NewPart {
  switch (block.type) {
    case "thinking": {
      const { type: _, thinking, ...rest } = block;
      return { type: "reasoning", text: stringAt(thinking, `${path}.thinking`), ...keep(DIALECT, rest) };
    }
    case "redacted_thinking":
      return { type: "reasoning", text: "", ...keep(DIALECT, block) };
    case "tool_use": {
      const { type: _, id, name, input, ...rest } = block;
      const group = callerOf(block);
      return {
        type: "call",
        id: optionalStringAt(id, `${path}.id`),
        name: stringAt(name, `${path}.name`),
        arguments: jsonTextAt(input, `${path}.input`),
        ...(group !== undefined && { group }),
        ...keep(DIALECT, rest),
      };
    }
  }
  const half = serverToolHalf(block);
  if (!half) return parseContent(block, path);
  return providerToolPart(DIALECT, block, {
    ...half,
    name: block.name ?? block.type,
    detail: block.input ?? block.content,
  });
}

function parseContent(block: JsonObject, path: string): NewContentPart {
  if (block.type === "text") return textPart(DIALECT, block, path);
  if (block.type === "image" || block.type === "document") return parseMedia(block, path);
  const summary = block.type === "compaction" && typeof block.content === "string" && { text: block.content };
  return { ...opaquePart(DIALECT, block, path), ...summary };
}

function parseMedia(block: JsonObject, path: string): NewContentPart {
  const { type: kind, source, ...rest } = block;
  const at = `${path}.source`;
  const { type, media_type, data, url, ...extra } = objectAt(source, at);
  const from = { dialect: DIALECT, block, rest: { ...rest, ...nested("source", extra) } } as const;
  if (type === "base64")
    return base64Part(from, stringAt(media_type, `${at}.media_type`), stringAt(data, `${at}.data`));
  if (type === "url")
    return urlPart(from, stringAt(url, `${at}.url`), kind === "image" ? undefined : "application/pdf");
  const text = type === "text" && typeof data === "string" ? data : `[${kind} that only its provider can read]`;
  return { ...opaquePart(DIALECT, block, path), text };
}

function parseTool(tool: JsonObject, path: string): ToolDefinition {
  const isFunction = (tool.type ?? "custom") === "custom";
  return isFunction ? functionTool(DIALECT, tool, path, "input_schema") : opaqueTool(DIALECT, tool, tool.name);
}
