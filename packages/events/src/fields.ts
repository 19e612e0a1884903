// What payloads are made of.
import * as z from "zod";
import { ID_PATTERN } from "./ids.ts";
import { jsonObject } from "./json.ts";
import { count, dialect, digest, native } from "./parts.ts";

export const id = z.string().regex(ID_PATTERN, "an event id (a ULID) is required");
export const seq = z.int().positive();

/** A call is its `model.responded` event and its position among that event's calls: providers reuse their ids. */
export const callRef = z.strictObject({ eventId: id, index: count });
/** A tool call: the id of its `model.responded` event, and its position among that event's calls. */
export type CallRef = z.infer<typeof callRef>;

export const origin = z.strictObject({
  provider: z.string().optional(),
  api: dialect.optional(),
  model: z.string().optional(),
});
export type Origin = z.infer<typeof origin>;

export const usage = z.strictObject({
  /** The whole prompt, with cached tokens counted once. */
  inputTokens: count,
  outputTokens: count,
  cacheReadTokens: count.optional(),
  cacheWriteTokens: count.optional(),
  /** Those of `cacheWriteTokens` that are kept for an hour, at a higher price. */
  cacheWrite1hTokens: count.optional(),
});
/** The tokens of one request. `inputTokens` is the whole prompt, with the cached tokens among them. */
export type Usage = z.infer<typeof usage>;

export const toolDefinition = z.discriminatedUnion("type", [
  z.strictObject({
    type: z.literal("function").optional(),
    name: z.string().min(1),
    description: z.string().optional(),
    /** A JSON Schema. */
    parameters: jsonObject.optional(),
    native: native.optional(),
  }),
  /** A tool that only one dialect can declare, such as a provider's web search. */
  z.strictObject({ type: z.literal("opaque"), name: z.string().optional(), dialect: dialect, data: jsonObject }),
]);
/** A tool as the model is told of it: a function with a JSON Schema, or a provider's own tool. */
export type ToolDefinition = z.infer<typeof toolDefinition>;

export const stopReason = z.enum(["end", "calls", "length", "overflow", "refusal", "aborted", "error", "other"]);
export type StopReason = z.infer<typeof stopReason>;

export const outcome = z.enum(["ok", "error", "not-run", "unknown"]);
export type Outcome = z.infer<typeof outcome>;

function traceField(digits: number): z.ZodString {
  const pattern = new RegExp(`^(?!0+$)[0-9a-f]{${digits}}$`);
  return z.string().regex(pattern, `${digits} lower-case hex digits, not all zero, are required`);
}

export const trace = z.strictObject({
  traceId: traceField(32),
  /** Absent if only the caller was tracing, so that no span was made at the time. */
  spanId: traceField(16).optional(),
  parentSpanId: traceField(16).optional(),
});
/** Where a request or a tool's run is in a distributed trace. */
export type Trace = z.infer<typeof trace>;

export const purpose = z.enum(["agent", "summary"]);

export const prunedItem = z.strictObject({
  eventId: id,
  seq: seq,
  /** The hash of the archived result that is hidden. */
  sha256: digest,
  bytes: count,
  reason: z.enum(["oversized", "stale", "duplicate", "media", "arguments", "opaque"]),
  /** The parts of the text that stay in view, as `[from, to)` in UTF-16 units. */
  keep: z.array(z.tuple([count, count])).optional(),
  /** For a duplicate: the newer result with the same content. */
  sameAs: id.optional(),
});
export type PrunedItem = z.infer<typeof prunedItem>;

export const failureKind = z.enum([
  "overflow",
  "output-cap",
  "bytes",
  "media",
  "throttled",
  "over-allowance",
  "unavailable",
  "bad-state",
  "billing",
  "aborted",
  "bad-summary",
  "other",
]);

/** `history` renders the conversation afresh, `read` leaves Read out, and `markers` adds no cache marker. */
export const repair = z.enum(["history", "read", "markers"]);
export type Repair = z.infer<typeof repair>;

const mediaKind = z.enum(["image", "audio", "video", "file"]);
export type MediaKind = z.infer<typeof mediaKind>;

/**
 * Identifies one media part: its message's seq, its index among that message's media, and its size, which changes if
 * the part is replaced.
 */
const mediaKey = z.tuple([seq, count, count]);
export type MediaKey = z.infer<typeof mediaKey>;

/** The media that are left out of a request, because its model has refused them. */
export const withheld = z.strictObject({
  kinds: z.array(mediaKind).optional(),
  parts: z.array(mediaKey).optional(),
  /** The model saw some of these media when it wrote the answers up to this seq. */
  since: seq,
});
export type Withheld = z.infer<typeof withheld>;

/** A model's limits, as learned from a refusal. They expire, because providers sometimes report wrong limits. */
export const learnedLimit = z.strictObject({
  tokens: count.optional(),
  outputTokens: count.optional(),
  /** The limit on the input and the output cap together. */
  totalTokens: count.optional(),
  maxRequestBytes: z.int().positive().optional(),
  maxImages: count.optional(),
  maxImageBytes: count.optional(),
  maxImageSide: count.optional(),
  maxArgumentLength: z.int().min(256).optional(),
  maxTextLength: z.int().min(256).optional(),
  /** Kinds of media that the model refuses. */
  mediaKinds: z.array(mediaKind).optional(),
  /** The repairs that a request needs before this model accepts it. */
  repairs: z.array(repair).optional(),
  /** The provider has refused a request for native compaction. */
  native: z.literal(false).optional(),
  expiresAt: count,
});
export type LearnedLimit = z.infer<typeof learnedLimit>;

/** What reproduces a summary request, together with the context at its position. */
export const summaryRecipe = z.strictObject({
  throughSeq: seq,
  focus: z.string().optional(),
  /** The request is the agent's prompt up to `throughSeq`, which is cached, and one more message. */
  extension: z.strictObject({ maxTokens: count }).optional(),
  /** The request holds the messages as text. With neither, the provider is asked to compact natively. */
  chunk: z
    .strictObject({
      /** The part of the covered messages' text that the request holds, as `[from, to)` in UTF-16 units. */
      range: z.tuple([count, count]),
      /** The summary of everything before that part. */
      previous: z.string(),
      maxTokens: count,
    })
    .optional(),
});
export type SummaryRecipe = z.infer<typeof summaryRecipe>;

/** The size of the context before and after a prune or checkpoint. */
export const measured = {
  tokensBefore: count.optional(),
  tokensAfter: count.optional(),
  /** The provider's token count divided by our estimate. It is kept here so that it outlives the usage it came from. */
  scale: z.number().positive().optional(),
};
