import type { ContentPart, JsonObject } from "@runledger/events";
import type { RenderTarget } from "../target.ts";
import { describeOmitted, WRONG_PLACE } from "./media.ts";
import { copyObject, visibleText } from "./text.ts";

/** The start of every body: the caller's parameters, and the target's model. */
export function parameters(target: RenderTarget): JsonObject {
  return { ...copyObject(target.params), ...(target.model !== undefined && { model: target.model }) };
}

/** A part in a place that takes only text, or `undefined` if it shows nothing there. */
export function asText(part: ContentPart): string | undefined {
  return part.type === "text" || part.type === "opaque" ? visibleText(part.text) : describeOmitted(part, WRONG_PLACE);
}

/** One text block with no other field as a string, which more servers take. Anything else stays as it is. */
export function collapse<B extends { type: string }>(blocks: B[]): string | B[] {
  const [only] = blocks;
  const isPlain = blocks.length === 1 && only?.type === "text" && Object.keys(only).length === 2;
  return isPlain && "text" in only && typeof only.text === "string" ? only.text : blocks;
}

/** Data that came from a provider goes back as it came, whether or not the installed SDK has a type for it. */
export function verbatim<Wire>(data: JsonObject): Wire {
  return data as Wire;
}
