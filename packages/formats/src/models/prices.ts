import type { Prices } from "@runledger/events";
import { LRUCache } from "lru-cache";
import { ratesOf } from "./rates.ts";

export const DEFAULT_PRICES: Prices = Object.freeze({ cacheRead: 0.1, cacheWrite: 1.25, output: 5 });

/** OpenAI before GPT-5.6, and Google, charge nothing extra for a write. This is for names that the package lacks. */
const FREE_WRITES = /gpt-5(\.[1-5])?(?![.\d])|gemini-(2\.5|[34])/i;

const known = new LRUCache<string, Prices>({ max: 512 });

/** What a model's tokens cost, as multiples of its plain input price. */
export function pricesOf(model = ""): Prices {
  const prices = known.get(model) ?? multiplesOf(model);
  known.set(model, prices);
  return { ...prices };
}

function multiplesOf(model: string): Prices {
  const usual = FREE_WRITES.test(model) ? { ...DEFAULT_PRICES, cacheWrite: 1 } : DEFAULT_PRICES;
  const rates = ratesOf(model, Date.now());
  if (!rates) return usual;
  const { input, output, cacheRead, cacheWrite = input } = rates;
  const multiple = (rate: number): number => Number((rate / input).toPrecision(3));
  // Lists often leave out the price of a cache that exists, and planning as if there were none would keep breaking it.
  if (cacheRead === undefined) return { ...usual, output: multiple(output) };
  return { cacheRead: multiple(cacheRead), cacheWrite: multiple(cacheWrite), output: multiple(output) };
}
