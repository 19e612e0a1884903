import type { Remnant } from "@runledger/ledger";
import { type Database, LONG_SILENCE_MS } from "./database.ts";
import { DriverFailure } from "./driver.ts";

/**
 * Runs a plain VACUUM, and lists where erased bytes remain. VACUUM FULL would remove more, but blocks every session
 * while it copies the tables.
 */
export async function vacuum(db: Database, tables: string): Promise<Remnant[]> {
  await db.run(
    (connection) =>
      connection.bare(`VACUUM (TRUNCATE false) ${tables}`).catch((error: unknown) => {
        // VACUUM cannot run in a transaction, so the role's timeouts cannot be lifted. If it times out, autovacuum does
        // it later.
        if (!(error instanceof DriverFailure && error.isTimeout)) throw error;
      }),
    { silenceMs: LONG_SILENCE_MS },
  );
  return [
    {
      code: "old-row-versions",
      message:
        "PostgreSQL keeps the old row versions in its data files until their space is reused, or until VACUUM FULL.",
    },
    {
      code: "server-wal",
      message: "PostgreSQL's WAL holds the old bytes until it is recycled, and so do its archives and replicas.",
    },
  ];
}
