import type { Policy, PolicyName, PolicySettings } from "@runledger/events";

/** When one kind of change is made to save money. */
interface Terms {
  /** The change is made once keeping the old tokens has cost this many times what removing them would. */
  paybackMultiple: number;
  /** The recent context that it leaves alone. How far back an agent looks does not depend on its window. */
  tailTokens: number;
}

export interface CostPolicy {
  prune: Terms;
  compact: Terms;
}

// Compacting waits longer than pruning because it loses more. Compacting early loses the most, so `economy` keeps a
// shorter tail but does not compact much sooner.
export const COST_POLICIES: Record<PolicyName, CostPolicy | undefined> = {
  balanced: { prune: { paybackMultiple: 2, tailTokens: 10_000 }, compact: { paybackMultiple: 4, tailTokens: 40_000 } },
  economy: { prune: { paybackMultiple: 1.5, tailTokens: 10_000 }, compact: { paybackMultiple: 4, tailTokens: 12_000 } },
  "when-full": undefined,
  observe: undefined,
};

export function settingsOf(policy: Policy = {}): PolicySettings {
  return typeof policy === "string" ? { name: policy } : policy;
}
