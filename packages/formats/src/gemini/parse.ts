import { isJsonObject, type Json, type JsonObject, type NewContentPart, type NewPart } from "@runledger/events";
import { fieldsUnder } from "../json.ts";
import type { ParsedMessage, ParsedRequest } from "../parsed.ts";
import {
  eachAt,
  jsonTextAt,
  keep,
  malformed,
  nested,
  objectAt,
  optionalStringAt,
  stringAt,
  unknownRole,
} from "../parsing/fields.ts";
import { base64Part, providerToolPart, textPart, urlPart } from "../parsing/parts.ts";
import { messagesAt } from "../parsing/request.ts";
import { camelKeys } from "./keys.ts";
import { parseTools } from "./tools.ts";

const DIALECT = "gemini";

/** A link that anyone can fetch, unlike an upload, a bucket or a video that Google looks up. */
const PUBLIC_LINK = /^https?:\/\/(?![^/]*(googleapis\.com|youtube\.com|youtu\.be)\/)/;

export function parseRequest(body: JsonObject): ParsedRequest {
  const { systemInstruction, tools, contents, ...params } = camelKeys(body);
  return {
    ...(systemInstruction !== undefined && { system: parseSystem(systemInstruction) }),
    ...(tools !== undefined && { tools: eachAt(listOf(tools), "tools", parseTools).flat() }),
    messages: messagesAt(listOf(contents), "contents", parseMessage),
    params,
  };
}

/** The API takes one object where it expects a list of them. */
function listOf(value: Json | undefined): Json | undefined {
  return isJsonObject(value) ? [value] : value;
}

function parseSystem(value: Json): string | NewContentPart[] {
  if (typeof value === "string") return value;
  return partsAt(objectAt(value, "systemInstruction"), "systemInstruction", parseContent);
}

export function partsAt<P>(content: JsonObject, path: string, parse: (part: JsonObject, path: string) => P): P[] {
  return eachAt(listOf(content.parts), `${path}.parts`, (part, at) => parse(camelKeys(part), at));
}

export function parseMessage(message: JsonObject, path: string): ParsedMessage[] {
  if ("content" in message) throw malformed(path, "a message needs `parts`, not `content`");
  switch (message.role || "user") {
    case "model":
      return [{ role: "assistant", content: partsAt(message, path, parseModelPart) }];
    case "system":
      return [{ role: "system", content: partsAt(message, path, parseContent) }];
    // Older clients give results a role of their own.
    case "function":
    case "tool":
    case "user": {
      const parsed = partsAt(message, path, (part, at) =>
        part.functionResponse ? parseResult(part, at) : parseContent(part, at),
      );
      const results = parsed.filter((each) => "role" in each);
      const content = parsed.filter((each) => "type" in each);
      return results.length > 0 && content.length === 0 ? results : [...results, { role: "user", content }];
    }
    default:
      throw unknownRole(message.role, path, "user or model");
  }
}

function parseResult(part: JsonObject, path: string): ParsedMessage {
  const at = `${path}.functionResponse`;
  const { id, name, response: raw = {}, parts: _, ...extra } = objectAt(part.functionResponse, at);
  const response = objectAt(raw, `${at}.response`);
  const said = Object.keys(response).length === 1 ? (response.output ?? response.error) : undefined;
  const text = typeof said === "string" ? said : jsonTextAt(response, `${at}.response`);
  const media = partsAt(fieldsUnder(part, "functionResponse"), at, parseContent);
  return {
    role: "tool",
    callId: optionalStringAt(id, `${at}.id`),
    name: optionalStringAt(name, `${at}.name`),
    outcome: response.error ? "error" : "ok",
    content: media.length > 0 ? [{ type: "text", text }, ...media] : text,
    ...keep(DIALECT, {
      ...nested("functionResponse", extra),
      // Whether the text is the whole response as JSON, and whether the media were inside it.
      ...(typeof said !== "string" && { json: true }),
      ...(media.length > 0 && { holdsMedia: true }),
    }),
  };
}

export function parseModelPart(part: JsonObject, path: string): NewPart {
  const { functionCall, ...rest } = part;
  if (functionCall !== undefined) {
    const at = `${path}.functionCall`;
    const { id, name, args = {}, ...extra } = objectAt(functionCall, at);
    return {
      type: "call",
      id: optionalStringAt(id, `${at}.id`),
      name: stringAt(name, `${at}.name`),
      arguments: jsonTextAt(args, `${at}.args`),
      ...keep(DIALECT, { ...rest, ...nested("functionCall", extra) }),
    };
  }
  if (part.thought === true && part.text !== undefined) return { ...textPart(DIALECT, part, path), type: "reasoning" };
  const call = part.executableCode ?? part.toolCall;
  const half = call ?? part.codeExecutionResult ?? part.toolResponse;
  if (!isJsonObject(half)) return parseContent(part, path);
  const name = half.toolType ?? "code execution";
  const detail = half.code ?? half.output ?? half.args ?? half.response;
  return providerToolPart(DIALECT, part, { tool: call ? "call" : "result", id: half.id, name, detail });
}

function parseContent(part: JsonObject, path: string): NewContentPart {
  if (part.text !== undefined) return textPart(DIALECT, part, path);
  const key = part.inlineData === undefined ? "fileData" : "inlineData";
  const { [key]: held, ...outer } = part;
  if (held === undefined) return { type: "opaque", dialect: DIALECT, data: part };
  const at = `${path}.${key}`;
  const { mimeType, data, fileUri, ...extra } = objectAt(held, at);
  const from = { dialect: DIALECT, block: part, rest: { ...outer, ...nested(key, extra) } } as const;
  if (key === "inlineData") {
    // Python's client writes the URL-safe alphabet.
    const base64 = stringAt(data, `${at}.data`).replaceAll("-", "+").replaceAll("_", "/");
    return base64Part(from, stringAt(mimeType, `${at}.mimeType`), base64);
  }
  const url = stringAt(fileUri, `${at}.fileUri`);
  if (typeof mimeType === "string" && PUBLIC_LINK.test(url)) return urlPart(from, url, mimeType);
  return { type: "opaque", dialect: DIALECT, data: part, text: `[file at ${url}]` };
}
