import { InvalidEventError, type NewEvent, OWN_TYPES, yielding } from "@runledger/events";
import { type Appended, type AppendOptions, checkBatchSize, type Draft, LARGE_BATCH } from "@runledger/ledger";
import type { Credentials } from "../redaction/credentials.ts";
import { copyArgument } from "./copy-argument.ts";
import { warnOfHiddenCalls } from "./hidden-calls.ts";
import { callsNamedBy, checkCalls, makes } from "./named-calls.ts";
import type { CallKind } from "./queue.ts";
import type { SessionWriter } from "./writer.ts";

/** Validates a caller's batch as a whole, and then stores it through the session's queue. */
export function appendBatch(
  writer: SessionWriter,
  events: readonly NewEvent[],
  options?: AppendOptions,
): Promise<Appended> {
  if (!Array.isArray(events)) throw new InvalidEventError("events", "an array of events is required");
  checkBatchSize(events.length, 0);
  if (events.length <= LARGE_BATCH) {
    const { kind, store } = storing(writer, events, [...draftsOf(writer, events)], options);
    return writer.queue.run(kind, store);
  }
  // Preparing a large batch yields to the event loop. So it is copied first, and holds the queue until it is stored.
  const given = copyArgument(events) as NewEvent[];
  return writer.queue.run("edit", async () => {
    const drafts: Draft[] = [];
    for await (const draft of yielding(draftsOf(writer, given))) drafts.push(draft);
    return storing(writer, given, drafts, options).store();
  });
}

function* draftsOf(writer: SessionWriter, events: readonly NewEvent[]): Generator<Draft, void> {
  let bytes = 0;
  for (const [index, event] of events.entries()) {
    const draft = writer.prepare(withoutCredentials(event, writer.credentials), `events[${index}]`);
    if (OWN_TYPES.some((own) => own === draft.type))
      throw new InvalidEventError(`events[${index}].type`, `only the ledger itself records ${draft.type}`);
    bytes += draft.bytes;
    checkBatchSize(events.length, bytes);
    yield draft;
  }
}

/** The work of storing a valid batch. It is an edit if it has to check the events that the batch names. */
function storing(
  writer: SessionWriter,
  events: readonly NewEvent[],
  drafts: Draft[],
  options?: AppendOptions,
): { kind: CallKind; store(): Promise<Appended> } {
  const { log } = writer;
  const targets = events.map(targetOf);
  const calls = events.flatMap(callsNamedBy).filter(({ call }) => !makes(writer.lastAnswer, call));
  const store = async (): Promise<Appended> => {
    if (calls.length > 0) await checkCalls(log, calls);
    for (const [index, [field, seq] = ["", 0] as const] of targets.entries()) {
      if (seq > log.seq + index && seq > (await log.head()).seq + index) {
        throw new InvalidEventError(`events[${index}].payload.${field}`, `there is no event ${seq} before this one`);
      }
    }
    const appended = await writer.append(drafts, options);
    for (const [index, event] of appended.repeated ? [] : events.entries()) {
      if (event.type === "context.rewound")
        await warnOfHiddenCalls(writer, event.payload.toSeq, appended.events[index]?.seq ?? 0);
    }
    return appended;
  };
  return { kind: targets.some(Boolean) || calls.length > 0 ? "edit" : "append", store };
}

function targetOf({ type, payload }: NewEvent): [field: string, seq: number] | undefined {
  if (type === "context.rewound") return ["toSeq", payload.toSeq];
  if (type === "context.compacted" || type === "summary.prepared") return ["throughSeq", payload.throughSeq];
  const namesOne = type === "context.pinned" || type === "context.excluded" || type === "context.reverted";
  return namesOne ? ["seq", payload.seq] : undefined;
}

export function withoutCredentials(event: NewEvent, credentials: Credentials): NewEvent {
  // The event has not been validated yet, so it may be of any shape.
  if (event?.type !== "session.configured" || !Array.isArray(event.payload?.tools)) return event;
  return { ...event, payload: { ...event.payload, tools: credentials.hideInTools(event.payload.tools) } };
}
