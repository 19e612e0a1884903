// What a live span is about, and how its events are read back.
import { eventAt } from "@runledger/engine";
import type { CallPart, Dialect } from "@runledger/events";
import { parseJson } from "@runledger/formats";
import { eventsIn, type SessionLog } from "@runledger/ledger";
import { inputAttributes, inputOf } from "../describe/content.ts";
import { describeRequest, describeRequestStart, originOf, type RequestEvents } from "../describe/request.ts";
import type { Attributes, Mask, SpanDescription } from "../describe/span.ts";
import { describeTool, describeToolStart, type ToolEvents } from "../describe/tool.ts";
import type { StartEvent } from "./span.ts";

/** Describes a span from its stored events, with content if there is a mask. */
type Describe = (mask?: Mask) => SpanDescription;

export interface Subject<Start extends StartEvent = StartEvent> {
  describeStart(event: Start): SpanDescription;
  noteBody?(body: object | undefined, mask: Mask): void;
  /** Gives nothing if the start was never stored. */
  read(seqs: readonly number[]): Promise<Describe | undefined>;
}

export function requestSubject(log: SessionLog): Subject<Extract<StartEvent, { type: "model.requested" }>> {
  let start: { dialect: Dialect; unfitted?: { body: string } } | undefined;
  let input: Attributes | undefined;
  return {
    describeStart({ payload }) {
      start = payload;
      return describeRequestStart(originOf(payload));
    },
    noteBody(body, mask) {
      // A fitted body is made of stored text. An unfitted one goes out as it came, so its stored copy is taken.
      const given = start && inputOf(start.dialect, start.unfitted ? parseJson(start.unfitted.body) : body);
      input = given && inputAttributes(given, mask);
    },
    async read([seq]) {
      const events = seq === undefined ? undefined : await requestEvents(log, seq);
      if (!events?.requested) return undefined;
      return (mask) => {
        const description = describeRequest(events, mask);
        return { ...description, attributes: { ...description.attributes, ...(!events.requested?.erased && input) } };
      };
    },
  };
}

async function requestEvents(log: SessionLog, seq: number): Promise<RequestEvents> {
  const events: RequestEvents = {};
  const types = ["model.requested", "model.failed", "model.responded"] as const;
  for await (const event of eventsIn(log, { from: seq, to: log.seq, types })) {
    if (event.type === "model.requested" && event.seq === seq) events.requested = event;
    else if (event.type === "model.failed" && event.payload.request === seq) events.failed = event;
    else if (event.type === "model.responded" && event.payload.request === seq) events.answer = event;
  }
  return events;
}

/** `call` is as it is stored, and so redacted. */
export function toolSubject(log: SessionLog, call: CallPart): Subject<Extract<StartEvent, { type: "tool.started" }>> {
  return {
    describeStart: ({ payload }) => describeToolStart(payload.name ?? call.name),
    async read(seqs) {
      const events: ToolEvents = { call, starts: [] };
      for (const seq of seqs) {
        const event = await eventAt(log, seq);
        if (event?.type === "tool.started") events.starts.push(event);
        // A late result is no part of the run that was given up.
        else if (event?.type === "tool.finished") events.finished ??= event;
      }
      return events.starts.length > 0 ? (mask) => describeTool(events, mask) : undefined;
    },
  };
}
