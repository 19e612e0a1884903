import { hasCode } from "@runledger/events";
import type { Engine } from "../engine.ts";

/** Has both stores remove the copies that they keep of what was erased or freed. */
export async function scrub({ stores }: Engine): Promise<void> {
  await stores.ledger.scrub();
  await stores.projections.scrub().catch((error: unknown) => {
    // A store that found itself damaged has started afresh, and holds nothing.
    if (!hasCode(error, "projection_damaged")) throw error;
  });
}
