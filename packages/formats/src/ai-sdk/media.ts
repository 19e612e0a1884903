import { isAnyArrayBuffer, isUint8Array } from "node:util/types";
import { asBuffer, isJsonObject, type JsonObject, type NewContentPart } from "@runledger/events";
import { keep, malformed, optionalStringAt } from "../parsing/fields.ts";
import { base64Part, named, urlPart } from "../parsing/parts.ts";

const DIALECT = "ai-sdk";

/** How each image format begins. The SDK lets an image go without its media type. */
const IMAGE_HEADS = [
  ["image/png", /^.PNG/s],
  ["image/jpeg", /^\xff\xd8/],
  ["image/gif", /^GIF8/],
  ["image/webp", /^RIFF.{4}WEBP/s],
] as const;

/** A part whose field `key` holds bytes, base64 or a URL. */
export function parseMedia(block: JsonObject, path: string, key: string): NewContentPart {
  const { [key]: held, mediaType: declared, filename: name, originalUrl, ...rest } = block;
  // AI SDK 7 tags what it holds, which can also be text or a reference to an uploaded file.
  const value: unknown = isJsonObject(held) ? (held.data ?? held.url) : held;
  if (isJsonObject(held) && value === undefined) {
    const text = typeof held.text === "string" ? held.text : "[file that only its provider can read]";
    return { type: "opaque", dialect: DIALECT, data: block, text };
  }
  const written = optionalStringAt(declared, `${path}.mediaType`);
  const mediaType = written === "image" || written === "image/*" ? undefined : written;
  const filename = optionalStringAt(name, `${path}.filename`);
  // Parsing a URL can change it, so the SDK keeps the text that it was given beside it.
  const source = value instanceof URL ? ((isJsonObject(held) ? held.originalUrl : originalUrl) ?? value.href) : value;
  if (typeof source === "string") {
    const from = { dialect: DIALECT, block: { ...block, [key]: source }, rest, filename } as const;
    if (/^[a-z][a-z\d+.-]{0,30}:/i.test(source)) return urlPart(from, source, mediaType);
    return base64Part(from, mediaType || sniff(Buffer.from(source.slice(0, 16), "base64")), source);
  }
  const data = isAnyArrayBuffer(source) ? new Uint8Array(source) : source;
  if (!isUint8Array(data)) throw malformed(`${path}.${key}`, "bytes, base64 or a URL is required");
  return { type: "media", mediaType: mediaType || sniff(data), data, ...named(filename), ...keep(DIALECT, rest) };
}

/** A part whose `data` is base64 or a URL's text, where it was bytes or a URL. */
export function withJsonData(block: JsonObject): JsonObject {
  const held: unknown = isJsonObject(block.data) ? (block.data.data ?? block.data.url ?? block.data) : block.data;
  const data = isAnyArrayBuffer(held) ? new Uint8Array(held) : held;
  if (isUint8Array(data)) return { ...block, data: asBuffer(data).toString("base64") };
  return data instanceof URL ? { ...block, data: data.href } : block;
}

function sniff(bytes: Uint8Array): string {
  const head = asBuffer(bytes).toString("latin1", 0, 12);
  return IMAGE_HEADS.find(([, pattern]) => pattern.test(head))?.[0] ?? "application/octet-stream";
}
