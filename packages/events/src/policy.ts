import * as z from "zod";
import { count } from "./parts.ts";

/** How a session's context is kept within its window. Sizes left out follow from the window. */
export const policy = z.strictObject({
  /** With `false`, no tool result is ever bounded or replaced. */
  prune: z.boolean().optional(),
  /** Room left in the window for the model's answer. */
  reserveTokens: count.optional(),
  /** A larger result is cut to its head and tail before the model first sees it. */
  maxResultTokens: count.optional(),
  /** The same, for all the results of one step together. */
  maxBatchTokens: count.optional(),
  /** The most recent context, which pruning leaves alone. */
  recentTokens: count.optional(),
  /** Tools whose results are never bounded or pruned. */
  protectedTools: z.array(z.string()).optional(),
  /** A prune that saves less is not worth breaking the prompt cache for. */
  minSavingTokens: count.optional(),
  /** The most recent context, which a checkpoint leaves verbatim. */
  tailTokens: count.optional(),
  /** The most that a summary may take. */
  summaryTokens: count.optional(),
});
export type Policy = z.infer<typeof policy>;
