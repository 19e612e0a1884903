import * as z from "zod";
import { json, jsonObject } from "./json.ts";

/** The provider APIs that runledger parses and renders. */
export const DIALECTS = ["anthropic", "openai-chat", "openai-responses", "gemini", "ai-sdk"] as const;
/** A provider's API, as the shape of its requests and responses. */
export type Dialect = (typeof DIALECTS)[number];

export const dialect = z.enum(DIALECTS);
export const count = z.int().nonnegative();
export const digest = z.string().regex(/^[0-9a-f]{64}$/, "a SHA-256 in lower-case hex is required");

/**
 * The fields of a provider's block that the neutral form has no place for: signatures, item ids, citations.
 * They go back only to that dialect, and no text transform ever touches them.
 */
export const native = z.strictObject({ dialect: dialect, fields: jsonObject });
export type Native = z.infer<typeof native>;

/** Parts that share a `group` depend on each other across messages, and are kept or dropped together. */
const group = z.string().optional();

const textPart = z.strictObject({ type: z.literal("text"), text: z.string(), native: native.optional() });

const mediaFields = {
  mediaType: z.string().min(1),
  filename: z.string().optional(),
  native: native.optional(),
};

/** An image, document or sound whose bytes are stored once, apart from the event. */
const mediaPart = z.strictObject({
  type: z.literal("media"),
  ...mediaFields,
  digest: digest,
  bytes: count,
  width: count.optional(),
  height: count.optional(),
});

/** Media that the provider fetches. */
const urlPart = z.strictObject({
  type: z.literal("url"),
  url: z.string(),
  ...mediaFields,
  mediaType: mediaFields.mediaType.optional(),
});

const reasoningPart = z.strictObject({ type: z.literal("reasoning"), text: z.string(), native: native.optional() });

/** A call that the application is to run. */
const callPart = z.strictObject({
  type: z.literal("call"),
  /** The provider's id. It may be absent or reused, so it identifies nothing. */
  id: z.string().optional(),
  name: z.string(),
  /** Exactly what the model wrote: JSON text, unless it was cut off or the tool is `freeform`. */
  arguments: z.string(),
  freeform: z.literal(true).optional(),
  /** The redaction hook changed its arguments, so no tool is run with them. */
  redacted: z.literal(true).optional(),
  group: group,
  native: native.optional(),
});

/** A block that only its own dialect understands, such as a provider-run tool. */
const opaquePart = z.strictObject({
  type: z.literal("opaque"),
  dialect: dialect,
  data: json,
  /** `data` as an imported file wrote it, if parsing would change the digits of its numbers. */
  json: z.string().optional(),
  /** Set on the two halves of a tool that the provider ran. */
  tool: z.enum(["call", "result"]).optional(),
  /** What other dialects and summaries are shown in its place. Without it they are shown nothing. */
  text: z.string().optional(),
  group: group,
});

const contentParts = [textPart, mediaPart, urlPart, opaquePart] as const;
const contentPart = z.discriminatedUnion("type", contentParts);
const part = z.discriminatedUnion("type", [...contentParts, reasoningPart, callPart]);

/** What a user, the system or a tool can say. */
export const content = z.union([z.string(), z.array(contentPart)], "a string or an array of parts is required");
/** What a model can say. */
export const modelContent = z.union([z.string(), z.array(part)], "a string or an array of parts is required");

export type TextPart = z.infer<typeof textPart>;
export type MediaPart = z.infer<typeof mediaPart>;
export type UrlPart = z.infer<typeof urlPart>;
export type ReasoningPart = z.infer<typeof reasoningPart>;
export type CallPart = z.infer<typeof callPart>;
export type OpaquePart = z.infer<typeof opaquePart>;
export type ContentPart = z.infer<typeof contentPart>;
/** A part of a message as it is stored: media are named by their digest. */
export type Part = z.infer<typeof part>;

/** Media as it is appended: with its bytes, or their base64. */
export interface NewMediaPart extends Pick<MediaPart, "type" | "mediaType" | "filename" | "native"> {
  data: Uint8Array | string;
}
/** A part of a message or a tool result, as it is appended: media carry their bytes. */
export type NewContentPart = Exclude<ContentPart, MediaPart> | NewMediaPart;
/** A part of a model's answer, as it is appended: media carry their bytes. */
export type NewPart = Exclude<Part, MediaPart> | NewMediaPart;

/** Content as parts, whichever way it was written. */
export function partsOf<P>(value: string | P[]): (P | TextPart)[] {
  return typeof value === "string" ? [{ type: "text", text: value }] : value;
}

/** The calls among `parts`. A call's position in this list is its index. */
export function callsOf(parts: string | readonly (Part | NewPart)[]): CallPart[] {
  return typeof parts === "string" ? [] : parts.filter((each) => each.type === "call");
}

/** The text parts alone, joined as they are. */
export function spokenText(value: string | readonly (Part | NewPart)[]): string {
  return typeof value === "string" ? value : value.map((each) => (each.type === "text" ? each.text : "")).join("");
}

/** One line that stands for media in text. */
export function describeMedia(media: MediaPart): string {
  const size = media.width === undefined ? "" : `, ${media.width}x${media.height}`;
  return `[${media.mediaType}${size}, ${media.bytes} bytes, sha256 ${media.digest}]`;
}

/** Content as one text: what the archive stores and binds, and what a prune's offsets count in. */
export function textOf(value: string | readonly ContentPart[]): string {
  return typeof value === "string" ? value : value.map(partText).join("\n");
}

function partText(each: ContentPart): string {
  switch (each.type) {
    case "text":
      return each.text;
    case "media":
      return describeMedia(each);
    case "url":
      return `[${each.mediaType ?? "media"} at ${each.url}]`;
    case "opaque":
      return JSON.stringify(each.data);
  }
}
