import { join } from "node:path";
import { openSqliteLedger, openSqliteProjections } from "@runledger/store-sqlite";
import { scratch } from "../ledger/support.ts";
import { ledgerStoreContract } from "./ledger-store.ts";
import { projectionStoresContract } from "./projection-stores.ts";

ledgerStoreContract("SQLite", async () => {
  const path = join(scratch(), "ledger.db");
  return () => openSqliteLedger(path, { create: true });
});

projectionStoresContract("SQLite", async () => {
  const path = join(scratch(), "projections.db");
  return async () => openSqliteProjections(path);
});
