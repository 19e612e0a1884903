import {
  type ContentPart,
  isJsonObject,
  type JsonObject,
  type MediaPart,
  type Native,
  type OpaquePart,
  type UrlPart,
} from "@runledger/events";
import type { FilePart, ImagePart, TextPart, ToolResultPart } from "ai";
import { fieldsUnder, parseJson } from "../json.ts";
import type { ToolResult } from "../prompt.ts";
import { asText, joinedText, verbatim } from "../repair/body.ts";
import { cleanParsed, emptyResult, FAILED } from "../repair/calls.ts";
import { base64Of, isImage } from "../repair/media.ts";
import { nativeFields, opaqueData } from "../repair/native.ts";
import { cleanText } from "../repair/text.ts";
import type { RenderTarget } from "../target.ts";

export const DIALECT = "ai-sdk";

type Output = ToolResultPart["output"];
type OutputPart = Extract<Output, { type: "content" }>["value"][number];
export type Options = Pick<TextPart, "providerOptions">;

/** The types of opaque tool output that can be sent back. The SDK refuses any type that it does not know. */
const OUTPUT_TYPES = /^((image-)?file-(id|reference)|custom)$/;

/** `{ providerOptions }` from `fields`, if it has any. */
export function optionsIn({ providerOptions }: JsonObject): Options {
  const isByProvider = isJsonObject(providerOptions) && Object.values(providerOptions).every(isJsonObject);
  return isByProvider ? verbatim({ providerOptions }) : {};
}

export function optionsOf(holder: { native?: Native }): Options {
  return optionsIn(nativeFields(DIALECT, holder));
}

export function textParts(part: ContentPart): TextPart[] {
  const text = asText(part);
  return text === undefined ? [] : [{ type: "text", text, ...(part.type === "text" && optionsOf(part)) }];
}

/** A copy of an opaque part that is an uploaded or inline-text file. One with other data could not be decoded. */
export function opaqueFile(part: OpaquePart): JsonObject | undefined {
  const block = opaqueData(DIALECT, part);
  return block && /^(file|image)$/.test(String(block.type)) && isJsonObject(block.data ?? block.image)
    ? block
    : undefined;
}

function sourceOf(part: MediaPart | UrlPart, target: RenderTarget): string {
  return part.type === "url" ? part.url : base64Of(part, target);
}

function filenameOf({ filename }: MediaPart | UrlPart): { filename?: string } {
  return filename === undefined ? {} : { filename: cleanText(filename) };
}

export function filePart(part: MediaPart | UrlPart, target: RenderTarget): FilePart {
  const { mediaType = "image/*" } = part;
  return { type: "file", data: sourceOf(part, target), mediaType, ...filenameOf(part), ...optionsOf(part) };
}

export function userParts(part: ContentPart, target: RenderTarget): (TextPart | ImagePart | FilePart)[] {
  if (part.type === "text") return textParts(part);
  if (part.type === "opaque") {
    const file = opaqueFile(part);
    return file ? [verbatim(file)] : textParts(part);
  }
  if (!isImage(part) || nativeFields(DIALECT, part).type === "file") return [filePart(part, target)];
  const { mediaType } = part;
  return [{ type: "image", image: sourceOf(part, target), ...(mediaType && { mediaType }), ...optionsOf(part) }];
}

function outputParts(part: ContentPart, target: RenderTarget): OutputPart[] {
  if (part.type === "text") return textParts(part);
  if (part.type === "opaque") {
    const block = opaqueData(DIALECT, part);
    return block && (OUTPUT_TYPES.test(String(block.type)) || opaqueFile(part)) ? [verbatim(block)] : textParts(part);
  }
  const options = optionsOf(part);
  if (part.type === "url") {
    const { url, mediaType } = part;
    return [isImage(part) ? { type: "image-url", url, ...options } : { type: "file-url", url, mediaType, ...options }];
  }
  const held = { data: base64Of(part, target), mediaType: part.mediaType, ...options };
  return [isImage(part) ? { type: "image-data", ...held } : { type: "file-data", ...held, ...filenameOf(part) }];
}

/** A result in the form that it came in, if it still has that form. */
export function outputOf(result: ToolResult, target: RenderTarget): Output {
  const fields = fieldsUnder(nativeFields(DIALECT, result), "output");
  const options = optionsIn(fields);
  const ok = result.outcome === "ok";
  const parts = result.content.flatMap((part) => outputParts(part, target));
  if (parts.some((part) => part.type !== "text" || fields.type === "content")) {
    return { type: "content", value: result.outcome === "error" ? [{ type: "text", text: FAILED }, ...parts] : parts };
  }
  const text = joinedText(result.content, target);
  if (fields.type === "execution-denied") return { type: fields.type, ...(text && { reason: text }), ...options };
  const value = String(fields.type).endsWith("json") ? parseJson(text) : undefined;
  if (value !== undefined)
    return verbatim({ type: ok ? "json" : "error-json", ...cleanParsed({ value }, text), ...options });
  return { type: ok ? "text" : "error-text", value: text || emptyResult(result, target), ...options };
}
