import { postgresBinaries, sql, startCluster } from "../../test/support/postgres-cluster.mjs";

/** Gives `use` a throwaway cluster with PostgreSQL's default durability, or notes that there is none to be had. */
export async function withCluster({ versions }, use) {
  if (!postgresBinaries()) {
    versions.PostgreSQL = "is not installed, so its rows are left out";
    return;
  }
  const cluster = await startCluster();
  try {
    versions.PostgreSQL = (await sql(cluster.url, "SHOW server_version"))[0].server_version.split(" ")[0];
    await use(cluster);
  } finally {
    await cluster.destroy();
  }
}
