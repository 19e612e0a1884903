import { openPostgresLedger, openPostgresProjections } from "@runledger/store-postgres";
import pg from "pg";
import { afterAll, beforeAll, expect, onTestFinished, vi } from "vitest";
import { sql, startCluster } from "../support/postgres.ts";

export async function ledgerAt(url, create = true) {
  const store = await openPostgresLedger(url, { create });
  onTestFinished(() => store.close());
  return store;
}

export async function projectionsAt(url) {
  const stores = await openPostgresProjections(url);
  onTestFinished(() => stores.projections.close());
  return stores;
}

/** A cluster for the suite that calls this. It is filled in before the first test. */
export function suiteCluster(settings = {}) {
  const cluster = {};
  beforeAll(async () => void Object.assign(cluster, await startCluster({ settings })));
  afterAll(() => cluster.destroy?.());
  return cluster;
}

export const withParameters = (url, parameters) =>
  Object.assign(new URL(url), {
    search: new URLSearchParams([...new URL(url).searchParams, ...Object.entries(parameters)]),
  }).href;

/** Runs `statement` in a transaction that stays open, and gives the function that commits it. */
export async function holding(url, statement) {
  const client = new pg.Client(url).on("error", () => {});
  await client.connect();
  onTestFinished(() => client.end());
  await client.query(`BEGIN; ${statement}`);
  return () => client.query("COMMIT");
}

/** Resolves once this many of the database's connections wait for a lock. */
export function waiters(url, count) {
  const waiting = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
  return vi.waitFor(async () => expect(await sql(url, waiting)).toHaveLength(count), { timeout: 20_000, interval: 10 });
}

/**
 * Stops `first` just before its commit, once it has made the `change` ("INSERT ON runledger.events"), runs `second`
 * until it waits for a lock, and lets both go on. It gives how each of them ended.
 */
export async function race(url, change, first, second) {
  await sql(
    url,
    `CREATE FUNCTION gate() RETURNS trigger LANGUAGE plpgsql
       AS $$ BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NULL; END $$;
     CREATE CONSTRAINT TRIGGER gate AFTER ${change} INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION gate()`,
  );
  const open = await holding(url, "SELECT pg_advisory_xact_lock(1)");
  const outcomes = [];
  for (const step of [first, second]) {
    outcomes.push(step().catch((error) => error));
    await waiters(url, outcomes.length);
  }
  await open();
  return Promise.all(outcomes);
}
