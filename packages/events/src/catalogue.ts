import * as z from "zod";
import { ID_PATTERN } from "./ids.ts";
import { json, jsonObject } from "./json.ts";
import { content, count, dialect, digest, modelContent, native } from "./parts.ts";
import { policy } from "./policy.ts";

const id = z.string().regex(ID_PATTERN, "an event id (a ULID) is required");
const seq = z.int().positive();

/** A call is its `model.responded` event and its position among that event's calls: providers reuse their ids. */
const callRef = z.strictObject({ eventId: id, index: count });
export type CallRef = z.infer<typeof callRef>;

const origin = z.strictObject({
  provider: z.string().optional(),
  api: dialect.optional(),
  model: z.string().optional(),
});
export type Origin = z.infer<typeof origin>;

const usage = z.strictObject({
  /** The whole prompt, with cached tokens counted once. */
  inputTokens: count,
  outputTokens: count,
  cacheReadTokens: count.optional(),
  cacheWriteTokens: count.optional(),
});
export type Usage = z.infer<typeof usage>;

const toolDefinition = z.discriminatedUnion("type", [
  z.strictObject({
    type: z.literal("function").optional(),
    name: z.string().min(1),
    description: z.string().optional(),
    /** A JSON Schema. */
    parameters: jsonObject.optional(),
    native: native.optional(),
  }),
  /** A tool that only one dialect can declare, such as a provider's web search. */
  z.strictObject({ type: z.literal("opaque"), name: z.string().optional(), dialect, data: jsonObject }),
]);
export type ToolDefinition = z.infer<typeof toolDefinition>;

const stopReason = z.enum(["end", "calls", "length", "overflow", "refusal", "aborted", "error", "other"]);
export type StopReason = z.infer<typeof stopReason>;

const outcome = z.enum(["ok", "error", "not-run", "unknown"]);
export type Outcome = z.infer<typeof outcome>;

const purpose = z.enum(["agent", "summary"]);

const prunedItem = z.strictObject({
  eventId: id,
  seq,
  /** The archive binding of what is hidden. */
  sha256: digest,
  bytes: count,
  reason: z.enum(["oversized", "stale", "duplicate", "media", "arguments", "opaque"]),
  /** The parts of the text that stay in view, as `[from, to)` in UTF-16 units. */
  keep: z.array(z.tuple([count, count])).optional(),
  /** For a duplicate: the newer result with the same content. */
  sameAs: id.optional(),
});
export type PrunedItem = z.infer<typeof prunedItem>;

const failureKind = z.enum([
  "overflow",
  "output-cap",
  "bytes",
  "throttled",
  "over-allowance",
  "unavailable",
  "bad-state",
  "billing",
  "aborted",
  "bad-summary",
  "other",
]);

/** What a refusal revealed of a model. It expires, because providers report wrong limits for a while. */
const learnedLimit = z.strictObject({
  tokens: count.optional(),
  outputTokens: count.optional(),
  /** Of the input and the output cap together. */
  totalTokens: count.optional(),
  maxRequestBytes: z.int().positive().optional(),
  maxImages: count.optional(),
  maxImageBytes: count.optional(),
  maxImageSide: count.optional(),
  maxArgumentLength: z.int().min(256).optional(),
  maxTextLength: z.int().min(256).optional(),
  /** It has refused its own compaction. */
  native: z.literal(false).optional(),
  expiresAt: count,
});
export type LearnedLimit = z.infer<typeof learnedLimit>;

