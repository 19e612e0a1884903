import type { LedgerStore } from "@runledger/ledger";

export async function openEventStoreLedger(_url: string, _options: { create: boolean }): Promise<LedgerStore> {
  throw new Error("being written");
}
