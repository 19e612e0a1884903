import * as z from "zod";
import { count } from "./parts.ts";

// Policies are stored in events, so a name or a setting that has been released can be ignored but never removed.

export const POLICY_NAMES = ["balanced", "economy", "when-full", "observe"] as const;
/** `balanced` and `economy` change the context when that pays, `when-full` only when it must, and `observe` never. */
export type PolicyName = (typeof POLICY_NAMES)[number];

const multiple = z.number().min(0).max(1000);
/** What a token costs, as a multiple of the plain input price. */
const prices = z.strictObject({ cacheRead: multiple, cacheWrite: multiple, output: multiple });
export type Prices = z.infer<typeof prices>;

/** A named policy with changes. Sizes left out follow from the name and the window. */
const settings = z.strictObject({
  /** The default is `balanced`. */
  name: z.enum(POLICY_NAMES).optional(),
  /** In place of the model's own. */
  prices: prices.partial().optional(),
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
  /** How many of the session's first messages pruning leaves alone. */
  openingMessages: count.optional(),
  /** Tools whose results are never bounded or pruned. */
  protectedTools: z.array(z.string()).optional(),
  /** A prune that saves less is not worth breaking the prompt cache for. */
  minSavingTokens: count.optional(),
  /** After this long without a request the provider's cache is cold, and an edit costs no cache hit. */
  cacheLifetimeMs: count.optional(),
  /** Shorten old tool arguments too. Models copy the shortened form into new calls, so this is off by default. */
  pruneArguments: z.boolean().optional(),
  /** Keep the request body under this size, if that is less than the provider takes. */
  maxRequestBytes: z.int().positive().optional(),
  /** The most recent context, which a checkpoint leaves verbatim. */
  tailTokens: count.optional(),
  /** The most that a summary may take. */
  summaryTokens: count.optional(),
  /** What a checkpoint may spend on the user's earlier messages, word for word. */
  userTokens: count.optional(),
  /** The same for the decisions that earlier summaries noted. */
  decisionTokens: count.optional(),
  /** The same for the paths, identifiers and commands that are in use. */
  termTokens: count.optional(),
  /** What a prune or a checkpoint may spend on old results from which recent calls quote. */
  inUseTokens: count.optional(),
  /** The summariser's own window, if it is smaller than the session's. */
  summaryWindow: z.int().positive().optional(),
});
export type PolicySettings = z.infer<typeof settings>;

/** When a session's context is pruned and summarised. */
export const policy = z.union(
  [z.enum(POLICY_NAMES), settings],
  `${POLICY_NAMES.join(", ")} or an object of settings is required`,
);
/** When a session's context is pruned and summarised: a policy's name, or one with adjustments. */
export type Policy = z.infer<typeof policy>;

/** Whether a policy only records, and changes no request. */
export function observes(given: Policy | undefined): boolean {
  return (typeof given === "object" ? given.name : given) === "observe";
}
