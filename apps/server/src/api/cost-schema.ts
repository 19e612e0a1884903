import { count } from "@runledger/events";
import * as z from "zod";

const amount = z.object({
  tokens: z.int().describe("In plain input tokens: each token counts as its price over its model's input price."),
  usd: z.number().nullable().describe("In US dollars at list prices, or null if that is not known."),
});

const line = amount.extend({
  requests: count,
  withoutUsage: count.describe("The requests whose cost is not known, and is not in the amount."),
  usage: z.object({
    inputTokens: count,
    cacheReadTokens: count,
    cacheWriteTokens: count,
    cacheWrite1hTokens: count,
    outputTokens: count,
  }),
});

const missed = z.object({ misses: count, tokens: count });
const miss = z.object({ answer: count, time: z.int(), tokens: count, thread: z.string().optional() });
const callerMiss = miss.extend({ cause: z.literal("caller") });
export const cacheMiss = z.union([
  miss.extend({ cause: z.literal("expiry"), pauseMs: count }),
  miss.extend({
    cause: z.literal("edit"),
    edit: z.enum(["prune", "checkpoint", "pin", "undo", "read-tool"]),
    seq: count,
  }),
  callerMiss.extend({ changed: z.enum(["tools", "system", "compaction"]), seq: count }),
  callerMiss.extend({ changed: z.literal("message"), seq: count, message: count }),
  callerMiss.extend({ changed: z.literal("parameter"), parameter: z.string() }),
  callerMiss.extend({ changed: z.literal("model") }),
  miss.extend({ cause: z.literal("unknown") }),
]);

export const cost = z.object({
  total: line,
  agent: line,
  imported: line,
  summaries: line,
  reads: line,
  retries: line,
  threads: amount.extend({ count }).describe("The part of the total that is in the session's threads."),
  models: z.array(amount.extend({ model: z.string().nullable(), priceList: z.string().nullable() })),
  inheritedThrough: count.optional().describe("In a fork, the last event whose cost is its parent's."),
  estimate: z.object({
    untouched: amount.describe("What the caller's requests would have cost with none of our changes."),
    unrecorded: amount.describe("What the summaries without a usage have cost."),
    saving: amount.describe("Negative if runledger cost more than it saved."),
    overflows: count,
    markedRequests: count,
  }),
  cacheMisses: z.object({ expiry: missed, edit: missed, caller: missed, unknown: missed, latest: z.array(cacheMiss) }),
});
