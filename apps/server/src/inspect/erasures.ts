import { eventsIn, type SessionLog } from "@runledger/ledger";
import type { Erasure } from "./types.ts";

/** A session's erasures, oldest first, each with the event that was meant and those that went with it. */
export async function erasuresIn(log: SessionLog): Promise<Erasure[]> {
  const erasures: Erasure[] = [];
  for await (const event of eventsIn(log, { types: ["payload.erased"] })) {
    if (event.type !== "payload.erased") continue;
    const { seq, reason, derived = [] } = event.payload;
    const type = (await log.event(seq))?.type ?? "";
    erasures.push({ seq, type, derived, erasureSeq: event.seq, time: event.time, actor: event.actor, reason });
  }
  return erasures;
}
