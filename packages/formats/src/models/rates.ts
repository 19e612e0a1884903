import type { ModelPrice } from "@pydantic/genai-prices";
import { type Listing, listingsOf, ownListing, withoutHost } from "./listings.ts";
import { priceData } from "./price-data.ts";

/** A model's list prices, in US dollars for a million tokens. A price that is not listed is absent. */
export interface Rates {
  /** Whose list they are from. */
  provider: string;
  /** The input price of a short prompt, which is the price of a plain input token. */
  plainInput: number;
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
  cacheWrite1h?: number;
}

/** Claude Code's models that the package lacks, at the prices that Claude Code 2.1.358 itself reports for them. */
const NEWER: readonly (readonly [model: RegExp, input: number, output: number, cacheRead: number])[] = [
  [/^claude-opus-5[-.]6(-\d{8})?$/, 4, 20, 0.2],
  [/^claude-sonnet-5[-.]6(-\d{8})?$/, 2, 10, 0.1],
  [/^claude-fable-5[-.]2(-\d{8})?$/, 8, 40, 0.2],
];

function newerRates(model: string): Rates | undefined {
  const row = NEWER.find(([pattern]) => pattern.test(withoutHost(model.toLowerCase())));
  if (!row) return undefined;
  const [, input, output, cacheRead] = row;
  const writes = { cacheWrite: input * 1.25, cacheWrite1h: input * 2 };
  return { provider: "anthropic", plainInput: input, input, output, cacheRead, ...writes };
}

/** The prices of a request made at `time` with a prompt of that size, or `undefined` if they are not known. */
export function ratesOf(model: string, time: number, promptTokens = 0): Rates | undefined {
  // A router's free variant must not get the price of the paid one.
  if (model.endsWith(":free")) return undefined;
  for (const listing of priceLists(model)) {
    const prices = pricesAt(listing, time);
    const rate = (key: string, tokens = promptTokens): number | undefined => inTier(prices[key], tokens);
    const [plainInput, input, output] = [rate("input_mtok", 0), rate("input_mtok"), rate("output_mtok")];
    if (!plainInput || input === undefined || output === undefined) continue;
    const cacheWrite = rate("cache_write_mtok");
    return {
      provider: listing.provider.id,
      plainInput,
      input,
      output,
      cacheRead: rate("cache_read_mtok"),
      // A lower figure is a charge for storage, on top of the input price.
      cacheWrite: cacheWrite && Math.max(cacheWrite, input),
      cacheWrite1h: rate("cache_write_1h_mtok"),
    };
  }
  return newerRates(model);
}

/** The entries that may give a model's price, the best first. */
function* priceLists(model: string): Generator<Listing> {
  const own = ownListing(model);
  if (own) yield own;
  yield* listingsOf(model).all;
}

/** Some prices changed on a date, or depend on the time of day. */
function pricesAt({ provider, model }: Listing, time: number): ModelPrice {
  if (!Array.isArray(model.prices)) return model.prices;
  const alone = { ...provider, models: [{ ...model, match: { contains: "" } }] };
  const timestamp = new Date(time);
  // A transcript may give a time that no date can hold.
  const options = { provider: alone, timestamp: Number.isNaN(timestamp.getTime()) ? undefined : timestamp };
  return priceData().calcPrice({}, model.id, options)?.model_price ?? {};
}

/** A long prompt pays its tier's price for the whole request. */
function inTier(price: ModelPrice[string], promptTokens: number): number | undefined {
  if (typeof price !== "object") return price;
  return price.tiers.findLast(({ start }) => promptTokens > start)?.price ?? price.base;
}
