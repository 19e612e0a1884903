import type { Stores } from "@runledger/engine";
import type { Remnant } from "@runledger/ledger";
import { ifDamaged } from "@runledger/projections";

/** The part of an erasure's or a deletion's result that says what is left. */
export interface Scrubbed {
  /** The copies that the store could not remove, if there are any. */
  remains?: Remnant[];
}

/** Has both stores remove the copies that they keep of what was erased or freed. */
export async function scrub(stores: Stores): Promise<Scrubbed> {
  const found = [...(await stores.ledger.scrub()), ...(await stores.projections.scrub().catch(ifDamaged([])))];
  const remains = [...new Map(found.map((remnant) => [remnant.message, remnant])).values()];
  return remains.length > 0 ? { remains } : {};
}
