import { createRequire } from "node:module";
import type * as genaiPrices from "@pydantic/genai-prices";

/** `updatePrices`, which would fetch newer data, is never called. */
type PriceData = Pick<typeof genaiPrices, "calcPrice" | "findProvider">;

const NO_DATA: PriceData = { calcPrice: () => null, findProvider: () => undefined };

let loaded: PriceData | undefined;

/** The package with the data that it ships. It is loaded at first use, since even parsing it would slow start-up. */
export function priceData(): PriceData {
  loaded ??= load();
  return loaded;
}

function load(): PriceData {
  try {
    return createRequire(import.meta.url)("@pydantic/genai-prices");
  } catch (error) {
    // An application's bundler cannot follow this `require`. Its agents must still run, with our own rows alone.
    process.emitWarning(`Model prices are unknown, because @pydantic/genai-prices did not load: ${String(error)}`);
    return NO_DATA;
  }
}
