import type { IndexStore } from "./index-store.ts";
import type { ArchiveStore, LeaseStore, ProjectionStore } from "./store.ts";
import type { WorkStore } from "./work-store.ts";

/** All that is kept beside a ledger, in one place. Closing `projections` closes the rest. */
export interface DerivedStores {
  projections: ProjectionStore;
  archive: ArchiveStore;
  index: IndexStore;
  leases: LeaseStore;
  work: WorkStore;
}
