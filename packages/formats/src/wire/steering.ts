import type { Json, JsonObject } from "@runledger/events";
import { objectOf } from "../json.ts";

/** With any of these, in any dialect's spelling, the answer may not be plain text, or the provider may act. */
const STEERS =
  /^(?:stop(?:_?sequences)?|response_?(?:json_?)?schema|(?:response_?)?modalities|prediction|audio|logit_?bias|mcp_?servers|container|compaction|prompt|output)$/i;
/** These steer unless they have the value that leaves the model free. */
const CHOICES = /^(?:tool_?choice|function_call|mode|(?:response_?|output_)?format|response_?mime_?type)$/i;
const FREE = /^(?:auto|none|validated|text|text\/plain)$/i;
/** Tools that the provider runs itself, and that can change something. */
const ACTS = /mcp|code_?(?:execution|interpreter)|container/i;

/**
 * Whether a model that gets these parameters and provider's tools is free to answer in plain text, and can cause no
 * effect by itself. Only then can an agent's request be made into a request for a summary.
 */
export function answersFreely(params: JsonObject, providerTools: readonly JsonObject[]): boolean {
  const kinds = providerTools.flatMap((tool) => [
    tool.type,
    tool.id,
    objectOf(tool.environment).type,
    ...Object.keys(tool),
  ]);
  return !steers(params) && !kinds.some((kind) => typeof kind === "string" && ACTS.test(kind));
}

function steers(params: JsonObject): boolean {
  return Object.entries(params).some(([key, value]) => {
    if (isEmpty(value) || /metadata/i.test(key)) return false;
    if (CHOICES.test(key)) return !FREE.test(String(objectOf(value).type ?? value));
    return STEERS.test(key) || steers(objectOf(value));
  });
}

function isEmpty(value: Json | undefined): boolean {
  return !value || (Array.isArray(value) && value.length === 0);
}
