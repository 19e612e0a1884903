import { isJsonObject, type Json, type JsonObject } from "@runledger/events";
import { objectOf, objectsOf } from "@runledger/formats";
import { asProviderData } from "./json.ts";

// The blocks inside a message or a tool's result, between the SDK's shape and the Responses API's.

export function contentToWire(content: Json | undefined): Json {
  if (typeof content === "string") return content;
  if (isJsonObject(content) && content.type === "text") return content.text ?? "";
  return objectsOf(Array.isArray(content) ? content : [content]).map(blockToWire);
}

export function contentFromWire(content: Json | undefined): Json {
  return typeof content === "string" ? content : objectsOf(content).map(blockFromWire);
}

function blockToWire({ providerData, promptCacheBreakpoint, ...block }: JsonObject): JsonObject {
  const extra = { ...objectOf(providerData), prompt_cache_breakpoint: promptCacheBreakpoint };
  switch (block.type) {
    case "text":
      return { ...extra, type: "input_text", text: block.text };
    case "image":
    case "input_image": {
      const { url, id } = sourceOf(block.image ?? block.imageUrl, block);
      return { ...extra, type: "input_image", image_url: url, file_id: id, detail: block.detail };
    }
    case "file":
    case "input_file": {
      const { url, id } = sourceOf(block.file ?? block.fileData ?? block.fileUrl, block);
      const key = /^https?:/.test(String(url)) ? "file_url" : "file_data";
      const filename = block.filename ?? objectOf(block.file).filename ?? objectOf(providerData).filename;
      return { ...extra, type: "input_file", [key]: url, file_id: id, filename };
    }
    case "audio": {
      const audio = { ...objectOf(objectOf(providerData).input_audio), data: block.audio };
      return { ...extra, type: "input_audio", input_audio: block.format ? { ...audio, format: block.format } : audio };
    }
    default:
      return { ...extra, ...block };
  }
}

/** The SDK takes media as a URL, as `{ url }`, as `{ data, mediaType }` or as an uploaded file's id. */
function sourceOf(source: Json | undefined, block: JsonObject): { url?: Json; id?: Json } {
  if (typeof source === "string") return { url: source };
  const { url, id, fileId = block.fileId, data = block.data, mediaType = block.mediaType } = objectOf(source);
  if (typeof data !== "string") return { url, id: id ?? fileId };
  return { url: mediaType && !data.startsWith("data:") ? `data:${mediaType};base64,${data}` : data };
}

function blockFromWire({ type, prompt_cache_breakpoint, ...block }: JsonObject): JsonObject {
  const own = (fields: JsonObject, rest: JsonObject): JsonObject => ({
    type,
    ...fields,
    promptCacheBreakpoint: prompt_cache_breakpoint,
    ...asProviderData(rest),
  });
  switch (type) {
    case "input_image": {
      const { image_url, file_id, detail, ...rest } = block;
      return own({ image: image_url ?? { id: file_id }, detail }, rest);
    }
    case "input_file": {
      const { file_data, file_url, file_id, filename, ...rest } = block;
      return own({ file: file_data ?? (file_url ? { url: file_url } : { id: file_id }), filename }, rest);
    }
    case "input_audio": {
      const { input_audio, ...rest } = block;
      const { data, format } = objectOf(input_audio);
      return own({ type: "audio", audio: data, format }, rest);
    }
    default: {
      const key = type === "refusal" ? "refusal" : "text";
      const { [key]: said, ...rest } = block;
      return own({ [key]: said }, rest);
    }
  }
}
