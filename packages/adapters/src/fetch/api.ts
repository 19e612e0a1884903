import type { JsonObject } from "@runledger/events";

/** One of our own errors, before an API puts it in its shape. */
export interface Problem {
  status: number;
  code: string;
  message: string;
}

/** Makes one stream out of the streams of several rounds, without the calls of Read. */
export interface Splice {
  /** The events to pass on now. Those that would cue the caller to run its tools wait for `endRound`. */
  push(event: JsonObject, readTool: string | undefined): JsonObject[];
  endRound(more: boolean): JsonObject[];
  /** The event that ends the stream with this error body. */
  fail(body: JsonObject): JsonObject;
}

/** What differs between the HTTP APIs, on the caller's side. */
export interface Api {
  /** Whether a server-sent event is named after its `type`. */
  namesEvents: boolean;
  /** What follows the last event of a stream that succeeded. */
  trailer?: string;
  /** The same object if it holds nothing of Read. */
  withoutRead(response: JsonObject, readTool: string | undefined): JsonObject;
  splice(): Splice;
  errorBody(problem: Problem): JsonObject;
}
