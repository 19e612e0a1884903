import { Engine, type Redact, type Stores } from "@runledger/engine";
import { IN_MEMORY, openSqliteLedger, openSqliteProjections } from "@runledger/store-sqlite";
import { Ledger } from "./ledger.ts";

export { Session } from "./session.ts";
export { callModelOptions, type Helpers, helpers, type Whole } from "./session-options.ts";
export { standInsOf } from "./stand-ins.ts";

/** A ledger in memory, so that no copy of a transcript is left anywhere. */
export async function openScratch(redact?: Redact): Promise<Ledger> {
  const stores = { ledger: await openSqliteLedger(IN_MEMORY, { create: true }), ...openSqliteProjections(IN_MEMORY) };
  return new Ledger(new Engine(stores, { background: false, telemetry: false, onNotice: () => {}, redact }));
}

export async function withScratch<T>(work: (ledger: Ledger, stores: Stores) => Promise<T>): Promise<T> {
  const ledger = await openScratch();
  try {
    return await work(ledger, ledger.engine.stores);
  } finally {
    await ledger.close();
  }
}
