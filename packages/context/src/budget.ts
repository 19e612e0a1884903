import type { Policy } from "@runledger/events";
import type { Capabilities } from "@runledger/formats";
import type { Size } from "./size.ts";

export const DEFAULT_WINDOW = 128_000;

/** A policy with every size worked out, and the limits that a request must stay within. */
export interface Budget extends Required<Omit<Policy, "reserveTokens" | "maxRequestBytes">> {
  window: number;
  limit: Size;
  capabilities: Capabilities;
  /** The default size of a page of Read, which keeps a page under `maxResultTokens` whatever it holds. */
  pageBytes: number;
}

/** Room for the answer. It is at least a tenth of the window, which is also the most that the estimate runs low. */
export function usableTokens(window: number, reserveTokens?: number): number {
  return Math.max(0, window - (reserveTokens ?? Math.ceil(Math.max(window / 10, Math.min(16_384, window / 4)))));
}

export function budgetOf(window: number, policy: Policy, capabilities: Capabilities): Budget {
  const tokens = usableTokens(window, policy.reserveTokens);
  const share = (divisor: number, most: number): number => Math.floor(Math.min(tokens / divisor, most));
  const maxResultTokens = policy.maxResultTokens ?? share(4, 16_000);
  const minSavingTokens = policy.minSavingTokens ?? share(10, 20_000);
  // The body also holds parameters, which are not weighed.
  const bytes = Math.floor(Math.min(policy.maxRequestBytes ?? Infinity, capabilities.maxRequestBytes) * 0.98);
  return {
    window,
    capabilities,
    limit: { tokens, bytes, images: capabilities.maxImages },
    pageBytes: Math.max(512, Math.min(16 * 1024, maxResultTokens)),
    prune: policy.prune ?? true,
    maxResultTokens,
    maxBatchTokens: policy.maxBatchTokens ?? share(2.5, 50_000),
    recentTokens: policy.recentTokens ?? share(4, 20_000),
    openingMessages: policy.openingMessages ?? 0,
    protectedTools: policy.protectedTools ?? [],
    minSavingTokens,
    pruneAtTokens: policy.pruneAtTokens ?? Infinity,
    regrowTokens: policy.regrowTokens ?? minSavingTokens,
    cacheLifetimeMs: policy.cacheLifetimeMs ?? capabilities.cacheLifetimeMs ?? 5 * 60_000,
    pruneArguments: policy.pruneArguments ?? false,
    tailTokens: policy.tailTokens ?? share(3, 20_000),
    summaryTokens: policy.summaryTokens ?? share(10, 4000),
    summaryWindow: Math.min(window, policy.summaryWindow ?? Infinity),
  };
}
