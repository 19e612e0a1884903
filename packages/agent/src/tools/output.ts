import { isJsonObject, LIMITS, type NewContentPart, overLimit } from "@runledger/events";
import { outputText, type Written } from "./output-text.ts";

/** Text of this length can be stored even if JSON has to escape all of it. */
export const MAX_KEPT_LENGTH = LIMITS.payloadBytes / 8;

function isPart(part: unknown): boolean {
  if (!isJsonObject(part)) return false;
  if (part.type === "text") return typeof part.text === "string";
  // A bare link is data, as in a list of search results. A provider would fetch it as an image.
  if (part.type === "url") return part.mediaType !== undefined || part.native !== undefined;
  return part.type === "media" || part.type === "opaque";
}

function isParts(value: unknown): value is NewContentPart[] {
  return Array.isArray(value) && value.length > 0 && value.every(isPart);
}

/** What a tool returned, as content: text and parts as they are, and anything else as JSON, if it fits. */
export function contentOf(value: unknown): string | NewContentPart[] {
  if (typeof value === "string" || isParts(value)) return value;
  const { text, isCut } = outputText(value, LIMITS.payloadBytes);
  if (isCut) throw overLimit("The tool's output", LIMITS.payloadBytes, "bytes");
  return text;
}

/** What a tool threw, which need not be an `Error`. */
export function errorText(error: unknown): string {
  return error instanceof Error ? error.message || error.name : fallbackContent(error).text;
}

/** For output that the ledger refuses. The tool has run, so its outcome must be recorded in some form. */
export function fallbackContent(value: unknown): Written {
  const { text, isCut } = outputText(value, MAX_KEPT_LENGTH);
  if (!isCut && text.length <= MAX_KEPT_LENGTH) return { text, isCut };
  return {
    text: `${text.slice(0, MAX_KEPT_LENGTH)}\n[The rest of this output could not be stored: it is too large.]`,
    isCut: true,
  };
}
