import type { LeaseClaim, LeaseStore } from "@runledger/projections";
import type { Database } from "better-sqlite3";
import type { ProjectionFile, Synchronous } from "./projection-file.ts";

export function sqliteLeases(file: ProjectionFile): LeaseStore {
  const { write } = file.using(prepare);
  return {
    claim: (name, claim) => write((db) => db.claim(name, claim)),
    release: async (name, holder) => (file.absent ? undefined : write((db) => db.release(name, holder))),
  };
}

function prepare(db: Database): Synchronous<LeaseStore> {
  const take = db.prepare<Required<LeaseClaim> & { name: string }>(
    `INSERT INTO leases VALUES (:name, :holder, :until)
     ON CONFLICT (name) DO UPDATE SET holder = :holder, until = :until WHERE holder IN (:holder, :replacing) OR until <= :now`,
  );
  const holderOf = db.prepare<[string], { holder: string }>("SELECT holder FROM leases WHERE name = ?");
  const release = db.prepare<[string, string]>("DELETE FROM leases WHERE name = ? AND holder = ?");
  return {
    claim: db.transaction((name: string, claim: LeaseClaim): string => {
      take.run({ ...claim, name, replacing: claim.replacing ?? claim.holder });
      return holderOf.get(name)?.holder ?? claim.holder;
    }).immediate,
    release: (name, holder) => void release.run(name, holder),
  };
}
