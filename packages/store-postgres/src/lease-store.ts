import type { LeaseStore } from "@runledger/projections";
import type { Database } from "./database.ts";

const IS_FREE = "leases.holder IN ($2, $4) OR leases.until <= $5";
// The row is updated even when the claim fails, because only then does RETURNING see a holder that has just committed.
const CLAIM = `
  INSERT INTO runledger.leases VALUES ($1, $2, $3) ON CONFLICT (name) DO UPDATE SET
    holder = CASE WHEN ${IS_FREE} THEN excluded.holder ELSE leases.holder END,
    until = CASE WHEN ${IS_FREE} THEN excluded.until ELSE leases.until END
  RETURNING holder AS value`;

export function postgresLeases(db: Database): LeaseStore {
  return {
    claim: async (name, { holder, until, replacing = holder, now }) =>
      (await db.value<string>(CLAIM, [name, holder, until, replacing, now])) ?? holder,
    async release(name, holder) {
      await db.query("DELETE FROM runledger.leases WHERE name = $1 AND holder = $2", [name, holder]);
    },
  };
}
