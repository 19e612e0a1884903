import { ifDamaged } from "@runledger/projections";
import type { Engine } from "../engine.ts";

/** Has both stores remove the copies that they keep of what was erased or freed. */
export async function scrub({ stores }: Engine): Promise<void> {
  await stores.ledger.scrub();
  await stores.projections.scrub().catch(ifDamaged(undefined));
}
