import { sumOf } from "@runledger/conversation/money";
import { yielding } from "@runledger/events";
import { groupBy } from "@runledger/indexing";
import type { UsageReport, UsageRow } from "@runledger/runtime";

/** The usage of each day and model, with every sum that the first page shows. */
export interface Costs extends UsageReport {
  /** A row for each day. */
  days: UsageRow[];
  /** A row for each model, which is its `key`. */
  models: UsageRow[];
  total: Omit<UsageRow, "key">;
}

export async function withSums({ rows, lag }: UsageReport): Promise<Costs> {
  const by = async (keyOf: (row: UsageRow) => string | null): Promise<UsageRow[]> => {
    const sums: UsageRow[] = [];
    for await (const [key, some] of yielding(groupBy(rows, keyOf))) sums.push({ key, ...sumOf(some) });
    return sums;
  };
  return {
    rows,
    days: await by(({ key }) => key),
    models: await by(({ model }) => model ?? null),
    total: sumOf(rows),
    lag,
  };
}
