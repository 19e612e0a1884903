import { type ContentPart, isJsonObject, type JsonObject, type MediaPart, type UrlPart } from "@runledger/events";
import type { ChatCompletionContentPart, ChatCompletionContentPartText } from "openai/resources/chat/completions";
import { fieldsUnder, pick } from "../json.ts";
import { asText, verbatim } from "../repair/body.ts";
import { base64Of, isImage, urlOf } from "../repair/media.ts";
import { nativeFields } from "../repair/native.ts";
import { cleanText, exactCopy } from "../repair/text.ts";
import type { RenderTarget } from "../target.ts";

/** The native fields to send back. Only known ones are sent, since harnesses store their own beside the API's. */
function partFields(fields: JsonObject, { capabilities }: RenderTarget): JsonObject {
  return pick(fields, ["prompt_cache_breakpoint", ...(capabilities.maxCacheMarkers ? ["cache_control"] : [])]);
}

/** Blocks that are opaque only when they are malformed. */
const RULED_TYPES = new Set(["text", "refusal", "image_url", "input_audio"]);

export function textParts(part: ContentPart, target: RenderTarget): ChatCompletionContentPartText[] {
  const text = asText(part);
  if (text === undefined) return [];
  return [
    {
      type: "text",
      text,
      ...(part.type === "text" && part.native && partFields(nativeFields("openai-chat", part), target)),
    },
  ];
}

/** A part as a user's message can hold it. */
export function userParts(part: ContentPart, target: RenderTarget): ChatCompletionContentPart[] {
  if (part.type === "text") return textParts(part, target);
  if (part.type === "opaque") {
    const block =
      part.dialect === "openai-chat" && isJsonObject(part.data) && isSendable(part.data) && exactCopy(part.data);
    return block ? [verbatim(block)] : textParts(part, target);
  }
  return [mediaPart(part, target)];
}

function isSendable(block: JsonObject): boolean {
  const isUndecoded = String(fieldsUnder(block, "file").file_data).startsWith("data:");
  return typeof block.type === "string" && !RULED_TYPES.has(block.type) && !isUndecoded;
}

function mediaPart(part: MediaPart | UrlPart, target: RenderTarget): ChatCompletionContentPart {
  const fields = nativeFields("openai-chat", part);
  const outer = partFields(fields, target);
  if (part.type === "media" && part.mediaType.startsWith("audio/")) {
    const format = part.mediaType === "audio/mpeg" ? "mp3" : "wav";
    return { type: "input_audio", input_audio: { data: base64Of(part, target), format }, ...outer };
  }
  const url = urlOf(part, target);
  if (isImage(part)) {
    return { type: "image_url", image_url: { url, ...pick(fieldsUnder(fields, "image_url"), ["detail"]) }, ...outer };
  }
  return { type: "file", file: { filename: cleanText(part.filename || "document.pdf"), file_data: url }, ...outer };
}

/** Where compatible servers put a model's reasoning. */
export const REASONING_FIELDS = ["reasoning_content", "reasoning"] as const;
