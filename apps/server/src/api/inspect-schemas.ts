// The replies of the inspector's routes. Text offsets and lengths are in UTF-16 units.
import { count, digest } from "@runledger/events";
import * as z from "zod";
import { cacheMiss } from "./cost-schema.ts";
import { checkpoint, named, seq, sessionId, status, time } from "./schemas.ts";

const yes = z.literal(true).optional();
const text = z.string().optional();
const problem = text.describe("Why it stops early: an event is damaged, or from a newer release.");

/** A related session: a parent, a fork or a spawner. */
export const relative = named(
  "Relative",
  z.object({
    id: sessionId.optional().describe("Absent if it was deleted, or if the token cannot reach it."),
    deleted: yes,
    seq: seq.optional().describe("The last event that the fork inherits."),
  }),
);

export const sessionDetail = named(
  "SessionDetail",
  z.object({
    id: sessionId,
    uid: z.string(),
    events: count,
    head: digest.optional(),
    createdAt: time,
    activeAt: time.optional(),
    parent: relative.optional(),
    spawner: relative.optional(),
    forks: z.array(relative).describe("The first 100."),
    forkCount: count,
    error: text,
  }),
);

export const sessionPage = z.object({
  sessions: z.array(sessionDetail),
  next: text.describe("The `before` of the next page."),
  total: count,
});

/** The size of one agent request, or of the context before an answer that has no request event. */
export const point = z.object({
  seq,
  time,
  fixed: count.describe("Estimated tokens of the system prompt and tools."),
  summary: count.describe("Of the summary, and what it keeps verbatim."),
  tail: count,
  window: count,
  windowSource: status.shape.windowSource,
  reported: count.optional().describe("The provider's count of the input."),
  cached: count.optional().describe("How much of `reported` was read from the provider's cache, if it says."),
  miss: cacheMiss.optional().describe("A large cache miss, as in a session's cost."),
  reconstructed: yes.describe("It is at an answer that has no request event."),
  erased: yes,
});

/** A change in the context's size. For an overflow, `tokensBefore` is the size of the refused request. */
export const mark = z.object({
  seq,
  time,
  kind: z.enum(["prune", "checkpoint", "overflow"]),
  tokensBefore: count.optional(),
  tokensAfter: count.optional(),
  label: z.string(),
});

/** A request that awaits its answer is sent again in the next page, with the marks after it. Replace both by seq. */
export const chart = z.object({
  points: z.array(named("ChartPoint", point)),
  marks: z.array(named("ChartMark", mark)),
  next: count.describe("The next `after`. It stays before a request that awaits its answer."),
  more: z.boolean(),
  head: count,
  erasureSeq: count.describe("The last erasure, or 0. When it changes, load everything again."),
  problem,
});

export const row = z.object({
  seq,
  id: z.string(),
  type: z.string().describe("An event type, or `damaged` in the place of an event that cannot be read."),
  time,
  sourceTime: time.optional(),
  actor: text,
  /** A preview of the event, on one line of at most 200 characters. */
  gist: z.string(),
  bytes: count,
  tool: text,
  outcome: text,
  error: yes,
  prompt: seq.optional().describe("The seq of the prompt that it is or answers."),
  imported: yes,
  erased: yes,
  inherited: yes,
});

export const rows = z.object({ rows: z.array(named("Row", row)), head: count });

const nextFrom = seq.optional().describe("The `from` of the next page. A page may be empty and have one.");

export const matches = z.object({ seqs: z.array(seq), next: nextFrom, head: count });

/** The start of a text. It was cut if `text.length < length`. */
export const clipped = z.object({ text: z.string(), length: count.describe("Of the whole text, in UTF-16 units.") });

export const block = named(
  "Block",
  clipped.extend({
    key: z.string().describe("The same in every prompt that holds it."),
    kind: z.enum(["system", "tool-definition", "summary", "text", "reasoning", "call", "result", "media", "opaque"]),
    role: z.enum(["system", "user", "assistant", "tool"]),
    seq: seq.optional(),
    tokens: count,
    name: text,
    outcome: text,
    /** It stands for text or media that the model was not shown. */
    placeholder: yes,
    ref: text.describe("Where to read what it stands for."),
    /** The checkpoint keeps it verbatim. */
    kept: yes,
    erased: yes,
    callErased: yes.describe("It is the result of a call that was erased."),
    /** Compared with the previous point. `removed` comes only with `show=changes`. */
    change: z.enum(["added", "changed", "removed"]).optional(),
    before: clipped.extend({ tokens: count }).optional(),
  }),
);

/** What the model saw at a point. An event that is no request or answer stands for the next point, or the last. */
export const promptView = z.object({
  seq,
  time,
  purpose: z.enum(["agent", "summary"]),
  check: z.enum(["verified", "reconstructed", "erased", "mismatch", "unchecked"]),
  problem: text,
  hash: digest.optional(),
  dialect: text,
  model: text,
  tokens: count,
  reported: count.optional(),
  window: count.optional(),
  answerSeq: seq.optional(),
  failure: z
    .object({ seq, kind: z.string(), status: count.optional(), message: z.string() })
    .optional()
    .describe("Why it was refused, or failed."),
  previous: seq.optional(),
  next: seq.optional(),
  /** Absent at the first point, for a summary request, and if either side is erased. */
  difference: z
    .object({
      added: count,
      changed: count,
      removed: count,
      tokensBefore: count,
      sharedBlocks: count.describe("How many leading blocks are as they were at `previous`."),
      sharedTokens: count,
    })
    .optional(),
  blocks: z.array(block),
  offset: count,
  total: count,
  nextOffset: count.optional(),
});

export const blockText = clipped.extend({
  next: count.optional().describe("The `at` of the rest."),
});

export const messages = z.object({ blocks: z.array(block), next: nextFrom });

export const unknownCall = z.object({
  seq,
  eventId: z.string(),
  index: count,
  name: z.string(),
  arguments: z.string().describe("Their start. The rest is in the event."),
  argumentsLength: count,
  erased: yes,
  idempotencyKey: z.string(),
  /** `open` has no outcome, `unknown` was recorded as unknown, and `settled` got its outcome late or from an operator. */
  state: z.enum(["open", "unknown", "settled"]),
  /** It was imported or inherited, so this session will never run it. */
  foreign: z.boolean(),
  startedSeq: seq.optional(),
  unknownSeq: seq.optional(),
  settledSeq: seq.optional(),
  outcome: text,
  settlement: clipped.extend({ actor: text, time }).optional().describe("Who settled it, when, and with what words."),
});

export const unknownCalls = z.object({
  calls: z.array(named("UnknownCall", unknownCall)),
  total: count,
  unsettled: count,
  nextOffset: count.optional(),
  problem,
});

export const checkpoints = z.object({
  checkpoints: z.array(checkpoint.omit({ verified: true })),
  unreadable: z
    .array(z.object({ seq, problem: z.string() }))
    .describe("The damaged events that may be checkpoints, or make one lapse. The list stops at the 100th."),
});

export const checkpointCheck = z.object({
  check: z
    .enum(["matches", "differs", "unchecked", "erased"])
    .describe("`unchecked` if there is damage after its range."),
  problem: text,
});

export const erasure = z.object({
  seq: seq.describe("The event that was meant."),
  type: z.string(),
  derived: z.array(seq).describe("The events that were made from it, and erased with it."),
  erasureSeq: seq,
  time,
  actor: text,
  reason: text,
});
