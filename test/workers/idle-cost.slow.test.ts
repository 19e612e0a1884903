import { join } from "node:path";
import { openPostgresProjections } from "@runledger/store-postgres";
import { openSqliteProjections } from "@runledger/store-sqlite";
import Sqlite from "better-sqlite3";
import pg from "pg";
import { expect, it, onTestFinished } from "vitest";
import { DUE_JOBS } from "../../packages/store-sqlite/src/work-store.ts";
import { scratch } from "../ledger/support.ts";
import { describePostgres, freshDatabase } from "../support/postgres.ts";

const ID = { projector: "p", version: 1 };

/** The jobs of sessions that were projected and have been idle since. */
const idleJobs = (table, from, to) => `
  WITH RECURSIVE numbers (n) AS (SELECT ${from} UNION ALL SELECT n + 1 FROM numbers WHERE n < ${to})
  INSERT INTO ${table} (session, projector, version, holder) SELECT 'idle' || n, 'p', 1, 'w' FROM numbers`;

async function enlisted({ work, projections }) {
  onTestFinished(() => projections.close());
  await work.enlist([ID], 60_000);
  await work.backfill(ID, "", []);
  return work;
}

it("finding work on SQLite searches an index that holds nothing of 100,000 idle sessions", async () => {
  const path = join(scratch(), "projections.db");
  const work = await enlisted(openSqliteProjections(path));
  const db = new Sqlite(path);
  onTestFinished(() => void db.close());
  db.exec(idleJobs("jobs", 1, 100_000));
  await work.announce(["idle7", "new"]);

  const plan = db
    .prepare(`EXPLAIN QUERY PLAN ${DUE_JOBS}`)
    .all({ ...ID, holder: "w", backfill: 0, graceMs: 0, limit: 10 });
  expect(plan.map(({ detail }) => detail)).toEqual([
    expect.stringMatching(/^SEARCH jobs USING INDEX due_jobs .* AND due</),
  ]);
  expect(db.prepare("SELECT sum(ncell) FROM dbstat WHERE name = 'due_jobs'").pluck().get()).toBe(2);
  expect(
    await work.claim({ holder: "w", projectors: [ID], leaseMs: 1000, live: 10, backfill: 10, graceMs: 0 }),
  ).toHaveLength(2);
});

describePostgres("the queue on PostgreSQL", () => {
  it("reads as many rows in a round with 100,000 idle sessions as with 100, on plans that were cached while it was small", async () => {
    const url = await freshDatabase();
    await enlisted(await openPostgresProjections(url));
    const client = new pg.Client(url);
    await client.connect();
    onTestFinished(() => client.end());
    const value = async (sql, ...values) => Object.values((await client.query(sql, values)).rows[0])[0];
    const rowsRead = () =>
      value(`SELECT sum(pg_stat_get_xact_tuples_returned(oid))::int FROM pg_class WHERE oid = 'runledger.jobs'::regclass
             OR oid IN (SELECT indexrelid FROM pg_index WHERE indrelid = 'runledger.jobs'::regclass)`);

    async function round() {
      await client.query("VACUUM (INDEX_CLEANUP ON) runledger.jobs");
      await client.query("BEGIN");
      const before = await rowsRead();
      await value("SELECT runledger.announce($1, NULL)", ["idle1", "idle2", "idle3"]);
      const jobs = await value(
        "SELECT json_agg(job) FROM runledger.claim_jobs('w', $1, 1000, 10, 10, 0) AS job",
        JSON.stringify([ID]),
      );
      expect(jobs).toHaveLength(3);
      // The same lease, in the claim's millisecond, would leave `due` as it is, and so add no index entries to read.
      await value("SELECT runledger.renew_jobs($1, 2000)", JSON.stringify(jobs));
      await value("SELECT runledger.finish_jobs($1)", JSON.stringify(jobs.map((job) => ({ ...job, status: "done" }))));
      const read = (await rowsRead()) - before;
      await client.query("COMMIT");
      return read;
    }

    await client.query("SET plan_cache_mode = force_generic_plan");
    await client.query(idleJobs("runledger.jobs", 1, 100));
    const few = await round();
    await client.query(idleJobs("runledger.jobs", 101, 100_000));
    const many = await round();
    expect(few).toBeGreaterThan(0);
    expect(few).toBeLessThan(100);
    expect(many).toBe(few);
  });
});
