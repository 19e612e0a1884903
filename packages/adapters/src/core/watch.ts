// A framework's client finishes an answer only when its connection closes cleanly, and cannot tell a whole answer from
// a cut one. So the adapters watch the provider's own events, beneath the client where they can.

import { DONE, readAhead, serverSentFrames, untilWhole } from "@runledger/agent";
import type { Dialect } from "@runledger/events";
import { assembleStream, routeOf, type StreamAssembler, type StreamProgress } from "@runledger/formats";

/**
 * Tracks a stream that a client reads. After an unreadable event it never counts as whole, and the client reports why.
 */
export class StreamWatch {
  readonly #stream: StreamAssembler;
  #isLost = false;

  constructor(dialect: Dialect) {
    this.#stream = assembleStream(dialect);
  }

  /** Takes an event, or the text of its data. */
  push(event: unknown): void {
    try {
      if (event === DONE) this.#stream.done();
      else this.#stream.push(typeof event === "string" ? JSON.parse(event) : event);
    } catch {
      this.#isLost ||= !this.isWhole;
    }
  }

  readonly progress = (): StreamProgress => (this.#isLost ? { stage: "open", steps: 0 } : this.#stream.progress());

  get isWhole(): boolean {
    return this.progress().stage !== "open";
  }

  response(): unknown {
    return this.#stream.response();
  }
}

/** The same reply, whose stream closes cleanly once its answer is whole. A reply that is no stream has no `watch`. */
export function watched(reply: Response, dialect: Dialect): { reply: Response; watch?: StreamWatch } {
  const { ok, body, headers } = reply;
  if (!ok || !body || !headers.get("content-type")?.includes("text/event-stream")) return { reply };
  const watch = new StreamWatch(dialect);
  const { chunks, close } = readAhead(body);
  async function* bytes(): AsyncGenerator<Uint8Array, void> {
    try {
      for await (const { text, data } of untilWhole(serverSentFrames(chunks), watch.progress)) {
        if (data !== "") watch.push(data);
        yield Buffer.from(text);
      }
    } finally {
      close();
    }
  }
  const source = bytes();
  const stream = new ReadableStream<Uint8Array>({
    async pull(controller): Promise<void> {
      const next = await source.next();
      if (next.done) controller.close();
      else controller.enqueue(next.value);
    },
    cancel: close,
  });
  return { reply: Object.defineProperty(new Response(stream, reply), "url", { value: reply.url }), watch };
}

/** A client's `fetch`, or else the global one, with its streams {@link watched}. */
export function watchingFetch(given: unknown, onWatch?: (watch: StreamWatch) => void): typeof fetch {
  return async (input, init) => {
    const response: Response = await (typeof given === "function" ? given : fetch)(input, init);
    const url = URL.parse(input instanceof Request ? input.url : String(input));
    const dialect = url && routeOf(url)?.dialect;
    if (!dialect) return response;
    const { reply, watch } = watched(response, dialect);
    if (watch) onWatch?.(watch);
    return reply;
  };
}
