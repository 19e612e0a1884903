import {
  content,
  count,
  dialect,
  digest,
  type EventType,
  ID_PATTERN,
  jsonObject,
  modelContent,
  PAYLOADS,
} from "@runledger/events";
import * as z from "zod";
import { errorSchema } from "../errors.ts";
import { cost } from "./cost-schema.ts";

/** The schemas that the OpenAPI document names. */
export const components = z.registry<{ id: string }>();

export function named<T extends z.ZodType>(id: string, schema: T): T {
  components.add(schema, { id });
  return schema;
}

named("Error", errorSchema);
named("Content", content);
named("ModelContent", modelContent);

export const seq = z.int().positive();
export const sessionId = z.string().min(1);
export const sessionUid = z.string().regex(ID_PATTERN, "a session's uid is required");
export const time = z.int().describe("Milliseconds since 1970.");

/** A whole number in a query. */
export function whole(min: number, max = Number.MAX_SAFE_INTEGER): z.ZodType<number> {
  const digits = (value: unknown): unknown =>
    typeof value === "string" && /^\d+$/.test(value) ? Number(value) : value;
  return z.preprocess(digits, z.int().min(min).max(max));
}

/** `true` or `false` in a query. */
export const flag = z.preprocess((value) => (value === "true" ? true : value === "false" ? false : value), z.boolean());

/** A list in a query, which repeats the parameter or separates its items with commas. */
export function listOf<T>(items: z.ZodType<T[]>): z.ZodType<T[]> {
  return z.preprocess((value) => [value].flat().join().split(","), items);
}

const EVENT_TYPES = Object.keys(PAYLOADS) as EventType[];

export const eventTypes = listOf(z.array(z.enum(EVENT_TYPES)))
  .optional()
  .describe("Only these types. Repeat the parameter, or separate them with commas.");

/** `user.message` as `UserMessage`. */
const titleOf = (type: string): string => type.replace(/(?:^|\.)(\w)/g, (_, first: string) => first.toUpperCase());

export const newMedia = named(
  "NewMedia",
  z.strictObject({
    type: z.literal("media"),
    mediaType: z.string().min(1),
    data: z.base64(),
    filename: z.string().optional(),
    native: PAYLOADS["user.message"].shape.native,
  }),
);

/** Content as it is appended: its media carry their bytes, where stored media name a digest. */
function withData(stored: typeof content | typeof modelContent): z.ZodType {
  const others = stored.options[1].element.options.filter((part) => part.shape.type.value !== "media");
  return z.union([z.string(), z.array(z.union([...others, newMedia]))]);
}

const newContent = named("NewContent", withData(content));
const newModelContent = named("NewModelContent", withData(modelContent));

export const newSettings = named("Settings", PAYLOADS["session.configured"].extend({ system: newContent.optional() }));

function newPayload(type: EventType): z.ZodType {
  if (type === "session.configured") return newSettings;
  const stored: z.ZodObject = PAYLOADS[type];
  if (!stored.shape.content) return stored;
  return stored.extend({ content: stored.shape.content === content ? newContent : newModelContent });
}

const causedBy = z.string().optional().describe("The id of the event that led to this one.");

export const newEvent = named(
  "NewEvent",
  z.union(
    EVENT_TYPES.filter((type) => type !== "session.started" && type !== "payload.erased").map((type) =>
      z.strictObject({ type: z.literal(type), payload: newPayload(type), causedBy }),
    ),
  ),
);

const envelope = z.object({
  format: z.int(),
  id: z.string(),
  session: z.string().describe("The uid of the session that recorded it. A fork's inherited events name the parent."),
  seq,
  version: z.int(),
  time,
  actor: z.string().optional(),
  causedBy,
  key: z.string().optional().describe("The idempotency key of the batch that it opens."),
  imported: z.literal(true).optional(),
  sourceTime: time.optional(),
  ignorable: z.literal(true).optional(),
  batchEnd: seq,
  prev: digest,
  digest: digest,
  structure: z.string().optional(),
  hash: digest,
});

