import { isJsonObject, type JsonObject } from "@runledger/events";
import { outputOf } from "@runledger/formats";
import type { HttpDialect } from "../routes/index.ts";
import type { Api, Splice } from "./api.ts";

/** What a caller sees of a stream: the provider's own events until one calls Read, and from then on a splice of them. */
export class ShownStream {
  readonly #dialect: HttpDialect;
  readonly #api: Api;
  readonly #splice: Splice;
  /** The provider's events that wait as long as the splice holds them back. Absent once Read has been called. */
  #waiting: JsonObject[] | undefined = [];

  constructor(dialect: HttpDialect, api: Api) {
    this.#dialect = dialect;
    this.#api = api;
    this.#splice = api.splice();
  }

  push(event: JsonObject, readTool: string | undefined): JsonObject[] {
    const spliced = this.#splice.push(event, readTool);
    if (readTool !== undefined && outputOf(this.#dialect, event).calls.includes(readTool)) this.#waiting = undefined;
    if (!this.#waiting) return spliced;
    // An event that holds a whole response may repeat the request's tools, or be the first to tell of its calls.
    const response = isJsonObject(event.response) ? this.#api.withoutRead(event.response, readTool) : event.response;
    this.#waiting.push(response === event.response ? event : { ...event, response });
    return spliced.length > 0 ? this.#waiting.splice(0) : [];
  }

  endRound(more: boolean): JsonObject[] {
    const spliced = this.#splice.endRound(more);
    if (more) this.#waiting = undefined;
    return this.#waiting?.splice(0) ?? spliced;
  }

  /** The end of a stream that failed: the provider's own `events`, up to its error, or else an event with this body. */
  fail(events: JsonObject[], body: JsonObject): JsonObject[] {
    if (events.length === 0) return [this.#splice.fail(body)];
    return this.#waiting ? events : events.slice(-1);
  }
}
