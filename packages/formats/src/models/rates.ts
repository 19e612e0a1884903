import type { ModelPrice } from "@pydantic/genai-prices";
import { type Listing, listingsOf } from "./listings.ts";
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

/** The prices of a request made at `time` with a prompt of that size, or `undefined` if they are not known. */
export function ratesOf(model: string, time: number, promptTokens = 0): Rates | undefined {
  const { own, all } = listingsOf(model);
  // A router's free variant must not get the price of the paid one.
  if (model.endsWith(":free")) return undefined;
  for (const listing of own ? [own, ...all] : all) {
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
  return undefined;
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
