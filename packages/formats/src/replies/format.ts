import type { JsonObject } from "@runledger/events";
import type { RoundJoiner } from "./joiner.ts";

/** An error of runledger's own, before it is put in an API's error shape. */
export interface Problem {
  status: number;
  code: string;
  message: string;
}

export interface HttpJoiner extends RoundJoiner<JsonObject> {
  /** The event that ends the stream with this error body. */
  errorEvent(body: JsonObject): JsonObject;
}

/** How to write a reply that a client of one HTTP API takes for the provider's own. */
export interface ReplyFormat {
  /** Whether a server-sent event is named after its `type`. */
  namesEvents: boolean;
  /** What follows the last event of a stream that succeeded. */
  trailer?: string;
  /** A whole response without its calls of Read. It is the same object if there are none. */
  withoutRead(response: JsonObject, readTool: string | undefined): JsonObject;
  joiner(): HttpJoiner;
  errorBody(problem: Problem): JsonObject;
}
