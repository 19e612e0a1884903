import type { UsageRow } from "@runledger/runtime";
import type { ReactNode } from "react";

export type Priced = Pick<UsageRow, "requests" | "cost" | "knownCost">;

const cents = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });

export function dollars(usd: number): string {
  return usd > 0 && usd < 0.01 ? `$${Number(usd.toPrecision(2)).toFixed(usd < 0.0001 ? 6 : 4)}` : cents.format(usd);
}

export const knownPart = ({ cost, knownCost }: Priced): number => cost ?? knownCost ?? 0;

/** Requests that reported no usage are left out of a sum, as in `runledger usage`. Tokens without a price are not. */
export function sumOf(rows: readonly UsageRow[]): Priced {
  const known = rows.reduce((sum, row) => sum + knownPart(row), 0);
  const isUnknown = rows.some(({ cost, inputTokens }) => cost === null && (inputTokens > 0 || known === 0));
  const requests = rows.reduce((sum, row) => sum + row.requests, 0);
  return isUnknown ? { requests, cost: null, knownCost: known || undefined } : { requests, cost: known };
}

export function costText({ requests, cost, knownCost }: Priced): string {
  if (requests === 0) return "–";
  if (cost !== null) return dollars(cost);
  return knownCost === undefined ? "unknown" : `${dollars(knownCost)} + unknown`;
}

export function Cost({ of }: { of: Priced }): ReactNode {
  return <span className={knownPart(of) > 0 ? "cost" : "cost muted"}>{costText(of)}</span>;
}
