import { type CallRef, callsOf, type Header, type RuntimeEvent } from "@runledger/events";
import { type Fold, seqKey, seqRange } from "../projector.ts";
import type { RowReader } from "../rows.ts";

/** A call that has no settled outcome. No rewind or exclusion makes a started call forget that it started. */
export interface UnsettledCall extends CallRef {
  /** The seq of the answer that made it. */
  seq: number;
  name: string;
  /** The seq of its latest start. */
  startedSeq?: number;
  /** It was imported, inherited or erased, so this session may never run it. */
  foreign?: boolean;
  approval?: "requested" | "approved" | "denied";
  /** The same for a framework's own approval. */
  review?: "requested" | "approved" | "denied";
  denial?: string;
  /** The call of an abandoned attempt whose idempotency key it was given. */
  repeats?: CallRef;
  /** Since its latest start, it has been given the outcome `unknown`. */
  reported?: boolean;
}

export function isSameCall(a: CallRef, b: CallRef | null): boolean {
  return a.eventId === b?.eventId && a.index === b.index;
}

/** The actor of the event that an import appends to a restored session with open calls. */
export const IMPORT_ACTOR = "runledger.import";

/** Whether the calls before this event may run elsewhere. It reads only the header, which no erasure removes. */
export function disownsCalls({ type, imported, actor }: Header): boolean {
  return type === "session.started" || (type === "custom" && imported === true && actor === IMPORT_ACTOR);
}

function callPrefix({ eventId, index }: CallRef): string {
  return `c${eventId}${index}/`;
}

/** The calls that are unsettled after `event`. Settled ones become rows. */
export function trackCalls(
  calls: readonly UnsettledCall[],
  event: RuntimeEvent,
  fold: Pick<Fold, "put">,
): readonly UnsettledCall[] {
  const update = (ref: CallRef, change: Partial<UnsettledCall>): UnsettledCall[] =>
    calls.map((call) => (isSameCall(call, ref) ? { ...call, ...change } : call));
  // A call that has not started is closed once the conversation has moved on: the model may have made it again.
  const closeWaiting = (isOver: (call: UnsettledCall) => boolean): UnsettledCall[] =>
    calls.filter((call) => call.startedSeq !== undefined || !isOver(call));

  if (disownsCalls(event)) return calls.map((call) => ({ ...call, foreign: true }));
  switch (event.type) {
    case "model.responded": {
      if (event.payload.purpose === "summary") return calls;
      const { id: eventId, seq } = event;
      const foreign = event.imported ?? event.erased;
      const made = callsOf(event.payload.content).map(({ name }, index) => ({ eventId, index, seq, name, foreign }));
      return [...closeWaiting(() => true), ...made];
    }
    case "context.rewound":
      return closeWaiting((call) => call.seq > event.payload.toSeq);
    case "context.excluded":
    case "payload.erased":
      return closeWaiting((call) => call.seq === event.payload.seq);
    case "approval.requested":
      return update(event.payload.call, { [event.payload.via ? "review" : "approval"]: "requested" });
    case "approval.resolved":
      return update(event.payload.call, {
        [event.payload.via ? "review" : "approval"]: event.payload.approved ? "approved" : "denied",
        denial: event.payload.reason,
      });
    case "tool.started": {
      const { call, repeats } = event.payload;
      return update(call, { startedSeq: event.seq, reported: undefined, ...(repeats && { repeats }) });
    }
    case "tool.finished": {
      const { call, outcome, reused } = event.payload;
      if (!call) return calls;
      fold.put(seqKey(callPrefix(call), event.seq), event.seq);
      // If an unknown outcome was reused, only the call that really ran stays unsettled.
      if (outcome !== "unknown" || event.imported || reused) return calls.filter((each) => !isSameCall(each, call));
      return update(call, {
        startedSeq: calls.find((each) => isSameCall(each, call))?.startedSeq ?? event.seq,
        reported: true,
      });
    }
    default:
      return calls;
  }
}

/**
 * Whether a turn of the session may have been asked again: `back` once messages were rewound, deleted or repeated, and
 * `unfitted` once it has unfitted requests, which record no user messages to tell by.
 */
export type Retries = "back" | "unfitted" | undefined;

export function trackRetries(retries: Retries, { type, payload }: RuntimeEvent): Retries {
  if (type === "model.requested" && payload.unfitted) return "unfitted";
  const goesBack =
    type === "context.rewound" ||
    (type === "context.revised" && payload.removed) ||
    (type === "user.message" && payload.repeats);
  return retries ?? (goesBack ? "back" : undefined);
}

/** The seq of a call's latest `tool.finished` event. */
export async function findOutcome(rows: RowReader, call: CallRef): Promise<number | undefined> {
  for await (const seq of rows.scan<number>({ ...seqRange(callPrefix(call)), descending: true })) return seq;
  return undefined;
}
