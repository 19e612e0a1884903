import * as z from "zod";
import { once, type Parsed } from "./once.ts";
import { count } from "./parts.ts";

/** How a session's context is kept within its window. Sizes left out follow from the window. */
export const policy = once(() =>
  z.strictObject({
    /** With `false`, no tool result is ever bounded or replaced. */
    prune: z.boolean().optional(),
    /** Room left in the window for the model's answer. */
    reserveTokens: count().optional(),
    /** A larger result is cut to its head and tail before the model first sees it. */
    maxResultTokens: count().optional(),
    /** The same, for all the results of one step together. */
    maxBatchTokens: count().optional(),
    /** The most recent context, which pruning leaves alone. */
    recentTokens: count().optional(),
    /** How many of the session's first messages pruning leaves alone. */
    openingMessages: count().optional(),
    /** Tools whose results are never bounded or pruned. */
    protectedTools: z.array(z.string()).optional(),
    /** A prune that saves less is not worth breaking the prompt cache for. */
    minSavingTokens: count().optional(),
    /** Prune once the context is this large, before there is pressure. */
    pruneAtTokens: count().optional(),
    /** Without pressure, a prune waits until the context has grown this much since the last one. */
    regrowTokens: count().optional(),
    /** After this long without a request the provider's cache is cold, and a prune costs nothing. */
    cacheLifetimeMs: count().optional(),
    /** Shorten old tool arguments too. Models copy the shortened form into new calls, so this is off by default. */
    pruneArguments: z.boolean().optional(),
    /** Keep the request body under this size, if that is less than the provider takes. */
    maxRequestBytes: z.int().positive().optional(),
    /** The most recent context, which a checkpoint leaves verbatim. */
    tailTokens: count().optional(),
    /** The most that a summary may take. */
    summaryTokens: count().optional(),
    /** The summariser's own window, if it is smaller than the session's. */
    summaryWindow: z.int().positive().optional(),
  }),
);
export type Policy = Parsed<typeof policy>;
