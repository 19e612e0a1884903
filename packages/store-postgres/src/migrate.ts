import { RunledgerError } from "@runledger/events";
import type { Connection } from "./connection.ts";

/** A set of tables with a version of its own. The ledger's and the projections' may or may not share a database. */
export interface Layout {
  part: "ledger" | "projections";
  /** The SQL that leads to version 1, 2 and so on. One that has been released is never edited. */
  migrations: readonly string[];
  /** How long to ride out an outage, unless the URL says otherwise. */
  retryMs: number;
}

/** "runledgr" in ASCII. Both parts take the same lock, because either may be the one to make the schema. */
const LOCK = "SELECT pg_advisory_xact_lock(x'72756e6c65646772'::bigint)";
/** Lifts the role's timeouts, which a migration may exceed. `transaction_timeout` exists from version 17. */
const NO_TIMEOUTS = `SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0;
  SELECT set_config(name, '0', true) FROM pg_catalog.pg_settings WHERE name = 'transaction_timeout'`;

// The catalogue is read as a table: `to_regclass` may answer from a cache that is older than the lock.
const HAS_VERSIONS = "SELECT FROM pg_catalog.pg_tables WHERE schemaname = 'runledger' AND tablename = 'migrations'";
// `CREATE SCHEMA IF NOT EXISTS` asks for a right on the database even if an operator has made the schema.
const BOOTSTRAP = `
  DO $$ BEGIN
    IF NOT EXISTS (SELECT FROM pg_catalog.pg_namespace WHERE nspname = 'runledger') THEN CREATE SCHEMA runledger; END IF;
  END $$;
  CREATE TABLE IF NOT EXISTS runledger.migrations (
    part text NOT NULL,
    version integer NOT NULL,
    applied_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (part, version)
  )`;

/** 0 if the part has no tables yet. It only reads, and throws if they are newer than this release. */
async function schemaVersion(connection: Connection, layout: Layout, where: string): Promise<number> {
  if ((await connection.query(HAS_VERSIONS)).length === 0) return 0;
  const [found] = await connection.query<{ version: number | null }>(
    "SELECT max(version) AS version FROM runledger.migrations WHERE part = $1",
    [layout.part],
  );
  const [version, known] = [found?.version ?? 0, layout.migrations.length];
  if (version <= known) return version;
  throw new RunledgerError(
    "unsupported_format",
    `The ${layout.part} schema in ${where} has version ${version}, and this release reads up to ${known}. Upgrade runledger.`,
  );
}

/** `schemaVersion` without timeouts, since another process's migration may have locked the `migrations` table. */
export function awaitVersion(connection: Connection, layout: Layout, where: string): Promise<number> {
  return connection.transaction(async () => {
    await connection.query(NO_TIMEOUTS);
    return schemaVersion(connection, layout, where);
  });
}

/** Applies the missing migrations in one transaction. Of several processes, one migrates and the others wait. */
export function migrate(connection: Connection, layout: Layout, where: string): Promise<void> {
  return connection.transaction(async () => {
    await connection.query(NO_TIMEOUTS);
    await connection.query(LOCK);
    const from = await schemaVersion(connection, layout, where);
    if (from === 0) await connection.query(BOOTSTRAP);
    for (const [index, sql] of layout.migrations.entries()) {
      if (index < from) continue;
      await connection.query(sql);
      await connection.query("INSERT INTO runledger.migrations VALUES ($1, $2)", [layout.part, index + 1]);
    }
  });
}
