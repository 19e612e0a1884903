// What a comparison of two sessions, A and B, is made of. Every `difference` is B less A.
import { count } from "@runledger/events";
import * as z from "zod";

const seq = z.int().positive();
const yes = z.literal(true).optional();
const hidden = z.enum(["erased", "damaged"]).optional().describe("Why its content cannot be compared.");
export type Hidden = z.infer<typeof hidden>;

export interface Pair<T> {
  a: T;
  b: T;
}

const line = z.object({
  side: z.enum(["a", "b", "both"]),
  text: z.string().describe("A long line is cut around its change."),
  mark: z.array(count).length(2).optional().describe("The `[from, to)` of `text` that differs from the other side."),
  gap: yes.describe("It stands for lines that are left out, and is not recorded text."),
});
export type Line = z.infer<typeof line>;

const lines = z.array(line).describe("A short diff of the two texts. Empty if either cannot be read.");

const place = z.object({
  seq: seq.optional().describe("The event that holds it. Absent for a setting that was never made."),
  call: count.optional().describe("Which of that event's calls it is."),
  label: z.string().describe("What this side has there, in words."),
  hidden,
});
export type Place = z.infer<typeof place>;

const change = z.object({
  kind: z
    .enum(["system", "tools", "model", "message", "answer", "call", "arguments", "outcome", "result", "history", "end"])
    .describe("`history` is a rewind, an exclusion or a caller's edit. With `end`, only one side goes on."),
  title: z.string(),
  a: place,
  b: place,
  lines,
});
export type Change = z.infer<typeof change>;

const parting = change.extend({
  step: seq.describe("The answer of the model, from 1, that it is in or leads up to."),
  settings: z.array(change).describe("The other settings that differ at that step."),
});

const outcome = z.enum(["ok", "error", "not-run", "unknown", "none", "damaged"]);
export type CallOutcome = z.infer<typeof outcome>;

const tool = z.string().nullable().describe("Null for a call that was erased.");

const call = z.object({
  seq: seq.describe("Of the answer that made it."),
  call: count.describe("Its index among that answer's calls."),
  tool,
  summary: z.string().describe("Its arguments, on one line."),
  outcome,
  resultSeq: seq.optional(),
  hidden,
});
export type ShownCall = z.infer<typeof call>;

const callRow = z.object({
  status: z
    .enum(["same", "outcome", "result", "unknown", "unmatched"])
    .describe("The first four pair a call with the same call. With `unmatched`, `a` is only in A and `b` only in B."),
  a: call.optional(),
  b: call.optional(),
  sameBefore: count.describe("How many rows before it were left out for being the same."),
  lines: z.array(line).describe("A short diff of the results, or of the arguments of two calls that look alike."),
});
export type CallRow = z.infer<typeof callRow>;

const callCounts = z.object({
  same: count,
  outcome: count.describe("The same call, with another outcome."),
  result: count.describe("The same call and outcome, with another result."),
  onlyA: count,
  onlyB: count,
  unknown: count.describe("Erased calls, and pairs with a result that is erased or damaged."),
});
export type CallCounts = z.infer<typeof callCounts>;

const counts = z.object({ a: count, b: count, difference: z.int() });

const toolCount = z.object({ tool, outcome, since: counts, total: counts });
export type ToolCount = z.infer<typeof toolCount>;

const figures = z.object({
  requests: z.int(),
  inputTokens: z.int().describe("The whole prompts, with their cached part."),
  cacheReadTokens: z.int(),
  cacheWriteTokens: z.int(),
  outputTokens: z.int(),
  cost: z.number().nullable().describe("US dollars at list prices, or null if that is not known."),
});

const totals = figures.extend({
  knownCost: z.number().optional().describe("Where `cost` is null, the part that is known."),
  withoutUsage: count.optional().describe("The requests that reported no usage, and are in no other figure."),
});

const spent = z.object({ a: totals, b: totals, difference: figures });
export type Spent = z.infer<typeof spent>;

const usage = z.object({
  shared: totals.describe("The requests that both inherit. They were made once, and are in both sides of `total`."),
  since: spent.describe("Since the parting."),
  total: spent.describe("From the first event, inherited or not."),
  own: spent.describe("What each session's own bill has, as in `status` and `usage`."),
  threads: spent.describe("The part of `total` that is in threads."),
});
export type UsageDiff = z.infer<typeof usage>;

const side = z.object({
  id: z.string(),
  head: count.describe("The last seq that was compared."),
  sameThrough: count.describe("The last seq before the parting."),
  threads: count,
  unreadable: count.describe("Its events, and those of its threads, that are damaged or from a newer release."),
});

export const sessionDiff = z.object({
  verdict: z
    .enum(["same", "different", "unknown"])
    .describe("`unknown`: they are the same up to content that is erased or damaged."),
  a: side,
  b: side,
  sharedThrough: count.describe("Up to this seq both have the very same events, by a fork. 0 if there are none."),
  parting: parting.optional(),
  calls: z.object({
    counts: callCounts,
    approximate: yes.describe("Calls repeat so often that some which are the same may be left unmatched."),
    total: count.describe("How many rows there are, in all pages."),
    rows: z.array(callRow),
  }),
  tools: z.array(toolCount),
  usage,
});
export type SessionDiff = z.infer<typeof sessionDiff>;
