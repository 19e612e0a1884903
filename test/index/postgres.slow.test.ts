import { describePostgres, freshDatabase, sql } from "../support/postgres.ts";
import { indexSuite } from "./suite.ts";

describePostgres("the index on PostgreSQL", () => {
  indexSuite(async () => {
    const location = await freshDatabase();
    return { location, sql: (text) => sql(location, text.replace(/\bindex_/g, "runledger.index_")) };
  });
});
