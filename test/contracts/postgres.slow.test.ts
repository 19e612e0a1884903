import { openPostgresLedger, openPostgresProjections } from "@runledger/store-postgres";
import { describePostgres, freshDatabase } from "../support/postgres.ts";
import { ledgerStoreContract } from "./ledger-store.ts";
import { projectionStoresContract } from "./projection-stores.ts";

describePostgres("the store contracts on PostgreSQL", () => {
  ledgerStoreContract("PostgreSQL", async () => {
    const url = await freshDatabase();
    return () => openPostgresLedger(url, { create: true });
  });

  projectionStoresContract("PostgreSQL", async () => {
    const url = await freshDatabase();
    return () => openPostgresProjections(url);
  });
});
