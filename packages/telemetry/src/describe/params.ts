import type { JsonObject } from "@runledger/events";
import { objectOf } from "@runledger/formats";
import type { Attributes } from "./span.ts";

/** Each numeric setting of the conventions, with its names in the dialects. */
const SETTINGS = {
  "gen_ai.request.max_tokens": ["max_completion_tokens", "max_tokens", "max_output_tokens", "maxOutputTokens"],
  "gen_ai.request.temperature": ["temperature"],
  "gen_ai.request.top_p": ["top_p", "topP"],
  "gen_ai.request.top_k": ["top_k", "topK"],
  "gen_ai.request.frequency_penalty": ["frequency_penalty", "frequencyPenalty"],
  "gen_ai.request.presence_penalty": ["presence_penalty", "presencePenalty"],
  "gen_ai.request.seed": ["seed"],
};

/** A request's settings. Only numbers and flags are taken, since any text among them may be content. */
export function paramAttributes(params: JsonObject): Attributes {
  const all = { ...params, ...objectOf(params.generationConfig) };
  const numberIn = (names: string[]): number | undefined =>
    names.map((name) => all[name]).find((value) => typeof value === "number");
  const choices = numberIn(["n", "candidateCount"]);
  return {
    ...Object.fromEntries(Object.entries(SETTINGS).map(([key, names]) => [key, numberIn(names)])),
    "gen_ai.request.choice.count": choices === 1 ? undefined : choices,
    "gen_ai.request.stream": all.stream === true || undefined,
  };
}