const typedPayloads = EVENT_TYPES.map((type) =>
  z.object({ type: z.literal(type), payload: named(`${titleOf(type)}Payload`, PAYLOADS[type]) }),
);

const erasedPayload = z.object({ type: z.enum(EVENT_TYPES), erased: z.literal(true), payload: z.null() });

/** It is typed as unknown because events are served as they are stored, those of a newer release too. */
export const event: z.ZodType = named("Event", z.intersection(envelope, z.union([...typedPayloads, erasedPayload])));

export const receipt = z.object({ id: z.string(), seq, hash: digest });

export const sessionHead = named("SessionHead", z.object({ id: sessionId, uid: z.string(), seq }));

export const sessionSummary = named(
  "Session",
  z.object({
    id: sessionId,
    uid: z.string(),
    events: count.describe("Its last seq."),
    createdAt: time,
    forkedFrom: z
      .object({ session: sessionId.optional().describe("Absent if the token cannot reach it."), seq })
      .optional(),
    spawnedBy: sessionId.optional(),
    thread: z.string().optional().describe("Its name as a thread of that session."),
    error: z.string().optional(),
  }),
);

export const providerBody: z.ZodType<object> = jsonObject;

export const fitted = named(
  "Context",
  z.object({
    body: providerBody,
    headers: z.record(z.string(), z.string()).describe("Headers that the body needs, such as a beta flag."),
    seq: seq.describe("The last event that it reflects."),
    tokensBefore: count,
    tokensAfter: count,
    actions: z.array(
      z.object({
        type: z.enum(["bound", "retire-media", "prune", "compact"]),
        reason: z.string().optional().describe("Why a prune or a checkpoint was made, such as pressure or price."),
        seq,
        tokensBefore: count,
        tokensAfter: count,
      }),
    ),
    reason: z.string().optional().describe("Why nothing stale was pruned."),
  }),
);

const compacted = PAYLOADS["context.compacted"];

export const compaction = named(
  "Compaction",
  z.object({ ...compacted.shape, id: z.string().optional(), seq: seq.optional() }),
);

export const checkpoint = named(
  "Checkpoint",
  z.object({
    ...compacted.omit({ state: true }).shape,
    id: z.string(),
    seq,
    time,
    verified: z.boolean(),
    status: z.string().describe("in-force, superseded, or why it has lapsed."),
  }),
);

export const status = named(
  "Status",
  z.object({
    session: sessionId,
    seq,
    dialect: dialect,
    model: z.string().optional(),
    window: count,
    windowSource: z.enum(["configured", "catalogue", "default", "learned", "allowance"]),
    usableTokens: z.int(),
    tokens: count,
    tokenSource: z.enum(["provider", "estimate"]),
    suspectedTruncation: z.boolean(),
    breakdown: z.object({ system: count, tools: count, summary: count, pins: count, tail: count }),
    largest: z.array(
      z.object({
        seq,
        id: z.string(),
        role: z.enum(["user", "system", "assistant", "tool"]),
        name: z.string().optional(),
        tokens: count,
        pinned: z.boolean(),
      }),
    ),
    requestBytes: count,
    images: count,
    pinned: z.array(seq),
    compactions: count,
    checkpoint: z.string().optional(),
    openCalls: count,
    cost,
  }),
);

export const report = named(
  "Report",
  z.object({
    ok: z.boolean(),
    sessions: z.array(
      z.object({
        session: sessionId,
        events: count,
        head: digest,
        requests: count.optional(),
        erased: z.array(seq).optional().describe("The events whose payloads were erased."),
        unreproducible: z.array(seq).optional().describe("The requests among them."),
      }),
    ),
    findings: z.array(z.object({ session: sessionId, seq: z.int().optional(), code: z.string(), message: z.string() })),
  }),
);
