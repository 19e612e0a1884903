import { appendFileSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, inject, it, onTestFinished, TestRunner, vi } from "vitest";
import { createDatabase, folderOf, postgresBinaries, sql, startCluster } from "./postgres-cluster.mjs";

export { sql, startCluster };

const GIVEN_URL = process.env.RUNLEDGER_TEST_POSTGRES;
export const pgbouncerFolder = () => folderOf("pgbouncer", ["/usr/sbin"]);

const LACKS = {
  database: () => !GIVEN_URL && !postgresBinaries() && "install PostgreSQL, or set RUNLEDGER_TEST_POSTGRES to a URL",
  cluster: () => !postgresBinaries() && "install PostgreSQL's server programs",
  pgbouncer: () => LACKS.cluster() || (!pgbouncerFolder() && "install pgbouncer"),
};

/**
 * A suite that needs `freshDatabase`, or with "cluster" `startCluster`. Where that is lacking it is skipped, and named
 * at the end of the run. With CI set it fails.
 */
export function describePostgres(name: string, suite: () => void, needs: keyof typeof LACKS = "database") {
  if (!inject("postgres")) throw new Error("A test that needs PostgreSQL goes in a file named *.slow.test.ts.");
  const remedy = LACKS[needs]();
  if (!remedy) return describe(name, suite);
  if (process.env.CI) {
    return it(name, () => {
      throw new Error(`With CI set, no test may be skipped: ${remedy}.`);
    });
  }
  appendFileSync(join(inject("postgres").folder, "skipped"), `  ${name} (${remedy})\n`);
  return describe.skip(name, suite);
}

async function sharedServer() {
  const { folder, ownerPid } = inject("postgres");
  const note = join(folder, "server");
  // Only the call that makes the folder is given its path, so one process of the run starts the cluster.
  if (mkdirSync(join(folder, "starting"), { recursive: true })) {
    const server = GIVEN_URL
      ? { url: GIVEN_URL }
      : await startCluster({ ownerPid, settings: { fsync: "off" } }).catch((error) => ({ error: error.message }));
    writeFileSync(`${note}.new`, JSON.stringify(server));
    renameSync(`${note}.new`, note);
  }
  const { url, error } = JSON.parse(await vi.waitFor(() => readFileSync(note, "utf8"), { timeout: 110_000 }));
  if (error) throw new Error(error);
  return url;
}

/** The URL of an empty database on the run's shared server. It is dropped after the test, or else after the run. */
export async function freshDatabase(options = ""): Promise<string> {
  const server = await sharedServer();
  const url = await createDatabase(server, inject("postgres").prefix, options);
  if (TestRunner.getCurrentTest())
    onTestFinished(() => sql(server, `DROP DATABASE ${new URL(url).pathname.slice(1)} WITH (FORCE)`));
  return url;
}
