// What a transcript's provider charged, and how long its cache lasted, as far as the recorded usage shows.

import type { Origin, Prices, RuntimeEvent, Usage } from "@runledger/events";
import { capabilitiesOf, pricesOf } from "@runledger/formats";
import { isAnswer } from "./script.ts";

export interface Tariff {
  /** The provider and model that gave most of the answers. */
  origin: Origin;
  prices: Prices;
  cacheLifetimeMs: number;
  /** The input bill by the recorded usage, in plain input tokens. */
  billed: number;
}

const [HOUR_MS, USUAL_LIFETIME_MS] = [3_600_000, 300_000];
const HOUR_WRITE_PRICE = 2;

export function tariffOf(events: readonly RuntimeEvent[], given: Partial<Prices> = {}): Tariff {
  const answers = events.filter(isAnswer);
  const origin = usualOrigin(answers.map(({ payload }) => payload.origin));
  const counted = answers.flatMap(({ time, payload: { usage } }) => (usage?.inputTokens ? [{ time, ...usage }] : []));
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
    cacheWrite: given.cacheWrite ?? Number((write + forAnHour * (HOUR_WRITE_PRICE - write)).toFixed(3)),
    output: given.output ?? listed.output,
  };
  const promised = capabilitiesOf(origin.api ?? "anthropic", origin.model).cacheLifetimeMs ?? USUAL_LIFETIME_MS;
  return {
    origin,
    prices,
    cacheLifetimeMs: lifetimeOf(counted, forAnHour > 0.5 ? HOUR_MS : promised),
    billed: input - read - written + prices.cacheRead * read + prices.cacheWrite * written,
  };
}

/** The promised lifetime, or a longer one if that explains more of the hits and misses after longer pauses. */
function lifetimeOf(counted: readonly (Usage & { time: number })[], promised: number): number {
  const pauses = counted.flatMap(({ time, cacheReadTokens = 0, inputTokens }, at) => {
    const ms = time - (counted[at - 1]?.time ?? time);
    return ms > promised ? [{ ms, isHit: cacheReadTokens > inputTokens / 2 }] : [];
  });
  let [lifetime, best, score] = [promised, 0, 0];
  for (const { ms, isHit } of pauses.sort((a, b) => a.ms - b.ms)) {
    score += isHit ? 1 : -1;
    if (score > best) [lifetime, best] = [ms, score];
  }
  return lifetime;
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
