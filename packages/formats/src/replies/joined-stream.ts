import { isJsonObject, type JsonObject } from "@runledger/events";
import { outputOf } from "../recorded.ts";
import type { HttpDialect } from "../routes.ts";
import type { HttpJoiner, ReplyFormat } from "./format.ts";

/**
 * The stream that an HTTP client gets. Until the model calls Read, it holds the provider's own event objects, which can
 * be written in their original bytes. From then on it holds the joiner's.
 */
export class JoinedStream {
  readonly #dialect: HttpDialect;
  readonly #format: ReplyFormat;
  readonly #joiner: HttpJoiner;
  /** The provider's events, while the joiner holds back its copies. `undefined` once Read has been called. */
  #waiting: JsonObject[] | undefined = [];

  constructor(dialect: HttpDialect, format: ReplyFormat) {
    this.#dialect = dialect;
    this.#format = format;
    this.#joiner = format.joiner();
  }

  push(event: JsonObject, readTool: string | undefined): JsonObject[] {
    const joined = this.#joiner.push(event, readTool);
    if (readTool !== undefined && outputOf(this.#dialect, event).calls.includes(readTool)) this.#waiting = undefined;
    if (!this.#waiting) return joined;
    // An event that holds a whole response may repeat the request's tools, or be the first to tell of its calls.
    const response = isJsonObject(event.response) ? this.#format.withoutRead(event.response, readTool) : event.response;
    this.#waiting.push(response === event.response ? event : { ...event, response });
    return joined.length > 0 ? this.#waiting.splice(0) : [];
  }

  endRound(more: boolean): JsonObject[] {
    const joined = this.#joiner.endRound(more);
    if (more) this.#waiting = undefined;
    return this.#waiting?.splice(0) ?? joined;
  }

  /** The end of a stream that failed: the provider's own `events`, up to its error, or else an event with this body. */
  fail(events: JsonObject[], body: JsonObject): JsonObject[] {
    if (events.length === 0) return [this.#joiner.errorEvent(body)];
    return this.#waiting ? events : events.slice(-1);
  }
}
