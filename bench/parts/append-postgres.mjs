// One durable append on a throwaway PostgreSQL cluster.
import pg from "pg";
import { openLedger } from "runledger";
import { compareAppends } from "../support/appends.mjs";
import { withCluster } from "../support/cluster.mjs";

export default function appendPostgres(run) {
  return withCluster(run, async (cluster) => {
    const url = await cluster.freshDatabase();
    const [ledger, client] = [await openLedger(url), new pg.Client(url)];
    await client.connect();
    await client.query("CREATE TABLE bare (seq int PRIMARY KEY, bytes bytea)");
    let seq = 0;
    const statement = { name: "insert", text: "INSERT INTO bare VALUES ($1, $2)" };
    const insert = (json) => client.query({ ...statement, values: [++seq, Buffer.from(json)] });
    await compareAppends(run.report, ledger, "PostgreSQL", "bare `pg`", insert);
    await Promise.all([client.end(), ledger.close()]);
  });
}
