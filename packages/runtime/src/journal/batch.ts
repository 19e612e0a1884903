import { InvalidEventError, type NewEvent, OWN_TYPES, yielding } from "@runledger/events";
import { type Appended, type AppendOptions, checkBatchSize, type Draft, LARGE_BATCH } from "@runledger/ledger";
import { warnOfHiddenCalls } from "../context/hidden-calls.ts";
import { copyOf } from "../load.ts";
import type { Credentials } from "../redaction/credentials.ts";
import type { Journal } from "./journal.ts";
import { callsNamedBy, checkCalls, makes } from "./named-calls.ts";
import type { CallKind } from "./order.ts";

/** Validates a caller's batch as a whole, and then stores it in its turn. */
export function appendBatch(journal: Journal, events: readonly NewEvent[], options?: AppendOptions): Promise<Appended> {
  const { order } = journal.live;
  if (!Array.isArray(events)) throw new InvalidEventError("events", "an array of events is required");
  checkBatchSize(events.length, 0);
  if (events.length <= LARGE_BATCH) {
    const { kind, store } = storing(journal, events, [...draftsOf(journal, events)], options);
    return order.run(kind, store);
  }
  // Preparing it takes many turns, in which its owner may change it and later calls must not overtake it.
  const given = copyOf(events) as NewEvent[];
  return order.run("edit", async () => {
    const drafts: Draft[] = [];
    for await (const draft of yielding(draftsOf(journal, given))) drafts.push(draft);
    return storing(journal, given, drafts, options).store();
  });
}

function* draftsOf(journal: Journal, events: readonly NewEvent[]): Generator<Draft, void> {
  let bytes = 0;
  for (const [index, event] of events.entries()) {
    const draft = journal.prepare(withoutCredentials(event, journal.live.credentials), `events[${index}]`);
    if (OWN_TYPES.some((own) => own === draft.type))
      throw new InvalidEventError(`events[${index}].type`, `only the ledger itself records ${draft.type}`);
    bytes += draft.bytes;
    checkBatchSize(events.length, bytes);
    yield draft;
  }
}

/** The work of storing a valid batch. It is an edit if it has to check the events that the batch names. */
function storing(
  journal: Journal,
  events: readonly NewEvent[],
  drafts: Draft[],
  options?: AppendOptions,
): { kind: CallKind; store(): Promise<Appended> } {
  const { log, live } = journal;
  const targets = events.map(targetOf);
  const calls = events.flatMap(callsNamedBy).filter(({ call }) => !makes(live.lastAnswer, call));
  const store = async (): Promise<Appended> => {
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
  };
  return { kind: targets.some(Boolean) || calls.length > 0 ? "edit" : "append", store };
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
