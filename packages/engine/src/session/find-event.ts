import { interpret, quote, RunledgerError, type RuntimeEvent } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
/** An event of the session, by its seq, its id, or an archive ref. */
export type EventRef = number | string;

/** The event at `seq`, if there is one. */
export async function eventAt(log: SessionLog, seq: number | undefined): Promise<RuntimeEvent | undefined> {
  const raw = seq === undefined ? undefined : await log.event(seq);
  return raw && interpret(raw, log.name);
}

/** The event that `target` names. It must be of one of the `types`, which `what` puts in words for the error. */
export async function findEvent(
  log: SessionLog,
  target: EventRef,
  types?: readonly string[],
  what?: string,
): Promise<RuntimeEvent> {
  const raw =
    typeof target === "number"
      ? Number.isSafeInteger(target) && target > 0
        ? await log.event(target)
        : undefined
      : await log.find(String(target).replace("ledger://archive/", ""));
  const event = raw && interpret(raw, log.name);
  if (!event)
    throw new RunledgerError("invalid_input", `Session ${quote(log.name)} has no event ${quote(String(target))}.`);
  if (!types || types.includes(event.type)) return event;
  throw new RunledgerError("invalid_input", `Event ${event.seq} is a ${event.type}, and this needs ${what}.`);
}
