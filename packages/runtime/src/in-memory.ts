import { Engine, type Stores } from "@runledger/engine";
import { IN_MEMORY, openSqliteLedger, openSqliteProjections } from "@runledger/store-sqlite";
import { Ledger } from "./ledger.ts";

/** Runs `work` on a ledger in memory, so that no copy of a transcript is left anywhere. */
export async function withScratch<T>(work: (ledger: Ledger, stores: Stores) => Promise<T>): Promise<T> {
  const stores = { ledger: await openSqliteLedger(IN_MEMORY, { create: true }), ...openSqliteProjections(IN_MEMORY) };
  const ledger = new Ledger(new Engine(stores, { background: false, telemetry: false, onNotice: () => {} }));
  try {
    return await work(ledger, stores);
  } finally {
    await ledger.close();
  }
}
