import {
  type CallPart,
  isJsonObject,
  type JsonObject,
  type NewContentPart,
  type NewPart,
  partsOf,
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
import { base64Part, functionTool, opaquePart, opaqueTool, textPart, urlPart } from "../parsing/parts.ts";
import { messagesAt } from "../parsing/request.ts";
import { REASONING_FIELDS } from "./content.ts";

const DIALECT = "openai-chat";

export function parseRequest(body: JsonObject): ParsedRequest {
  const { tools, messages, ...params } = body;
  return {
    ...(tools !== undefined && { tools: eachAt(tools, "tools", parseTool) }),
    messages: messagesAt(messages, "messages", parseMessage),
    params,
  };
}

export function parseMessage(message: JsonObject, path: string): ParsedMessage[] {
  const { role, content: raw, ...rest } = message;
  if (role === "assistant") return [{ role, ...parseAssistant(message, path) }];
  const content = contentAt(raw, `${path}.content`, parseContent);
  switch (role) {
    case "user":
    case "system":
      return [{ role, content, ...keep(DIALECT, rest) }];
    case "developer":
      return [{ role: "system", content, ...keep(DIALECT, { role, ...rest }) }];
    case "tool":
    case "function": {
      const { tool_call_id, name, ...extra } = rest;
      // SWE-agent writes a list of one id.
      const listed = Array.isArray(extra.tool_call_ids) ? extra.tool_call_ids[0] : undefined;
      return [
        {
          role: "tool",
          callId:
            optionalStringAt(tool_call_id, `${path}.tool_call_id`) ??
            optionalStringAt(listed, `${path}.tool_call_ids[0]`),
          name: optionalStringAt(name, `${path}.name`),
          outcome: "ok",
          content,
          ...keep(DIALECT, role === "tool" ? extra : { role, ...extra }),
        },
      ];
    }
    default:
      throw unknownRole(role, path, "system, developer, user, assistant or tool");
  }
}

export function parseAssistant(
  message: JsonObject,
  path: string,
): Omit<Extract<ParsedMessage, { role: "assistant" }>, "role"> {
  const { role: _, content, tool_calls, function_call, ...rest } = message;
  const before: NewPart[] = [];
  for (const field of REASONING_FIELDS) {
    const text = rest[field];
    if (typeof text !== "string") continue;
    before.push({ type: "reasoning", text, ...keep(DIALECT, { field }) });
    delete rest[field];
  }
  const after: NewPart[] = [];
  if (typeof rest.refusal === "string" && rest.refusal) {
    after.push(parseContent({ type: "refusal", refusal: rest.refusal }, path));
    delete rest.refusal;
  }
  after.push(...eachAt(tool_calls, `${path}.tool_calls`, parseCall));
  // Some servers write the field on every answer, with nothing in it.
  const isEmpty = isJsonObject(function_call) && !function_call.name && !function_call.arguments;
  if (function_call && !isEmpty) after.push(parseFunction(function_call, `${path}.function_call`, {}));
  const said = contentAt(content, `${path}.content`, parseContent);
  const alone = before.length + after.length === 0;
  return { content: alone ? said : [...before, ...partsOf(said), ...after], ...keep(DIALECT, rest) };
}

function parseCall(call: JsonObject, path: string): CallPart {
  const { id: rawId, type, function: declared, custom, ...rest } = call;
  const id = optionalStringAt(rawId, `${path}.id`);
  if (type !== "custom") return { ...parseFunction(declared, `${path}.function`, rest), id };
  const { name, input, ...extra } = objectAt(custom, `${path}.custom`);
  return {
    type: "call",
    id,
    name: stringAt(name, `${path}.custom.name`),
    arguments: stringAt(input, `${path}.custom.input`),
    freeform: true,
    ...keep(DIALECT, { type, ...rest, ...nested("custom", extra) }),
  };
}

function parseFunction(value: unknown, path: string, rest: JsonObject): CallPart {
  const { name, arguments: written, ...extra } = objectAt(value, path);
  return {
    type: "call",
    name: stringAt(name, `${path}.name`),
    // Some compatible servers send the object itself.
    arguments: typeof written === "string" ? written : jsonTextAt(written, `${path}.arguments`),
    ...keep(DIALECT, { ...rest, ...nested("function", extra) }),
  };
}

function parseContent(block: JsonObject, path: string): NewContentPart {
  const type = stringAt(block.type, `${path}.type`);
  const { type: _, [type]: inner, ...outer } = block;
  const at = `${path}.${type}`;
  const from = (extra: JsonObject) =>
    ({ dialect: DIALECT, block, rest: { ...outer, ...nested(type, extra) } }) as const;
  switch (type) {
    case "text":
      return textPart(DIALECT, block, path);
    case "refusal":
      return { type: "text", text: stringAt(inner, at), ...keep(DIALECT, { type, ...outer }) };
    case "image_url": {
      const { url, ...extra } = typeof inner === "string" ? { url: inner } : objectAt(inner, at);
      return urlPart(from(extra), stringAt(url, `${at}.url`));
    }
    case "input_audio": {
      const { data, format, ...extra } = objectAt(inner, at);
      const mediaType = format === "mp3" ? "audio/mpeg" : `audio/${stringAt(format, `${at}.format`)}`;
      return base64Part(from(extra), mediaType, stringAt(data, `${at}.data`));
    }
    case "file": {
      const { file_data, filename, ...extra } = objectAt(inner, at);
      if (typeof file_data === "string" && file_data.startsWith("data:")) {
        return urlPart({ ...from(extra), filename: optionalStringAt(filename, `${at}.filename`) }, file_data);
      }
      return { ...opaquePart(DIALECT, block, path), text: "[file that only its provider can read]" };
    }
    default:
      return opaquePart(DIALECT, block, path);
  }
}

function parseTool(tool: JsonObject, path: string): ToolDefinition {
  const { type = "function", function: declared, ...rest } = tool;
  if (stringAt(type, `${path}.type`) !== "function")
    return opaqueTool(DIALECT, tool, isJsonObject(tool.custom) ? tool.custom.name : undefined);
  const at = `${path}.function`;
  return functionTool(DIALECT, objectAt(declared, at), at, "parameters", (extra) => ({
    ...rest,
    ...nested("function", extra),
  }));
}
