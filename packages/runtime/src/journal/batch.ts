import { InvalidEventError, type NewEvent, OWN_TYPES } from "@runledger/events";
import { type Appended, type AppendOptions, checkBatchSize } from "@runledger/ledger";
import { warnOfHiddenCalls } from "../context/hidden-calls.ts";
import type { Credentials } from "../redaction/credentials.ts";
import type { Journal } from "./journal.ts";
import { callsNamedBy, checkCalls, makes } from "./named-calls.ts";

/** Validates a caller's batch as a whole, and then stores it in its turn. */
export function appendBatch(journal: Journal, events: readonly NewEvent[], options?: AppendOptions): Promise<Appended> {
  const { log, live } = journal;
  if (!Array.isArray(events)) throw new InvalidEventError("events", "an array of events is required");
  let bytes = 0;
  checkBatchSize(events.length, bytes);
  const drafts = Array.from(events, (event, index) => {
    const draft = journal.prepare(withoutCredentials(event, live.credentials), `events[${index}]`);
    bytes += draft.bytes;
    checkBatchSize(events.length, bytes);
    return draft;
  });
  for (const [index, { type }] of drafts.entries()) {
    if (OWN_TYPES.some((own) => own === type)) {
      throw new InvalidEventError(`events[${index}].type`, `only the ledger itself records ${type}`);
    }
  }
  const targets = events.map(targetOf);
  const calls = events.flatMap(callsNamedBy).filter(({ call }) => !makes(live.lastAnswer, call));
  return live.order.run(targets.some(Boolean) || calls.length > 0 ? "edit" : "append", async () => {
    if (calls.length > 0) await checkCalls(log, calls);
    for (const [index, [field, seq] = ["", 0] as const] of targets.entries()) {
      if (seq > log.seq + index && seq > (await log.head()).seq + index) {
        throw new InvalidEventError(`events[${index}].payload.${field}`, `there is no event ${seq} before this one`);
      }
    }
    const appended = await journal.append(drafts, options);
    for (const [index, event] of appended.repeated ? [] : events.entries()) {
      if (event.type === "context.rewound")
        await warnOfHiddenCalls(journal, event.payload.toSeq, appended.events[index]?.seq ?? 0);
    }
    return appended;
  });
}

function targetOf({ type, payload }: NewEvent): [field: string, seq: number] | undefined {
  if (type === "context.rewound") return ["toSeq", payload.toSeq];
  if (type === "context.compacted") return ["throughSeq", payload.throughSeq];
  const namesOne = type === "context.pinned" || type === "context.excluded" || type === "context.reverted";
  return namesOne ? ["seq", payload.seq] : undefined;
}

export function withoutCredentials(event: NewEvent, credentials: Credentials): NewEvent {
  // The event has not been validated yet, so it may be of any shape.
  if (event?.type !== "session.configured" || !Array.isArray(event.payload?.tools)) return event;
  return { ...event, payload: { ...event.payload, tools: credentials.hideInTools(event.payload.tools) } };
}
