// Messages in the JSON form of the GenAI conventions. An attribute cannot nest, so each holds JSON text.
import {
  type CallPart,
  type Dialect,
  hasCode,
  type JsonObject,
  type NewPart,
  type Part,
  partsOf,
  stringifyExact,
  type ToolDefinition,
} from "@runledger/events";
import { parseJson, parseRequest } from "@runledger/formats";
import type { Attributes, Mask } from "./span.ts";

type Content = string | (Part | NewPart)[];

export type Message =
  { role: "user" | "system" | "assistant"; content: Content } | { role: "tool"; callId?: string; content: Content };

/** What a model was given. */
export interface Input {
  system?: Content;
  tools?: ToolDefinition[];
  messages: Message[];
}

/** What a request's body gives the model. An unfitted body may be one that no dialect reads. */
export function inputOf(dialect: Dialect, body: unknown): Input | undefined {
  try {
    return parseRequest(dialect, body);
  } catch (error) {
    if (hasCode(error, "invalid_input")) return undefined;
    throw error;
  }
}

export function inputAttributes({ system, tools = [], messages }: Input, mask: Mask): Attributes {
  // The conventions advise against the tools' descriptions and schemas, for their size.
  const named = tools.flatMap(({ type = "function", name }) => (name === undefined ? [] : [{ type, name }]));
  return {
    "gen_ai.system_instructions": system?.length ? stringifyExact(partsFor(system, mask)) : undefined,
    "gen_ai.tool.definitions": named.length > 0 ? JSON.stringify(named) : undefined,
    "gen_ai.input.messages": stringifyExact(messages.map((message) => messageFor(message, mask))),
  };
}

export function outputAttributes(content: Content, finishReason: string, mask: Mask): Attributes {
  const message = { role: "assistant", parts: partsFor(content, mask), finish_reason: finishReason };
  return { "gen_ai.output.messages": stringifyExact([message]) };
}

/** A tool's result: its text, or its parts if there is more than text. */
export function resultOf(content: Content, mask: Mask): string | JsonObject[] {
  const parts = partsOf(content);
  const texts = parts.flatMap((part) => (part.type === "text" ? [part.text] : []));
  return texts.length === parts.length ? mask(texts.join("\n")) : partsFor(content, mask);
}

function messageFor(message: Message, mask: Mask): JsonObject {
  const { role, content } = message;
  if (role !== "tool") return { role, parts: partsFor(content, mask) };
  return { role, parts: [{ type: "tool_call_response", id: message.callId, response: resultOf(content, mask) }] };
}

function partsFor(content: Content, mask: Mask): JsonObject[] {
  return partsOf(content).map((part) => partFor(part, mask));
}

/** Media's bytes and a provider's own data are left out: they are large, and no redaction hook has seen them. */
function partFor(part: Part | NewPart, mask: Mask): JsonObject {
  switch (part.type) {
    case "text":
    case "reasoning":
      return { type: part.type, content: mask(part.text) };
    case "call":
      return { type: "tool_call", id: part.id, name: part.name, arguments: argumentsOf(part, mask) };
    case "media":
      return { type: "media", ...kindOf(part.mediaType) };
    case "url":
      return { type: "uri", ...kindOf(part.mediaType), uri: mask(part.url) };
    case "opaque":
      return { type: "opaque" };
  }
}

function argumentsOf({ arguments: written, freeform }: CallPart, mask: Mask): JsonObject[string] {
  const masked = mask(written);
  return (freeform ? undefined : parseJson(masked)) ?? masked;
}

function kindOf(mediaType: string | undefined): JsonObject {
  // A link without a type is an image in every dialect.
  const [modality = "document"] = /^(?:image|audio|video)(?=\/)/.exec(mediaType ?? "image/*") ?? [];
  return { modality, mime_type: mediaType?.endsWith("/*") ? undefined : mediaType };
}
