import type { Policy, PolicyName, PolicySettings } from "@runledger/events";

/** When one kind of change is made to save money. */
interface Terms {
  /** The change is made once keeping the old tokens has cost this many times what removing them would. */
  paybackMultiple: number;
  /** The recent context that it leaves alone. How far back an agent looks does not depend on its window. */
  tailTokens: number;
}

type CarriedTokens = Required<Pick<PolicySettings, "userTokens" | "decisionTokens" | "termTokens" | "inUseTokens">>;

export const USUALLY_CARRIED: CarriedTokens = {
  userTokens: 4000,
  decisionTokens: 2000,
  termTokens: 7000,
  inUseTokens: 3000,
};

export interface CostPolicy {
  prune: Terms;
  compact: Terms;
  /** What a checkpoint carries besides its summary, unless the settings say otherwise. */
  carried: CarriedTokens;
}

// The tail is paid for on every request and written again at each checkpoint, so it is what `economy` saves on.
export const COST_POLICIES: Record<PolicyName, CostPolicy | undefined> = {
  balanced: {
    prune: { paybackMultiple: 2, tailTokens: 10_000 },
    compact: { paybackMultiple: 2, tailTokens: 12_000 },
    carried: USUALLY_CARRIED,
  },
  economy: {
    prune: { paybackMultiple: 2, tailTokens: 4000 },
    compact: { paybackMultiple: 1.5, tailTokens: 2000 },
    carried: { userTokens: 2000, decisionTokens: 1000, termTokens: 4000, inUseTokens: 1500 },
  },
  "when-full": undefined,
  observe: undefined,
};

export function settingsOf(policy: Policy = {}): PolicySettings {
  return typeof policy === "string" ? { name: policy } : policy;
}
