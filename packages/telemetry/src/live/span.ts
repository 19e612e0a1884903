import type { NewEvent, Trace, Usage } from "@runledger/events";

export type StartEvent = NewEvent<"model.requested" | "tool.started">;

/** The span of a request or of a tool's run, as the code that makes it sees it. No method throws an error of its own. */
export interface LiveSpan {
  /** Starts the span, unless it has started, and gives the event with its ids. `body` is what a request will send. */
  begin<Event extends StartEvent>(event: Event, body?: object): Event;
  /** Notes that one of the span's events is stored: the start, and for a tool those after it too. */
  recorded(seq: number): void;
  /** Runs `work` with this as the active span, so that the spans of an HTTP client or a subagent come under it. */
  within<T>(work: () => T): T;
  /** Stops the clock. `usage` is for the span of a request whose outcome then cannot be stored. */
  stop(usage?: Usage): void;
}

export const NO_SPAN: LiveSpan = {
  begin: (event) => event,
  recorded() {},
  within: (work) => work(),
  stop() {},
};

export function withTrace<Event extends StartEvent>(event: Event, trace: Trace | undefined): Event {
  return trace ? { ...event, payload: { ...event.payload, trace } } : event;
}
