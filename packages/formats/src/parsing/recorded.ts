import {
  type CallPart,
  type Dialect,
  describeMedia,
  isJsonObject,
  type JsonObject,
  type MediaPart,
  type Part,
  type StopReason,
  textOf,
  type Usage,
} from "@runledger/events";
import { parseJson } from "../json.ts";
import { argumentsObject } from "../repair/calls.ts";
import { opaqueData } from "../repair/native.ts";

/** A stored answer, with everything that a response needs filled in. */
export interface StoredAnswer {
  parts: Part[];
  /** The answer's native fields, if they are this dialect's. */
  fields: JsonObject;
  usage: Required<Pick<Usage, "inputTokens" | "outputTokens" | "cacheReadTokens" | "cacheWriteTokens">>;
  stopReason: StopReason;
  model: string;
  /** The body of the request that it is given to. */
  request?: JsonObject;
  /** An id for what was stored without one. It is the same each time, and differs between a session's answers. */
  madeId(prefix: string, index?: number): string;
  base64(part: MediaPart): string;
}

/** What one event of a stream adds to the answer. */
export interface StreamOutput {
  /** The application's tools whose calls start here. A dialect may announce one call twice. */
  calls: string[];
  /** Whether it holds words of the answer. Reasoning and white space are none. */
  text: boolean;
}

/** Rebuilds a provider's response and stream from a stored answer. */
export interface Playback {
  response(answer: StoredAnswer): JsonObject;
  events(response: JsonObject): JsonObject[];
  output(event: JsonObject): StreamOutput;
}

/** A part as a block of `dialect`, if it is opaque and that dialect's. */
export function ownBlock(dialect: Dialect, part: Part): JsonObject | undefined {
  return part.type === "opaque" ? opaqueData(dialect, part) : undefined;
}

/** The text that replaces a part for which a dialect has no block. */
export function wordsFor(part: Exclude<Part, { type: "call" | "reasoning" }>): string | undefined {
  if (part.type === "media") return describeMedia(part);
  return part.type === "url" ? textOf([part]) : part.text;
}

export function inputOf(call: CallPart): JsonObject {
  const input = parseJson(call.arguments);
  return isJsonObject(input) ? input : argumentsObject(call);
}

export function hasWords(text: unknown): boolean {
  return typeof text === "string" && /\S/.test(text);
}

export function namesOf(calls: JsonObject[]): string[] {
  return calls.flatMap(({ name }) => (typeof name === "string" && name ? [name] : []));
}
