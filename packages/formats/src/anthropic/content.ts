import type {
  ContentBlockParam,
  DocumentBlockParam,
  ImageBlockParam,
  TextBlockParam,
} from "@anthropic-ai/sdk/resources/messages/messages";
import {
  type ContentPart,
  isJsonObject,
  type JsonObject,
  type MediaPart,
  type Native,
  type OpaquePart,
  type UrlPart,
} from "@runledger/events";
import { fieldsUnder } from "../json.ts";
import { asText, verbatim } from "../repair/body.ts";
import { base64Of, isImage } from "../repair/media.ts";
import { nativeFields } from "../repair/native.ts";
import { exactCopy } from "../repair/text.ts";
import type { RenderTarget } from "../target.ts";
import { serverToolHalf } from "./server-tools.ts";

/** Block types that the renderer validates itself. An opaque part may not have one, or it would skip those checks. */
const RULED_TYPES = new Set(["text", "thinking", "redacted_thinking", "tool_use", "tool_result"]);

/** The native fields to send back on a block, without `message`, which holds those of the enclosing message. */
export function blockFields(holder: { native?: Native }): JsonObject {
  const { message: _, ...fields } = nativeFields("anthropic", holder);
  return fields;
}

export function textBlocks(part: ContentPart): TextBlockParam[] {
  const text = asText(part);
  if (text === undefined) return [];
  return [{ ...(part.type === "text" && blockFields(part)), type: "text", text }];
}

/** A copy of an opaque part's block, if it is one that this API can be sent. */
export function opaqueBlock({ dialect, data }: OpaquePart): JsonObject | undefined {
  if (dialect !== "anthropic" || !isJsonObject(data)) return undefined;
  if (typeof data.type !== "string" || RULED_TYPES.has(data.type)) return undefined;
  // Base64 is opaque only when it could not be decoded.
  return fieldsUnder(data, "source").type === "base64" ? undefined : exactCopy(data);
}

/** A part of a user's message or of a result. */
export function inputBlocks(part: ContentPart, target: RenderTarget): ContentBlockParam[] {
  if (part.type === "text") return textBlocks(part);
  if (part.type === "opaque") {
    const block = opaqueBlock(part);
    return block && !serverToolHalf(block) && block.type !== "compaction" ? [verbatim(block)] : textBlocks(part);
  }
  return [mediaBlock(part, target)];
}

function mediaBlock(part: MediaPart | UrlPart, target: RenderTarget): ImageBlockParam | DocumentBlockParam {
  const fields = blockFields(part);
  const source: JsonObject =
    part.type === "url"
      ? { type: "url", url: part.url }
      : { type: "base64", media_type: part.mediaType, data: base64Of(part, target) };
  // The SDK lists the media types in its types; here the capabilities do.
  const type = isImage(part) ? "image" : "document";
  return verbatim({ ...fields, type, source: { ...fieldsUnder(fields, "source"), ...source } });
}
