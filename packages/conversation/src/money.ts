// How costs are summed and written. It imports no code, so the command can use it without loading the library.
import type { Totals } from "@runledger/indexing";

/** In cents, or to two figures if it is under ten cents. A price that is not known is never shown as zero. */
export function dollars(usd: number | null): string {
  if (usd === null) return "unknown";
  const digits = usd !== 0 && Math.abs(usd) < 0.0995 ? { maximumSignificantDigits: 2 } : {};
  return usd.toLocaleString("en-US", { style: "currency", currency: "USD", ...digits });
}

export function costText({ cost, knownCost }: Pick<Totals, "cost" | "knownCost">): string {
  return cost === null && knownCost !== undefined ? `${dollars(knownCost)} + unknown` : dollars(cost);
}

/** Requests that reported no usage are left out of the cost. Tokens without a price make it unknown. */
export function sumOf(rows: readonly Totals[]): Totals {
  const sum = (name: keyof Totals): number => rows.reduce((all, row) => all + (row[name] ?? 0), 0);
  const known = sum("cost") + sum("knownCost");
  const isUnpriced = ({ cost, inputTokens }: Totals): boolean => cost === null && (inputTokens > 0 || known === 0);
  return {
    requests: sum("requests"),
    inputTokens: sum("inputTokens"),
    cacheReadTokens: sum("cacheReadTokens"),
    cacheWriteTokens: sum("cacheWriteTokens"),
    outputTokens: sum("outputTokens"),
    withoutUsage: sum("withoutUsage") || undefined,
    ...(rows.some(isUnpriced) ? { cost: null, knownCost: known || undefined } : { cost: known }),
  };
}
