import {
  digitsOf,
  type JsonObject,
  type NewContentPart,
  type NewPart,
  type Outcome,
  type ToolDefinition,
} from "@runledger/events";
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
import { functionTool, opaquePart, opaqueTool, providerToolPart, textPart } from "../parsing/parts.ts";
import { messagesAt } from "../parsing/request.ts";
import { parseMedia, withJsonData } from "./media.ts";

const DIALECT = "ai-sdk";

export function parseRequest(body: JsonObject): ParsedRequest {
  const key = body.messages === undefined && body.prompt !== undefined ? "prompt" : "messages";
  // AI SDK 7 calls the system prompt `instructions`. A signal is no data, so it cannot be recorded.
  const { system: older, instructions, tools, [key]: history, abortSignal: _, ...params } = body;
  const system = instructions ?? older;
  const messages = typeof history === "string" ? [{ role: "user", content: history }] : history;
  // `system` may also be one system message, or several.
  const leading = typeof system === "object" && system ? messagesAt([system].flat(), "system", parseMessage) : [];
  return {
    ...(system !== undefined && typeof system !== "object" && { system: stringAt(system, "system") }),
    ...(tools !== undefined && { tools: parseTools(tools) }),
    messages: [...leading, ...messagesAt(messages, key, parseMessage)],
    params,
  };
}

export function parseMessage(message: JsonObject, path: string): ParsedMessage[] {
  const { role, content, ...rest } = message;
  const at = `${path}.content`;
  switch (role) {
    case "system":
    case "user":
      return [{ role, content: contentAt(content, at, parseContent), ...keep(DIALECT, rest) }];
    case "assistant":
      return [{ role, content: contentAt(content, at, parseModelPart), ...keep(DIALECT, rest) }];
    case "tool": {
      const [first, ...others] = eachAt(content, at, parseToolPart);
      if (!first) return [];
      return [{ ...first, ...keep(DIALECT, { ...first.native?.fields, ...nested("message", rest) }) }, ...others];
    }
    default:
      throw unknownRole(role, path, "system, user, assistant or tool");
  }
}

export function parseModelPart(block: JsonObject, path: string): NewPart {
  const { type, toolCallId, toolName, input, ...rest } = block;
  if (type === "reasoning") return { ...textPart(DIALECT, block, path), type };
  if (type === "reasoning-file") return opaquePart(DIALECT, withJsonData(block), path);
  if (type === "tool-result") {
    return providerToolPart(DIALECT, block, { tool: "result", id: toolCallId, name: toolName, detail: block.output });
  }
  if (type !== "tool-call") return parseContent(block, path);
  const id = optionalStringAt(toolCallId, `${path}.toolCallId`);
  const name = stringAt(toolName, `${path}.toolName`);
  if (block.providerExecuted === true)
    return providerToolPart(DIALECT, block, { tool: "call", id, name, detail: input });
  return { type: "call", id, name, arguments: jsonTextAt(input, `${path}.input`), ...keep(DIALECT, rest) };
}

function parseToolPart(block: JsonObject, path: string): ParsedMessage {
  // A reply to an approval request also has the role `tool`, but it comes from the user and is not a result.
  if (block.type !== "tool-result") {
    return { role: "user", content: [parseContent(block, path)], ...keep(DIALECT, { role: "tool" }) };
  }
  const { type: _, toolCallId, toolName, output, ...rest } = block;
  const { outcome, content, extra } = parseOutput(objectAt(output, `${path}.output`), `${path}.output`);
  return {
    role: "tool",
    callId: stringAt(toolCallId, `${path}.toolCallId`),
    name: optionalStringAt(toolName, `${path}.toolName`),
    outcome,
    content,
    ...keep(DIALECT, { ...rest, ...nested("output", extra) }),
  };
}

function parseOutput(
  output: JsonObject,
  path: string,
): { outcome: Outcome; content: string | NewContentPart[]; extra: JsonObject } {
  const { value, ...extra } = output;
  const outcome = String(output.type).startsWith("error-") ? "error" : "ok";
  switch (output.type) {
    case "text":
    case "error-text":
      return { outcome, content: stringAt(value, `${path}.value`), extra };
    case "json":
    case "error-json":
      return { outcome, content: digitsOf(output, "value") ?? jsonTextAt(value, `${path}.value`), extra };
    case "content":
      return { outcome, content: eachAt(value, `${path}.value`, parseContent), extra };
    case "execution-denied": {
      const { reason, ...others } = output;
      return { outcome: "not-run", content: optionalStringAt(reason, `${path}.reason`) ?? [], extra: others };
    }
    default:
      return { outcome, content: [opaquePart(DIALECT, output, path)], extra: { type: output.type } };
  }
}

function parseContent(block: JsonObject, path: string): NewContentPart {
  switch (block.type) {
    case "text":
      return textPart(DIALECT, block, path);
    case "image":
      return parseMedia(block, path, "image");
    case "file":
    case "media":
    case "file-data":
    case "image-data":
      return parseMedia(block, path, "data");
    case "file-url":
    case "image-url":
      return parseMedia(block, path, "url");
    default:
      return {
        ...opaquePart(DIALECT, block, path),
        ...(typeof block.approvalId === "string" && { group: block.approvalId }),
      };
  }
}

/** Tools come as a list, as a model is given them, or by name. */
function parseTools(tools: unknown): ToolDefinition[] {
  const list = Array.isArray(tools)
    ? tools
    : Object.entries(objectAt(tools, "tools")).map(([name, tool]) => ({ ...objectAt(tool, `tools.${name}`), name }));
  return eachAt(list, "tools", (tool, path) => {
    const { type = "function", ...definition } = tool;
    return type === "function"
      ? functionTool(DIALECT, definition, path, "inputSchema")
      : opaqueTool(DIALECT, tool, tool.name);
  });
}
