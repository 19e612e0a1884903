import {
  type Dialect,
  decodeBase64,
  type Json,
  type JsonObject,
  type NewContentPart,
  type OpaquePart,
  partsOf,
  type TextPart,
  type ToolDefinition,
} from "@runledger/events";
import { keep, malformed, objectAt, optionalStringAt, stringAt } from "./fields.ts";

const EXCERPT_LENGTH = 300;

export function textPart(dialect: Dialect, block: JsonObject, path: string): TextPart {
  const { type: _, text, ...rest } = block;
  return { type: "text", text: stringAt(text, `${path}.text`), ...keep(dialect, rest) };
}

export function opaquePart(dialect: Dialect, block: JsonObject, path: string): OpaquePart {
  stringAt(block.type, `${path}.type`);
  return { type: "opaque", dialect, data: block };
}

/** Where a block of media came from, and what else it held. */
export interface MediaBlock {
  dialect: Dialect;
  block: JsonObject;
  rest: JsonObject;
  filename?: string;
}

/** Media from base64. Text that would not encode back to itself stays as it came. */
export function base64Part(from: MediaBlock, mediaType: string, base64: string): NewContentPart {
  const { dialect, block, rest, filename } = from;
  const data = decodeBase64(base64);
  if (data && mediaType) return { type: "media", mediaType, data, ...named(filename), ...keep(dialect, rest) };
  return { type: "opaque", dialect, data: block, text: `[${mediaType || "media"} that could not be decoded]` };
}

/** Media from a `data:` URL, or a link from any other. */
export function urlPart(from: MediaBlock, url: string, mediaType?: string): NewContentPart {
  const header = /^data:([^,]*);base64,/.exec(url);
  if (header) return base64Part(from, header[1] ?? "", url.slice(header[0].length));
  return {
    type: "url",
    url,
    ...(mediaType && { mediaType }),
    ...named(from.filename),
    ...keep(from.dialect, from.rest),
  };
}

export function named(filename: string | undefined): { filename?: string } {
  return filename === undefined ? {} : { filename };
}

/** One half of a tool that the provider ran. */
export function providerToolPart(
  dialect: Dialect,
  data: JsonObject,
  half: { tool: "call" | "result"; id: Json | undefined; name: Json | undefined; detail: Json | undefined },
): OpaquePart {
  const { tool, id, name, detail } = half;
  const lead = tool === "call" ? `The provider ran ${name}` : `Result from the provider (${name})`;
  const text = `[${lead}${detail === undefined ? "" : `: ${excerpt(detail)}`}]`;
  // Without an id it cannot be paired, so it is not marked as a call or a result.
  return { type: "opaque", dialect, data, text, ...(typeof id === "string" && { tool, group: id }) };
}

/** The start of a value as JSON, without encrypted fields. */
export function excerpt(value: Json): string {
  const text = JSON.stringify(value, (key, child) => (key.startsWith("encrypted_") ? undefined : child));
  return text.length <= EXCERPT_LENGTH ? text : `${text.slice(0, EXCERPT_LENGTH).replace(/\p{Surrogate}$/u, "")}…`;
}

/**
 * The parts of a message that is about to be joined with others. Its first part marks where it began, and holds the
 * message's own fields, in `native.fields.message`.
 */
export function markStart(dialect: Dialect, content: string | NewContentPart[], message: JsonObject): NewContentPart[] {
  const parts = partsOf(content);
  const [first, ...others] = parts;
  if (!first || first.type === "opaque") return [{ type: "text", text: "", ...keep(dialect, { message }) }, ...parts];
  return [{ ...first, ...keep(dialect, { ...first.native?.fields, message }) }, ...others];
}

/** A function's definition, whose schema lies under `schemaKey`. `leftOver` places its other fields. */
export function functionTool(
  dialect: Dialect,
  definition: JsonObject,
  path: string,
  schemaKey: string,
  leftOver: (rest: JsonObject) => JsonObject = (rest) => rest,
): ToolDefinition {
  const { name: rawName, description: rawDescription, [schemaKey]: schema, ...rest } = definition;
  const name = stringAt(rawName, `${path}.name`);
  if (!name) throw malformed(`${path}.name`, "a tool needs a name");
  const description = optionalStringAt(rawDescription, `${path}.description`);
  return {
    name,
    ...(description !== undefined && { description }),
    ...(schema !== undefined && schema !== null && { parameters: objectAt(schema, `${path}.${schemaKey}`) }),
    ...keep(dialect, leftOver(rest)),
  };
}

export function opaqueTool(dialect: Dialect, data: JsonObject, name: Json | undefined): ToolDefinition {
  return { type: "opaque", ...(typeof name === "string" && { name }), dialect, data };
}