/** With the context at its position, this is all that decides a summary request. */
const summaryRecipe = z.strictObject({
  throughSeq: seq,
  focus: z.string().optional(),
  /** Absent when the provider is asked to compact natively. */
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

/** The size of the context around a planner's change. */
const measured = {
  tokensBefore: count.optional(),
  tokensAfter: count.optional(),
  /** The provider's count over our estimate, which outlives the reading that it came from. */
  scale: z.number().positive().optional(),
};

/** Every event type, and the schema of its payload. */
export const PAYLOADS = {
  "session.started": z.strictObject({
    metadata: jsonObject.optional(),
    /** A fork continues its parent's events from this point. */
    forkedFrom: z.strictObject({ session: id, seq, hash: digest }).optional(),
    /** A subagent inherits nothing from the session that spawned it. */
    spawnedBy: z.strictObject({ session: id, call: callRef.optional() }).optional(),
  }),
  /** Each field that is present replaces its earlier value. */
  "session.configured": z.strictObject({
    system: content.optional(),
    tools: z.array(toolDefinition).optional(),
    model: z.string().optional(),
    window: z.int().positive().optional(),
    policy: policy.optional(),
    /** The name of the tool that reads refs, or `false` when one of `tools` already does. */
    readTool: z.union([z.string().min(1), z.literal(false)]).optional(),
  }),
  "user.message": z.strictObject({
    content,
    /** `injected` text was added by the harness, and is never taken for the user's request. */
    origin: z.enum(["typed", "injected"]).optional(),
    native: native.optional(),
  }),
  "system.message": z.strictObject({ content, native: native.optional() }),
  "model.requested": z.strictObject({
    purpose,
    /** The last event that the request was rendered from. */
    position: seq,
    dialect,
    renderer: z.int().positive(),
    capabilities: jsonObject,
    params: jsonObject,
    summary: summaryRecipe.optional(),
    tokens: count,
    bytes: count,
    hash: digest,
  }),
  "model.responded": z.strictObject({
    content: modelContent,
    usage: usage.optional(),
    stopReason: stopReason.optional(),
    origin: origin.optional(),
    /** The seq of the `model.requested` event that this answers. */
    request: seq.optional(),
    /** The answer to a summary request is recorded, but is no part of the conversation. */
    purpose: purpose.optional(),
    native: native.optional(),
  }),
  "model.failed": z.strictObject({
    kind: failureKind,
    message: z.string(),
    request: seq.optional(),
    purpose: purpose.optional(),
    origin: origin.optional(),
    status: count.optional(),
    limit: learnedLimit.optional(),
    /** The limit in the tokens that the request was measured in, where the provider's numbers show that. */
    fitTokens: count.optional(),
    raw: json.optional(),
  }),
  "tool.started": z.strictObject({ call: callRef }),
  "tool.finished": z.strictObject({
    /** `null` only for an imported result whose call is not in the transcript. */
    call: callRef.nullable(),
    outcome,
    content,
    name: z.string().optional(),
    native: native.optional(),
  }),
  "approval.requested": z.strictObject({ call: callRef, reason: z.string().optional() }),
  "approval.resolved": z.strictObject({ call: callRef, approved: z.boolean(), reason: z.string().optional() }),
  "context.pruned": z.strictObject({
    items: z.array(prunedItem).min(1),
    ...measured,
  }),
  "context.compacted": z.strictObject({
    /** It stands for every message up to here. Those before `fromSeq` reach it through its predecessor. */
    throughSeq: seq,
    fromSeq: seq,
    /** The chain hash at `throughSeq`. */
    sourceHash: digest,
    predecessor: id.optional(),
    reason: z.enum(["pressure", "manual", "imported", "overflow-retry", "rate-limit", "request-size"]),
    method: z.enum(["summary", "model-free", "imported", "native"]),
    summary: z.string(),
    /** Provider-native state, which only its origin can read. */
    state: z.strictObject({ origin, items: z.array(json) }).optional(),
    /** Covered messages that stay verbatim, such as the current request. */
    keep: z.array(seq).optional(),
    /** Paths that the covered tool calls named, most recent last. */
    files: z.array(z.string()).optional(),
    /** The last covered calls, and any of unknown outcome, a line each. Like `files`, they come from events. */
    calls: z.array(z.string()).optional(),
    ...measured,
  }),
  "context.pinned": z.strictObject({ seq, reason: z.string().optional() }),
  "context.excluded": z.strictObject({ seq, reason: z.string().optional() }),
  /** Takes every message after `toSeq`, up to this event, out of the conversation. */
  "context.rewound": z.strictObject({ toSeq: seq, reason: z.string().optional() }),
  /** Undoes the pin, exclusion, rewind, prune or checkpoint at `seq`. */
  "context.reverted": z.strictObject({ seq, reason: z.string().optional() }),
  "payload.erased": z.strictObject({
    eventId: id,
    seq,
    reason: z.string().optional(),
    /** The summaries, prunes and requests that were made from it, whose payloads went with it. */
    derived: z.array(seq).optional(),
  }),
  custom: z.strictObject({ name: z.string().min(1), data: json.optional() }),
};

export type EventType = keyof typeof PAYLOADS;
export type Payload<T extends EventType> = z.infer<(typeof PAYLOADS)[T]>;

/** The schema version of every type. A type that changes gets a higher one, and an upcast in `interpret`. */
export const PAYLOAD_VERSION = 1;

export function isEventType(type: string): type is EventType {
  return Object.hasOwn(PAYLOADS, type);
}
