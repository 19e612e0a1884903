import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { destroyCluster, sql } from "./postgres-cluster.mjs";

/** Gives the run a folder through which its test files share one cluster. The first that needs it starts it. */
export default function setup(project) {
  const folder = mkdtempSync(join(tmpdir(), "runledger-run-"));
  const prefix = `runledger_test_${Date.now()}_${process.pid}`;
  project.provide("postgres", { folder, prefix, ownerPid: process.pid });
  const noted = (name) => (existsSync(join(folder, name)) ? readFileSync(join(folder, name), "utf8") : undefined);

  return async () => {
    const [server, skipped] = [JSON.parse(noted("server") ?? "{}"), noted("skipped")];
    rmSync(folder, { recursive: true, force: true });
    if (skipped) console.warn(`\nThese tests were SKIPPED:\n${skipped}`);
    if (server.home) await destroyCluster(server.home);
    else if (server.url) {
      const left = await sql(server.url, "SELECT datname FROM pg_database WHERE starts_with(datname, $1)", [
        `${prefix}_`,
      ]);
      for (const { datname } of left) await sql(server.url, `DROP DATABASE ${datname} WITH (FORCE)`);
    }
  };
}
