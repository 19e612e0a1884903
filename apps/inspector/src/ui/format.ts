const whole = new Intl.NumberFormat("en-US");
const brief = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 });

export const number = (value: number): string => whole.format(value);
export const compact = (value: number): string => brief.format(value);
export const count = (value: number, noun: string): string => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export function bytes(value: number): string {
  if (value < 1024) return `${value} B`;
  return value < 1024 ** 2 ? `${(value / 1024).toFixed(1)} KiB` : `${(value / 1024 ** 2).toFixed(1)} MiB`;
}

/** Times are in UTC, so that two people with one link read the same. */
export function dateTime(ms: number): string {
  const date = new Date(ms);
  return Number.isNaN(date.getTime()) ? String(ms) : date.toISOString().replace("T", " ").slice(0, -5);
}

export const json = (value: unknown): string => JSON.stringify(value, null, 2);

/** `48,100 → 9,200 tokens`, where both were measured. */
export function shrinkage({ tokensBefore, tokensAfter }: { tokensBefore?: number; tokensAfter?: number }): string {
  if (tokensBefore === undefined || tokensAfter === undefined) return "";
  return `${number(tokensBefore)} → ${number(tokensAfter)} tokens`;
}

export const percent = (share: number, digits = 0): string => `${(share * 100).toFixed(digits)}%`;

/** As `runledger status` writes it. A price that is not known is never shown as zero. */
export function dollars(usd: number | null): string {
  if (usd === null) return "unknown";
  const isSmall = usd !== 0 && Math.abs(usd) < 0.0995;
  return usd.toLocaleString("en-US", {
    style: "currency",
    currency: "USD",
    maximumSignificantDigits: isSmall ? 2 : undefined,
  });
}

export function costText({ cost, knownCost }: { cost: number | null; knownCost?: number }): string {
  return cost === null && knownCost !== undefined ? `${dollars(knownCost)} + unknown` : dollars(cost);
}

export function duration(ms: number): string {
  if (ms < 90_000) return `${Math.round(ms / 1000)} s`;
  const minutes = Math.round(ms / 60_000);
  return minutes < 120 ? `${minutes} min` : `${number(Math.round(minutes / 60))} h`;
}
