// What a transcript's provider charged, and how long its cache lasted, as far as the recorded usage shows.

import type { EventOf, Origin, Prices, RuntimeEvent, Usage } from "@runledger/events";
import { capabilitiesOf, DEFAULT_CACHE_LIFETIME_MS, LONG_CACHE_WRITE_PRICE, pricesOf } from "@runledger/formats";
import { isAnswer } from "./script.ts";

export interface Tariff {
  /** The provider and model that gave most of the answers. */
  origin: Origin;
  prices: Prices;
  /** The lifetime that the provider promises. */
  cacheLifetimeMs: number;
  /** By the id of each answer that came after the cache had expired, the tokens that were still read from it. */
  expiries: ReadonlyMap<string, number>;
  /** The input bill by the recorded usage, in plain input tokens. */
  billed: number;
}

const HOUR_MS = 3_600_000;

export function tariffOf(events: readonly RuntimeEvent[], given: Partial<Prices> = {}): Tariff {
  const answers = events.filter(isAnswer);
  const origin = usualOrigin(answers.map(({ payload }) => payload.origin));
  const counted = answers.flatMap(({ payload: { usage } }) => (usage?.inputTokens ? [usage] : []));
  const total = (key: keyof Usage): number => counted.reduce((sum, usage) => sum + (usage[key] ?? 0), 0);
  const [input, read, written] = [total("inputTokens"), total("cacheReadTokens"), total("cacheWriteTokens")];
  const forAnHour = total("cacheWrite1hTokens") / written || 0;
  const listed = pricesOf(origin.model);
  // Many requests that report no use of a cache have had none.
  const isUncached = counted.length > 2 && read + written === 0;
  // A provider that reports no writes charges nothing extra for them.
  const write = counted.length > 0 && written === 0 ? 1 : listed.cacheWrite;
  const prices = {
    cacheRead: given.cacheRead ?? (isUncached ? 1 : listed.cacheRead),
    cacheWrite: given.cacheWrite ?? Number((write + forAnHour * (LONG_CACHE_WRITE_PRICE - write)).toFixed(3)),
    output: given.output ?? listed.output,
  };
  const promised = capabilitiesOf(origin.api ?? "anthropic", origin.model).cacheLifetimeMs ?? DEFAULT_CACHE_LIFETIME_MS;
  const cacheLifetimeMs = forAnHour > 0.5 ? HOUR_MS : promised;
  return {
    origin,
    prices,
    cacheLifetimeMs,
    expiries: expiriesOf(answers, cacheLifetimeMs),
    billed: input - read - written + prices.cacheRead * read + prices.cacheWrite * written,
  };
}

/**
 * Caches outlive their promise, and some fall short of it, so after a long pause the usage decides. A miss after a
 * short pause has another cause, and is not modelled.
 */
function expiriesOf(answers: readonly EventOf<"model.responded">[], lifetimeMs: number): Map<string, number> {
  const expiries = new Map<string, number>();
  let last: { time: number; tokens: number } | undefined;
  for (const { id, time, payload } of answers) {
    const { inputTokens = 0, cacheReadTokens = 0 } = payload.usage ?? {};
    const pauseMs = time - (last?.time ?? time);
    const hasMissed = cacheReadTokens < Math.min(inputTokens, last?.tokens ?? 0) / 2;
    if (inputTokens > 0 ? pauseMs > DEFAULT_CACHE_LIFETIME_MS && hasMissed : pauseMs > lifetimeMs)
      expiries.set(id, cacheReadTokens);
    // Among counted answers, one without a count is a harness's own message, and no request.
    if (inputTokens > 0 || !last?.tokens) last = { time, tokens: inputTokens };
  }
  return expiries;
}

function usualOrigin(origins: readonly (Origin | undefined)[]): Origin {
  const counts = new Map<string, number>();
  let [usual, most]: [Origin, number] = [{}, 0];
  for (const { api, model } of origins.filter((origin) => origin !== undefined)) {
    const count = (counts.get(`${api} ${model}`) ?? 0) + 1;
    counts.set(`${api} ${model}`, count);
    if (count > most) [usual, most] = [{ api, model }, count];
  }
  return usual;
}
