import { asBuffer, describeMedia, type MediaPart, type UrlPart } from "@runledger/events";
import type { Capabilities } from "../capabilities.ts";
import type { RenderTarget } from "../target.ts";
import { cleanText, whereToRead } from "./text.ts";

export function isImage(part: MediaPart | UrlPart): boolean {
  return part.mediaType?.startsWith("image/") ?? true;
}

export function base64Of(part: MediaPart, target: RenderTarget): string {
  return asBuffer(target.media(part.digest)).toString("base64");
}

/** A link as it is, and bytes as a `data:` URL. */
export function urlOf(part: MediaPart | UrlPart, target: RenderTarget): string {
  return part.type === "url" ? part.url : `data:${part.mediaType};base64,${base64Of(part, target)}`;
}

export const WRONG_PLACE = "it cannot be sent in this place";

/** What the model reads where media cannot be sent. */
export function describeOmitted(part: MediaPart | UrlPart, reason: string, ref?: string): string {
  // A data URL can be megabytes long.
  const what =
    part.type === "media" ? describeMedia(part) : `[${part.mediaType ?? "media"} at ${part.url.slice(0, 2000)}]`;
  const name = part.filename === undefined ? "" : ` (${part.filename})`;
  return cleanText(`${what}${name} is not shown: ${reason}.${whereToRead(ref)}`);
}

/**
 * Admits a request's media in order, so that a later image never changes an earlier block. At a limit the newest are
 * therefore refused. Removing the oldest to make room is the planner's decision, and is recorded.
 */
export class MediaGate {
  readonly #limits: Capabilities;
  #images = 0;
  #longestSide = 0;

  constructor(limits: Capabilities) {
    this.#limits = limits;
  }

  /** Counts `part` as sent, or says why it cannot be. */
  refusal(part: MediaPart | UrlPart): string | undefined {
    const { mediaTypes, maxImageBytes = Number.POSITIVE_INFINITY } = this.#limits;
    const known = part.mediaType === undefined || part.mediaType === "image/*" || mediaTypes.includes(part.mediaType);
    if (!known) return "the model does not take this type";
    if (part.type === "url") {
      if (!/^https?:\/\/\S\S*$/.test(part.url) || cleanText(part.url) !== part.url) return "it cannot be fetched";
      if (isImage(part)) return this.imageRefusal();
      return this.#limits.imageLinksOnly ? "only an image can be sent as a link" : undefined;
    }
    if (part.bytes === 0) return "it is empty";
    if (!isImage(part)) return undefined;
    if (part.bytes > maxImageBytes) return `it is over ${maxImageBytes} bytes`;
    return this.imageRefusal(Math.max(part.width ?? 0, part.height ?? 0));
  }

  /** The same for an image of which only the longer side is known, or nothing. */
  imageRefusal(side = 0): string | undefined {
    const { maxImages, maxImageSide = Number.POSITIVE_INFINITY, manyImages } = this.#limits;
    if (side > maxImageSide) return `it is over ${maxImageSide} pixels a side`;
    const longestSide = Math.max(this.#longestSide, side);
    const limit = manyImages && longestSide > manyImages.maxSide ? Math.min(manyImages.count, maxImages) : maxImages;
    if (this.#images >= limit) return "the request holds too many images";
    this.#images++;
    this.#longestSide = longestSide;
    return undefined;
  }
}
