import type { ContentPart, JsonObject, MediaPart, OpaquePart, UrlPart } from "@runledger/events";
import type { ResponseInputContent, ResponseInputText } from "openai/resources/responses/responses";
import { pick } from "../json.ts";
import { asText, verbatim } from "../repair/body.ts";
import { isImage, urlOf } from "../repair/media.ts";
import { nativeFields, opaqueData } from "../repair/native.ts";
import { cleanText } from "../repair/text.ts";
import type { RenderTarget } from "../target.ts";
import { authorOf, isOutput } from "./authors.ts";

export const DIALECT = "openai-responses";

/** Types that the renderer validates itself. An opaque part may not have one, or it would skip those checks. */
const RULED_TYPES = /^(message|reasoning|refusal|(in|out)put_text|(function|custom_tool)_call|compaction_trigger)/;

/** A copy of an opaque part's item or block, if it is one that this API can be sent. */
export function opaqueItem(part: OpaquePart): JsonObject | undefined {
  const data = opaqueData(DIALECT, part);
  const type = data?.type ?? (typeof data?.id === "string" ? "item_reference" : undefined);
  if (!data || typeof type !== "string" || RULED_TYPES.test(type)) return undefined;
  if (type === "input_image" && !data.file_id && typeof data.image_url !== "string") return undefined;
  if (type === "input_file" && !(data.file_id || data.file_url || data.file_data)) return undefined;
  // A data URL is opaque only when it could not be decoded.
  return String(data.image_url ?? data.file_data).startsWith("data:") ? undefined : data;
}

/** A copy of the part as a top-level item, if it is one, belongs to `role` and does not answer a call. */
export function standaloneItem(part: ContentPart, role: "user" | "system"): JsonObject | undefined {
  const item = part.type === "opaque" ? opaqueData(DIALECT, part) : undefined;
  const type = item?.type;
  if (!item || typeof type !== "string" || type.startsWith("input_") || isOutput(item)) return undefined;
  return authorOf(item, type) === role && (role === "user" || !RULED_TYPES.test(type)) ? item : undefined;
}

export function inputText(part: ContentPart): ResponseInputText[] {
  const text = asText(part);
  const fields = part.type === "text" && pick(nativeFields(DIALECT, part), ["prompt_cache_breakpoint"]);
  return text === undefined ? [] : [{ type: "input_text", text, ...fields }];
}

/** A part of a user's message or of a result. */
export function inputContent(part: ContentPart, target: RenderTarget): ResponseInputContent[] {
  if (part.type === "text") return inputText(part);
  if (part.type !== "opaque") return [mediaContent(part, target)];
  const block = opaqueItem(part);
  const isBlock = typeof block?.type === "string" && block.type.startsWith("input_");
  return isBlock ? [verbatim(block)] : inputText(part);
}

function mediaContent(part: MediaPart | UrlPart, target: RenderTarget): ResponseInputContent {
  const fields = pick(nativeFields(DIALECT, part), ["detail", "prompt_cache_breakpoint"]);
  const url = urlOf(part, target);
  if (isImage(part)) return { type: "input_image", image_url: url, detail: "auto", ...fields };
  if (part.type === "url") return { type: "input_file", file_url: url, ...fields };
  return { type: "input_file", filename: cleanText(part.filename || "document.pdf"), file_data: url, ...fields };
}

/** The text of a lone block that has no other field, which more servers take. Anything else stays as it is. */
export function plain<B extends { type?: unknown }>(blocks: B[]): string | B[] {
  const [only] = blocks;
  const isPlain = only && blocks.length === 1 && Object.keys(only).length === 2;
  return isPlain && "text" in only && typeof only.text === "string" ? only.text : blocks;
}
