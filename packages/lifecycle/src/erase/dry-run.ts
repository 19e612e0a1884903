import { type PendingErasure, pendingOperationsOf } from "@runledger/engine";
import { decodeRecord, ERASED_BODY, encodeRecord } from "@runledger/events";
import { EventLedger, type LedgerStore, type SessionLog } from "@runledger/ledger";
import { ifDeleted, liveHolders } from "../family.ts";
import { takeDerived } from "./derived.ts";
import { Places } from "./erased-payloads.ts";
import { derivedBy, erasureEventFor, recordedErasureOf } from "./erasure-events.ts";
import type { EraseServices } from "./services.ts";

/** What an erasure would take in each session. It takes the same steps, on a view of the store that hides what they erase. */
export async function dryRun(
  engine: EraseServices,
  note: PendingErasure,
): Promise<{ session: string; derived: number[] }[]> {
  const taken = new Places();
  for (const { note: begun } of await pendingOperationsOf(engine.stores.ledger))
    if (begun.kind === "derived" && begun.erasure.eventId === note.eventId)
      for (const place of begun.blanks ?? []) taken.add(place);
  taken.add(note.target);
  const events = new EventLedger(hiding(engine.stores.ledger, taken), engine.events.now);
  const derivedIn = async (log: SessionLog): Promise<{ session: string; derived: number[] }[]> => {
    const recorded = await recordedErasureOf(log, note.target);
    const range = { from: note.root[1], to: (await log.head()).seq };
    const take = async (seqs: readonly number[]): Promise<void> => {
      for (const seq of seqs) taken.add([log.ownerOf(seq), seq]);
    };
    if (!recorded) await takeDerived(engine.reader(log), note, range, take);
    return [{ session: log.name, derived: derivedBy(recorded, await erasureEventFor(log, taken, note)) }];
  };
  const sessions: Awaited<ReturnType<typeof derivedIn>> = [];
  for (const { info } of await liveHolders(engine.events, note.root))
    sessions.push(...(await derivedIn(await events.open(info)).catch(ifDeleted([]))));
  return sessions;
}

/** The store as it reads while an erasure of these payloads is under way. */
function hiding(store: LedgerStore, places: Places): LedgerStore {
  return {
    ...store,
    async read(uid, range) {
      return (await store.read(uid, range)).map((record) =>
        places.has([uid, record.seq]) && !range.unwanted?.includes(record.type)
          ? encodeRecord(decodeRecord(record, uid, uid), ERASED_BODY)
          : record,
      );
    },
    pendingOperations: async () => [
      ...(await store.pendingOperations()),
      { id: "", note: JSON.stringify({ blanks: places.all() }) },
    ],
  };
}
