import { imageSizeOf, type Json, type MediaPart } from "@runledger/events";
import { objectOf } from "@runledger/formats";

/** Providers scale an image down until it costs about this much. */
export const MAX_IMAGE_TOKENS = 1600;

/** A shorter string is an id or a word. */
const MIN_BASE64_LENGTH = 200;
/** An image's header lies within this much of its base64. */
const HEADER_LENGTH = 128 * 1024;

/** How the base64 of a file starts, by its type. */
const SIGNATURES: readonly (readonly [start: RegExp, mediaType: string])[] = [
  [/^(iVBORw0KGg|\/9j\/|R0lGOD|UklGR.{6}XRUJQ)/, "image/*"],
  [/^JVBERi0/, "application/pdf"],
  [/^(UklGR|SUQzA|SUQzB|T2dnUw|ZkxhQw)/, "audio/*"],
];

export function mediaTokens(media: Pick<MediaPart, "mediaType" | "bytes" | "width" | "height">): number {
  const { mediaType, bytes, width, height } = media;
  if (mediaType.startsWith("image/")) {
    const tokens = width && height ? Math.ceil((width * height) / 750) : MAX_IMAGE_TOKENS;
    // Some providers charge a whole tile for the smallest image.
    return Math.min(MAX_IMAGE_TOKENS, Math.max(258, tokens));
  }
  // A rough guess for documents and audio, which holds until the provider reports its own count.
  const bytesPerToken = mediaType.startsWith("text/") ? 3 : mediaType === "application/pdf" ? 50 : 500;
  return Math.max(100, Math.ceil(bytes / bytesPerToken));
}

/** A provider's block as JSON text without the media that it holds as base64, and the tokens of those media. */
export function withoutMedia(data: Json): { text: string; tokens: number } {
  let tokens = 0;
  const text = JSON.stringify(data, function (this: unknown, key: string, value: unknown): unknown {
    if (typeof value !== "string" || value.length < MIN_BASE64_LENGTH) return value;
    const [prefix = "", named] = /^data:([^;,]*)[^,]*;base64,/.exec(value.slice(0, MIN_BASE64_LENGTH)) ?? [];
    const start = value.slice(prefix.length, HEADER_LENGTH);
    const mediaType = named ?? mediaTypeOf(this, key, start);
    if (mediaType === undefined) return value;
    const bytes = ((value.length - prefix.length) * 3) / 4;
    tokens += mediaTokens({ mediaType, bytes, ...imageSizeOf(Buffer.from(start, "base64")) });
    return "";
  });
  return { text, tokens };
}

/** The type of the media whose base64 starts so, if it is that. Encrypted text is base64 too, but has no type. */
function mediaTypeOf(holder: unknown, key: string, start: string): string | undefined {
  if (/[^\w+/=-]/.test(start)) return undefined;
  const { type, media_type, mediaType, mime_type, mimeType } = objectOf(holder);
  const declared = key === "data" ? (media_type ?? mediaType ?? mime_type ?? mimeType) : undefined;
  if (typeof declared === "string") return declared;
  if (type === "image_generation_call" && key === "result") return "image/*";
  return SIGNATURES.find(([pattern]) => pattern.test(start))?.[1];
}
