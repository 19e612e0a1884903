import type { Policy, PolicyName, PolicySettings } from "@runledger/events";

/** When one kind of change is made for its price. */
interface Terms {
  /** How many times its price the tokens that it removes must have cost to carry. */
  paybackMultiple: number;
  /** The recent context that it leaves alone. How far back an agent looks does not depend on its window. */
  tailTokens: number;
}

export interface CostPolicy {
  prune: Terms;
  fold: Terms;
}

// A fold is made with more patience than a prune because it loses more. Early folds lose the most, so `economy` keeps a
// shorter tail and does not fold much sooner.
export const THRIFT: Record<PolicyName, CostPolicy | undefined> = {
  balanced: { prune: { paybackMultiple: 2, tailTokens: 10_000 }, fold: { paybackMultiple: 4, tailTokens: 40_000 } },
  economy: { prune: { paybackMultiple: 1.5, tailTokens: 10_000 }, fold: { paybackMultiple: 4, tailTokens: 12_000 } },
  "when-full": undefined,
};

export function settingsOf(policy: Policy = {}): PolicySettings {
  return typeof policy === "string" ? { name: policy } : policy;
}
