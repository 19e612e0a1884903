import { imageDimensionsFromData } from "image-dimensions";
import { asBuffer, sha256 } from "./bytes.ts";
import { InvalidEventError } from "./errors.ts";
import type { RuntimeEvent } from "./event.ts";
import type { MediaKind } from "./fields.ts";
import { isJsonObject, type JsonObject } from "./json.ts";
import type { ContentPart, MediaPart } from "./parts.ts";

/** Media bytes by their SHA-256. */
export type Blobs = Map<string, Uint8Array>;

/** The bytes of `text`, or `undefined` unless encoding them again gives `text` back. */
export function decodeBase64(text: string): Buffer | undefined {
  const bytes = Buffer.from(text, "base64");
  return bytes.toString("base64") === text ? bytes : undefined;
}

function partsKey(payload: JsonObject): "system" | "content" {
  return "system" in payload ? "system" : "content";
}

/** The size of a new payload's media, without decoding it. Each use counts, since a request repeats it. */
export function mediaBytesIn(payload: unknown): number {
  const parts = isJsonObject(payload) ? payload[partsKey(payload)] : undefined;
  let bytes = 0;
  for (const part of Array.isArray(parts) ? parts : []) {
    const data: unknown = isJsonObject(part) && part.type === "media" ? part.data : undefined;
    if (typeof data === "string" || data instanceof Uint8Array) bytes += Buffer.byteLength(data, "base64");
  }
  return bytes;
}

/** Moves the bytes of a payload's media into `blobs`, and returns the payload with digests in their place. */
export function detachMedia(payload: unknown, blobs: Blobs, path: string): unknown {
  if (!isJsonObject(payload)) return payload;
  const key = partsKey(payload);
  const parts = payload[key];
  if (!Array.isArray(parts)) return payload;
  return { ...payload, [key]: parts.map((part, index) => detach(part, blobs, `${path}.${key}[${index}].data`)) };
}

function detach(part: unknown, blobs: Blobs, path: string): unknown {
  if (!isJsonObject(part) || part.type !== "media") return part;
  const { data, ...rest }: Record<string, unknown> = part;
  // A digest alone is refused: it would let one session show another's media.
  const bytes = typeof data === "string" ? decodeBase64(data) : data instanceof Uint8Array && Buffer.from(data);
  if (!bytes) throw new InvalidEventError(path, "media needs its bytes, as a Uint8Array or padded base64");
  const digest = sha256(bytes);
  blobs.set(digest, bytes);
  return { ...rest, digest, bytes: bytes.length, ...imageSizeOf(bytes) };
}

/** The size of an image in pixels, if its header can be read. */
export function imageSizeOf(bytes: Uint8Array): { width?: number; height?: number } {
  try {
    // The reader ignores a view's offset, so it gets a copy. A header lies within the first megabyte.
    const found = imageDimensionsFromData(new Uint8Array(asBuffer(bytes).subarray(0, 1024 * 1024)));
    return found ? { width: found.width, height: found.height } : {};
  } catch {
    // Damaged media is still a fact to record.
    return {};
  }
}

/** The media that an event names. */
export function mediaOf({ payload }: RuntimeEvent): MediaPart[] {
  const parts = "content" in payload ? payload.content : "system" in payload ? payload.system : undefined;
  return Array.isArray(parts) ? parts.filter((part) => part.type === "media") : [];
}

/** Which kind of media a part is, if any. A provider's block counts if it names a file that the provider holds. */
export function mediaKindOf(part: ContentPart): MediaKind | undefined {
  if (part.type === "text") return undefined;
  const name =
    part.type !== "opaque" ? (part.mediaType ?? "image") : isJsonObject(part.data) ? String(part.data.type) : "";
  const kind = (["image", "audio", "video"] as const).find((each) => name.includes(each));
  return kind ?? (part.type !== "opaque" || /^(input_)?(file|document)$/.test(name) ? "file" : undefined);
}
