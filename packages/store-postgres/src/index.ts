import type { LedgerStore } from "@runledger/ledger";
import type { DerivedStores } from "@runledger/projections";

export async function openPostgresLedger(_url: string, _options: { create: boolean }): Promise<LedgerStore> {
  throw new Error("being written");
}
export async function openPostgresProjections(_url: string): Promise<DerivedStores> {
  throw new Error("being written");
}
