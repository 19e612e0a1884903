import type { DerivedStores } from "@runledger/projections";
import { postgresArchive } from "./archive-store.ts";
import { Database } from "./database.ts";
import { postgresIndex } from "./index-store.ts";
import { postgresLeases } from "./lease-store.ts";
import { PROJECTIONS_LAYOUT } from "./projection-schema.ts";
import { postgresProjections } from "./projection-store.ts";
import { postgresWork } from "./work-store.ts";

export { openPostgresLedger } from "./ledger-store.ts";

/** The projection, archive, index, lease and work stores in the database at `url`. Missing tables are created. */
export async function openPostgresProjections(url: string): Promise<DerivedStores> {
  const db = await Database.open(url, PROJECTIONS_LAYOUT, true);
  return {
    projections: postgresProjections(db),
    archive: postgresArchive(db),
    index: postgresIndex(db),
    leases: postgresLeases(db),
    work: postgresWork(db),
  };
}
