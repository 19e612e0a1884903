import type { Prices } from "@runledger/events";

export const DEFAULT_PRICES: Prices = Object.freeze({ cacheRead: 0.1, cacheWrite: 1.25, output: 5 });

/** Where a model's published prices depart from the defaults. The first row that matches applies. */
const PRICES: readonly (readonly [model: RegExp, differences: Partial<Prices>])[] = [
  [/claude-opus-5[-.]5(?!\d)/, { cacheRead: 0.05 }],
  [/claude-fable-5[-.]1(?!\d)/, { cacheRead: 0.025 }],
  // OpenAI charges nothing extra for a write before GPT-5.6, and Google nothing for its implicit cache.
  [/gpt-4o|(^|\/)(o1|o3-mini)(-|$)/, { cacheRead: 0.5, cacheWrite: 1, output: 4 }],
  [/gpt-4\.1|(^|\/)o[34](-|$)/, { cacheRead: 0.25, cacheWrite: 1, output: 4 }],
  [/gpt-5(\.[1-5])?(?![.\d])/, { cacheWrite: 1 }],
  [/gemini-(2\.5|3)/, { cacheWrite: 1 }],
  [/gemini-4/, { cacheRead: 0.05, cacheWrite: 1 }],
];

/** What a model's tokens cost, as multiples of its plain input price. */
export function pricesOf(model = ""): Prices {
  const name = model.toLowerCase();
  return { ...DEFAULT_PRICES, ...PRICES.find(([pattern]) => pattern.test(name))?.[1] };
}
