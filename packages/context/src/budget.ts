import type { PolicySettings, Prices } from "@runledger/events";
import { type Capabilities, DEFAULT_CACHE_LIFETIME_MS, LONG_CACHE_WRITE_PRICE, pricesOf } from "@runledger/formats";
import type { Refusal } from "@runledger/projections";
import { COST_POLICIES, type CostPolicy, USUALLY_CARRIED } from "./policies.ts";
import type { Size } from "./size.ts";

export const DEFAULT_WINDOW = 128_000;

/** A policy with every size worked out, and the limits that a request must stay within. */
export interface Budget
  extends Required<Omit<PolicySettings, "name" | "prices" | "reserveTokens" | "maxRequestBytes">> {
  window: number;
  /** The window, less the room for the answer. */
  usableTokens: number;
  limit: Size;
  capabilities: Capabilities;
  prices: Prices;
  /** Absent if the policy changes nothing before the window is full. */
  costPolicy?: CostPolicy;
  /** `minSavingTokens` for a change that is made to save money. */
  minPriceSavingTokens: number;
  /** The default size of a page of Read, which keeps a page under `maxResultTokens` whatever it holds. */
  pageBytes: number;
  /** The limit was lowered by a refusal from the provider, not by a setting. */
  learned?: boolean;
  /** The provider has refused the context for its size, and no checkpoint has been written since. */
  recovery?: Recovery;
}

export interface Recovery {
  reason: "overflow-retry" | "rate-limit";
  /** What the context should come down to, and what each summary request may take on the way. */
  aim: Size;
  summaryLimit: Size;
  tailBytes: number;
}

/** When a refusal gives no numbers, the real limit could be anywhere below what was refused. */
const BLIND_DIVISOR = 4;
const BLIND_SUMMARY = { tokens: 32_000, bytes: 128 * 1024 };
const BYTES_PER_TOKEN = 4;

/** Room for the answer. It is at least a tenth of the window, which is also the most that the estimate runs low. */
export function usableTokens(window: number, reserveTokens?: number): number {
  return Math.max(0, window - (reserveTokens ?? Math.ceil(Math.max(window / 10, Math.min(16_384, window / 4)))));
}

export function budgetOf(window: number, policy: PolicySettings, capabilities: Capabilities, model?: string): Budget {
  const tokens = usableTokens(window, policy.reserveTokens);
  const share = (divisor: number, most: number): number => Math.floor(Math.min(tokens / divisor, most));
  const maxResultTokens = policy.maxResultTokens ?? share(4, 16_000);
  const { cacheRead, cacheWrite, output } = pricesOf(model);
  const named = COST_POLICIES[policy.name ?? "balanced"];
  const carried = named?.carried ?? USUALLY_CARRIED;
  // The body also holds parameters, which are not weighed.
  const bytes = Math.floor(Math.min(policy.maxRequestBytes ?? Infinity, capabilities.maxRequestBytes) * 0.98);
  return {
    window,
    usableTokens: tokens,
    capabilities,
    limit: { tokens, bytes, images: capabilities.maxImages },
    pageBytes: Math.max(512, Math.min(16 * 1024, maxResultTokens)),
    prune: policy.prune ?? true,
    maxResultTokens,
    maxBatchTokens: policy.maxBatchTokens ?? share(2.5, 50_000),
    recentTokens: policy.recentTokens ?? share(4, 20_000),
    openingMessages: policy.openingMessages ?? 0,
    protectedTools: policy.protectedTools ?? [],
    minSavingTokens: policy.minSavingTokens ?? share(10, 20_000),
    minPriceSavingTokens: policy.minSavingTokens ?? share(10, 5000),
    prices: {
      cacheRead: policy.prices?.cacheRead ?? cacheRead,
      cacheWrite: policy.prices?.cacheWrite ?? (capabilities.longCacheMarkers ? LONG_CACHE_WRITE_PRICE : cacheWrite),
      output: policy.prices?.output ?? output,
    },
    costPolicy: named && {
      ...named,
      prune: { ...named.prune, tailTokens: policy.recentTokens ?? named.prune.tailTokens },
      compact: { ...named.compact, tailTokens: policy.tailTokens ?? share(3, named.compact.tailTokens) },
    },
    cacheLifetimeMs: policy.cacheLifetimeMs ?? capabilities.cacheLifetimeMs ?? DEFAULT_CACHE_LIFETIME_MS,
    pruneArguments: policy.pruneArguments ?? false,
    tailTokens: policy.tailTokens ?? share(3, 20_000),
    summaryTokens: policy.summaryTokens ?? share(10, 4000),
    userTokens: policy.userTokens ?? share(16, carried.userTokens),
    decisionTokens: policy.decisionTokens ?? share(24, carried.decisionTokens),
    termTokens: policy.termTokens ?? share(24, carried.termTokens),
    inUseTokens: policy.inUseTokens ?? share(24, carried.inUseTokens),
    summaryWindow: Math.min(window, policy.summaryWindow ?? Infinity),
  };
}

/** The budget of the policy `observe`. Nothing can exceed it, so no planner has a reason to make a change. */
export function unlimitedBudget(usual: Budget): Budget {
  const limit = { tokens: Infinity, bytes: Infinity, images: Infinity };
  return { ...usual, limit, prune: false, capabilities: { ...usual.capabilities, maxArgumentLength: undefined } };
}

/** The budget after a refusal: the same hard limit, but every share worked out from a size that should pass. */
export function recoveryBudget(usual: Budget, policy: PolicySettings, refusal: Refusal): Budget {
  const blind = refusal.fitTokens === undefined;
  const window = Math.min(usual.window, refusal.fitTokens ?? Math.ceil(refusal.tokens / BLIND_DIVISOR));
  // Sizes that were set for the configured window may be too large for this one.
  const small = budgetOf(window, {}, usual.capabilities);
  const least = (name: "maxResultTokens" | "maxBatchTokens" | "tailTokens"): number =>
    Math.min(small[name], policy[name] ?? Infinity);
  const aim = { ...usual.limit, tokens: small.limit.tokens };
  if (blind) aim.bytes = Math.min(aim.bytes, Math.ceil(refusal.bytes / BLIND_DIVISOR));
  const summaryLimit = blind
    ? { ...aim, tokens: Math.min(aim.tokens, BLIND_SUMMARY.tokens), bytes: Math.min(aim.bytes, BLIND_SUMMARY.bytes) }
    : aim;
  const tailTokens = least("tailTokens");
  return {
    ...usual,
    maxResultTokens: least("maxResultTokens"),
    maxBatchTokens: least("maxBatchTokens"),
    tailTokens,
    summaryTokens: Math.min(usual.summaryTokens, Math.floor(aim.tokens / 5)),
    recovery: {
      reason: refusal.kind === "overflow" ? "overflow-retry" : "rate-limit",
      aim,
      summaryLimit,
      tailBytes: tailTokens * BYTES_PER_TOKEN,
    },
  };
}
