import { ContextTooLargeError } from "@runledger/context";
import { checkSettings } from "@runledger/engine";
import {
  POLICY_NAMES,
  type PolicyName,
  type PolicySettings,
  type Prices,
  quote,
  RunledgerError,
} from "@runledger/events";
import { DEFAULT_PRICES } from "@runledger/formats";
import type { ImportOptions } from "@runledger/transfer";
import { noTotals } from "./bill.ts";
import { replay } from "./replay.ts";
import { readScript } from "./script.ts";

export interface SimulateOptions extends Pick<ImportOptions, "from" | "salvage" | "onWarning"> {
  window: number;
  prices?: Partial<Prices>;
  /** Let the cache expire in the pauses that the transcripts recorded. */
  pauses?: boolean;
}

/** One policy's results over all the transcripts. */
export interface Simulated {
  policy: "baseline" | PolicyName;
  /** Its cost as a share of the baseline's. */
  cost: number;
  /** Its cost in plain input tokens. */
  costTokens: number;
  /** The share of the terms that the agent used again which its prompt still held. `null` if it used none again. */
  inView: number | null;
  requests: number;
  cacheBreaks: number;
  summaries: number;
}

export interface Simulation {
  window: number;
  prices: Prices;
  pauses: boolean;
  /** How many terms the agent used again: the denominator of `inView`. */
  termsUsed: number;
  policies: Simulated[];
}

/** Summarise when full. It hides no result, and cuts only those that would take much of the window by themselves. */
function baseline(window: number): PolicySettings {
  const reserveTokens = Math.min(16_384, Math.floor(window / 4));
  const most = Math.floor((window - reserveTokens) * 0.4);
  return {
    name: "when-full",
    reserveTokens,
    tailTokens: Math.min(20_000, Math.floor(window / 4)),
    minSavingTokens: Number.MAX_SAFE_INTEGER,
    maxResultTokens: most,
    maxBatchTokens: most,
  };
}

/** The planner's own message would advise changes to a session that exists only in the replay. */
function windowTooSmall(cause: ContextTooLargeError, input: unknown): RunledgerError {
  const { needed, limit } = cause;
  const which = typeof input === "string" ? quote(input) : "the transcript";
  const message =
    needed.tokens > limit.tokens
      ? `The window is too small for ${which}: one request needs ${needed.tokens} tokens, and ${limit.tokens} are usable.`
      : `One request of ${which} needs ${needed.bytes} bytes, and its provider takes ${limit.bytes}.`;
  return new RunledgerError("invalid_input", message, { cause });
}

/** A price model: replays transcripts through the planner under each policy, and pools what their requests cost. */
export async function simulate(
  inputs: readonly (string | AsyncIterable<Uint8Array>)[],
  { window, prices: given, pauses = false, ...reading }: SimulateOptions,
): Promise<Simulation> {
  const { cacheRead, cacheWrite, output } = DEFAULT_PRICES;
  const prices = {
    cacheRead: given?.cacheRead ?? cacheRead,
    cacheWrite: given?.cacheWrite ?? cacheWrite,
    output: given?.output ?? output,
  };
  checkSettings({ window, policy: { prices } });
  const base = { policy: "baseline" as const, settings: baseline(window), totals: noTotals() };
  const runs = [
    base,
    ...POLICY_NAMES.filter((name) => name !== "observe").map((name) => ({
      policy: name,
      settings: { name },
      totals: noTotals(),
    })),
  ];
  for (const input of inputs) {
    const script = await readScript(input, reading);
    try {
      for (const { settings, totals } of runs) await replay(script, settings, { window, prices, pauses }, totals);
    } catch (error) {
      throw error instanceof ContextTooLargeError ? windowTooSmall(error, input) : error;
    }
  }
  if (base.totals.requests === 0)
    throw new RunledgerError("invalid_transcript", "There is no request to price: the model never answers.");

  const policies = runs.map(({ policy, totals: { cost, used, inView, requests, breaks, summaries } }) => ({
    policy,
    cost: cost === base.totals.cost ? 1 : cost / base.totals.cost,
    costTokens: Math.round(cost),
    inView: used === 0 ? null : inView / used,
    requests,
    cacheBreaks: breaks,
    summaries,
  }));
  return { window, prices, pauses, termsUsed: base.totals.used, policies };
}
