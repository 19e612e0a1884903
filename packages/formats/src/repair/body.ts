import { type ContentPart, isJsonObject, type Json, type JsonObject } from "@runledger/events";
import { fieldsUnder } from "../json.ts";
import type { RenderTarget } from "../target.ts";
import { describeOmitted, WRONG_PLACE } from "./media.ts";
import { boundedText, copyObject, visibleText } from "./text.ts";

/** The caller's parameters as the target takes them, and its model. */
export function parameters(target: RenderTarget): JsonObject {
  const { unsupportedParams = [], paramsAtNoEffort = [], renamedParams = {} } = target.capabilities;
  const taken = effortOf(target.params) === "none" ? paramsAtNoEffort : [];
  const refused = unsupportedParams.filter((path) => !taken.includes(path));
  const params = without(target.params, refused);
  for (const [from, to] of Object.entries(renamedParams)) {
    if (params[from] === undefined) continue;
    params[to] ??= params[from];
    delete params[from];
  }
  return { ...params, ...(target.model !== undefined && { model: target.model }) };
}

/** The reasoning effort, as OpenAI's APIs and the AI SDK name it. */
function effortOf(params: JsonObject): Json | undefined {
  const { reasoningEffort } = fieldsUnder(fieldsUnder(params, "providerOptions"), "openai");
  return params.reasoning_effort ?? reasoningEffort ?? fieldsUnder(params, "reasoning").effort ?? params.reasoning;
}

/** A copy of `params` without the fields at these dotted paths, or the objects that this leaves empty. */
export function without(params: JsonObject, paths: readonly string[]): JsonObject {
  const copy = copyObject(params);
  for (const path of paths) remove(copy, path.split("."));
  return copy;
}

function remove(holder: JsonObject, [key, ...rest]: string[]): boolean {
  if (key === undefined || !Object.hasOwn(holder, key)) return false;
  const inner = holder[key];
  const goes = rest.length === 0 || (isJsonObject(inner) && remove(inner, rest) && Object.keys(inner).length === 0);
  return goes && delete holder[key];
}

/** Parts as one text, for a field that takes no more. It is empty if none of them shows anything. */
export function joinedText(parts: readonly ContentPart[], target: RenderTarget): string {
  return boundedText(
    parts
      .map(asText)
      .filter((text) => text !== undefined)
      .join("\n\n"),
    target.capabilities.maxTextLength,
  );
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
