// What reading and writing ATIF share. The specification is RFC 0001 of the Harbor project.
import { isJsonObject, type Json, type JsonObject, jsonObject, PAYLOADS } from "@runledger/events";
import * as z from "zod";

export const ATIF_VERSION = "ATIF-v1.8";

/** The names of the `custom` events that keep fields for which no other event has a place. */
export const ATIF_NOTES = {
  /** Those of a trajectory. It comes before the steps. */
  trajectory: "atif.trajectory",
  /** Those of a step or a result. It comes directly before the event that was made of that. */
  fields: "atif.fields",
} as const;

/** Between the reasoning parts of one answer, in `reasoning_content`. */
export const REASONING_BREAK = "\n\n";

/** Keys of `metrics.extra`. The specification names the first. */
export const CACHE_WRITES = "cache_creation_input_tokens";
export const LONG_CACHE_WRITES = "cache_creation_1h_input_tokens";

const answer = PAYLOADS["model.responded"].shape;

/**
 * A message's parts in order, each without what ATIF's own fields hold of it. A field that is `null` was absent. A
 * reasoning part has its `length`. A `file` is media that ATIF has no type for, and has a `path`.
 */
const parts = z.array(jsonObject).optional();

/** `extra.runledger` of a step. */
export const stepExtension = z.strictObject({
  /** What a system step is: the system prompt, a message, or only the holder of its observation. */
  kind: z.enum(["prompt", "message", "holder"]).optional(),
  injected: z.literal(true).optional(),
  origin: answer.origin,
  stop_reason: answer.stopReason,
  native: answer.native,
  parts: parts,
  /** A compaction that only its provider can read. */
  state: PAYLOADS["context.compacted"].shape.state,
  /** What was paid for since the step before, and is no step: a summary, or an answer that failed or was taken out. */
  requests: z
    .array(z.strictObject({ kind: z.enum(["summary", "discarded"]), origin: answer.origin, usage: answer.usage }))
    .optional(),
});
export type StepExtension = z.infer<typeof stepExtension>;

/** `extra.runledger` of an observation's result. */
export const resultExtension = z.strictObject({
  /** `none` marks an entry that only refers to a subagent, and `provider` a result that is among the step's `parts`. */
  kind: z.enum(["none", "provider", "without-call"]).optional(),
  outcome: PAYLOADS["tool.finished"].shape.outcome.optional(),
  name: z.string().optional(),
  native: answer.native,
  parts: parts,
});
export type ResultExtension = z.infer<typeof resultExtension>;

/** `extra.runledger` of a call: the provider ran it, or runledger's own Read tool did. */
export const callExtension = z.strictObject({ kind: z.enum(["provider", "read"]).optional() });
export type CallExtension = z.infer<typeof callExtension>;

/** The fields that say something: not absent, `null` or `{}`. It is `undefined` if there are none. */
export function presentFields(fields: JsonObject): JsonObject | undefined {
  const isEmpty = (value: Json | undefined): boolean =>
    value === undefined || value === null || (isJsonObject(value) && Object.keys(value).length === 0);
  const present = Object.entries(fields).filter(([, value]) => !isEmpty(value));
  return present.length > 0 ? Object.fromEntries(present) : undefined;
}

const AUDIO_ALIASES = new Map(
  Object.entries({
    mpeg: ["mp3", "mpga", "x-mpeg"],
    wav: ["x-wav", "wave", "vnd.wave"],
    mp4: ["x-m4a", "m4a"],
    aac: ["x-aac"],
    flac: ["x-flac"],
    aiff: ["x-aiff"],
  }).flatMap(([type, aliases]) => aliases.map((alias) => [`audio/${alias}`, `audio/${type}`])),
);

/** A media type as the specification spells it. */
export function canonicalMediaType(written: string): string {
  const type = written.trim().toLowerCase();
  return AUDIO_ALIASES.get(type) ?? type;
}
