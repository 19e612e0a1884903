import { isJsonObject, type Json, type JsonObject } from "@runledger/events";
import { objectOf, objectsOf } from "@runledger/formats";

// LangChain's content blocks as parts of the ai-sdk dialect, and back. Whatever the dialect has no field for travels in
// a part's `providerOptions.langchain`.

const MEDIA = /^(input_)?(image|image_url|file|document|audio|video)$/;
/** Where the bytes or the link are, in LangChain's own blocks and in the providers' blocks that it lets through. */
const SOURCES: readonly (readonly [key: string, inner?: string])[] = [
  ["image_url", "url"],
  ["source", "data"],
  ["source", "url"],
  ["file", "file_data"],
  ["input_audio", "data"],
  ["image_url"],
  ["file_data"],
  ["file_url"],
  ["data"],
  ["url"],
];
const THOUGHTS = new Map<unknown, string>([
  ["thinking", "thinking"],
  ["reasoning", "reasoning"],
  ["redacted_thinking", "thinking"],
]);

export function carrying(langchain: JsonObject): JsonObject {
  return Object.keys(langchain).length > 0 ? { providerOptions: { langchain } } : {};
}

export function carriedBy(part: JsonObject): JsonObject {
  return objectOf(objectOf(part.providerOptions).langchain);
}

export function blocksOf(content: Json | undefined): JsonObject[] {
  const all = Array.isArray(content) ? content : [content];
  return objectsOf(all.map((each) => (typeof each === "string" ? { type: "text", text: each } : each)));
}

export function partOf(block: JsonObject, role: "user" | "assistant" | "tool"): JsonObject {
  const { type, text, index: _, ...rest } = block;
  if (type === "text" && typeof text === "string") return { type, text, ...carrying(rest) };
  const key = role === "assistant" && THOUGHTS.get(type);
  if (key) {
    const { [key]: thought = "", ...others } = block;
    return { type: "reasoning", text: thought, ...carrying({ block: others, ...(key in block && { key }) }) };
  }
  // The dialect has no custom part for user messages, so an unknown block travels as an empty file reference.
  const other: JsonObject =
    role === "user"
      ? { type: "file", mediaType: "application/octet-stream", data: { type: "reference", reference: {} } }
      : { type: "custom", kind: "langchain.block" };
  return mediaPart(block) ?? { ...other, ...carrying({ block }) };
}

function mediaPart(block: JsonObject): JsonObject | undefined {
  const source = objectOf(block.source);
  if (!MEDIA.test(String(block.type)) || source.type === "text") return undefined;
  for (const [key, inner] of SOURCES) {
    const data = inner ? objectOf(block[key])[inner] : block[key];
    if (typeof data !== "string") continue;
    const { format } = objectOf(block.input_audio);
    const usual = String(block.type).includes("image") ? "image/*" : "application/pdf";
    const mediaType = block.mimeType ?? block.mime_type ?? source.media_type ?? (format ? `audio/${format}` : usual);
    const place = { key, ...(inner && { inner }), ...(data.startsWith("data:") && { dataUrl: true }) };
    return { type: "file", data, mediaType, ...carrying({ block: filled(block, place, ""), ...place }) };
  }
  return undefined;
}

function filled(block: JsonObject, { key, inner }: JsonObject, value: Json): JsonObject {
  if (typeof key !== "string") return block;
  return { ...block, [key]: typeof inner === "string" ? { ...objectOf(block[key]), [inner]: value } : value };
}

/** Whether this is media that did not come from LangChain, such as an image that Read has fetched. */
export function isForeignMedia(part: JsonObject): boolean {
  return typeof (part.data ?? part.image ?? part.url) === "string" && carriedBy(part).block === undefined;
}

/** The block that a part was made from. Another framework's part gives a standard block, or none. */
export function blocksFor(part: JsonObject): JsonObject[] {
  const { state: _, ...carried } = carriedBy(part);
  const { type, text = "", mediaType = "image/*", filename } = part;
  if (type === "text") return [{ type, text, ...carried }];
  const source = part.data ?? part.image ?? part.url ?? text;
  if (isJsonObject(carried.block)) {
    const isLink = String(source).startsWith("data:");
    return [filled(carried.block, carried, carried.dataUrl && !isLink ? `data:${mediaType};base64,${source}` : source)];
  }
  if (!isForeignMedia(part)) return [];
  return [
    {
      type: /^(image|audio|video)\//.exec(String(mediaType))?.[1] ?? "file",
      [/^[a-z]+:/i.test(String(source)) ? "url" : "data"]: source,
      mimeType: mediaType,
      metadata: { filename: filename ?? "attachment" },
    },
  ];
}
