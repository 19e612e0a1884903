import { openPostgresProjections } from "@runledger/store-postgres";
import { describePostgres, freshDatabase } from "../support/postgres.ts";
import { projectionStoresContract } from "./projection-stores.ts";

describePostgres("the store contracts on PostgreSQL", () => {
  projectionStoresContract("PostgreSQL", async () => {
    const url = await freshDatabase();
    return () => openPostgresProjections(url);
  });
});
