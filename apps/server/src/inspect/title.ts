import { type EventType, LedgerDamagedError } from "@runledger/events";
import { type Description, describe } from "@runledger/indexing";
import type { SessionLog } from "@runledger/ledger";
import { known, lineOf, pastDamage } from "./events.ts";

/** The title by the index's rule, but from the ledger: the index would go on holding one whose event was altered. */
export async function titleOf(log: SessionLog): Promise<string | undefined> {
  const description: Description = { metadata: {} };
  const to = await log.readableEnd();
  const fold = async (types: EventType[], isDone: () => boolean): Promise<boolean> => {
    for await (const each of pastDamage(log, { from: 1, to, types })) {
      if (each instanceof LedgerDamagedError) return false;
      const event = known(log, each);
      if (event) describe(description, event);
      if (isDone()) break;
    }
    return true;
  };
  if (!(await fold(["session.described"], () => false))) return undefined;
  if (description.title === undefined) await fold(["user.message"], () => description.opening !== undefined);
  return description.title === undefined ? description.opening : lineOf(description.title);
}
