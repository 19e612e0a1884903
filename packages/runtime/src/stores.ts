import { join } from "node:path";
import { quote, RunledgerError } from "@runledger/events";
import type { LedgerStore } from "@runledger/ledger";
import type { LeaseStore, ProjectionStores } from "@runledger/projections";
import { openSqliteLedger, openSqliteProjections } from "@runledger/store-sqlite";

export interface Stores extends ProjectionStores {
  ledger: LedgerStore;
  leases: LeaseStore;
}

/** The stores at a location. Without `create`, a missing one is an error and nothing is made. */
export async function openStores(location: string, create: boolean): Promise<Stores> {
  if (typeof location !== "string" || location === "" || location.includes("\0")) {
    throw new RunledgerError("invalid_input", "A store's location is the path of a folder.");
  }
  // Only the scheme is quoted: the rest of a URL may hold a password.
  const [scheme] = /^[a-z][a-z\d+.-]+:\/\//i.exec(location) ?? [];
  if (scheme)
    throw new RunledgerError("invalid_input", `There is no store for ${quote(scheme)}. Give the path of a folder.`);
  const ledger = await openSqliteLedger(join(location, "ledger.db"), { create });
  return { ledger, ...openSqliteProjections(join(location, "projections.db")) };
}
