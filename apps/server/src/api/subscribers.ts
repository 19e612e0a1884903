import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { problemOf, Refusal } from "../errors.ts";

export interface SubscriberOptions {
  maxSubscribers?: number;
  /** How often a comment keeps an idle stream open through proxies. */
  heartbeatMs?: number;
  /** How long a subscriber may read nothing before it is disconnected. */
  stallMs?: number;
}

const HEADERS = { "content-type": "text/event-stream", connection: "close", "x-accel-buffering": "no" };
const SLICE_BYTES = 256 * 1024;

/** The open event streams of one server. */
export class Subscribers {
  readonly #options: Required<SubscriberOptions>;
  readonly #open = new Set<AbortController>();
  #closed = false;

  constructor({ maxSubscribers = 256, heartbeatMs = 15_000, stallMs = 60_000 }: SubscriberOptions) {
    this.#options = { maxSubscribers, heartbeatMs, stallMs };
  }

  get size(): number {
    return this.#open.size;
  }

  /**
   * Sends events until the client leaves or the server closes, and gives the failure that ended them, if one did. An
   * event is fetched only once the socket has taken the one before it.
   */
  async stream(out: ServerResponse, follow: (signal: AbortSignal) => AsyncIterable<{ seq: number }>): Promise<unknown> {
    if (this.#closed || this.size >= this.#options.maxSubscribers) {
      throw new Refusal("too_many_subscribers", "The server takes no more streams now. Try again, or poll.", {
        "retry-after": "5",
      });
    }
    const stop = new AbortController();
    this.#open.add(stop);
    if (out.destroyed || out.req.method === "HEAD") stop.abort();
    out.on("close", () => stop.abort());
    out.writeHead(200, HEADERS).write("retry: 1000\n\n");
    let sending = false;
    const heartbeat = setInterval(
      () => sending || out.writableNeedDrain || out.write(":\n\n"),
      this.#options.heartbeatMs,
    );
    try {
      for await (const event of follow(stop.signal)) {
        sending = true;
        await this.#send(out, `id: ${event.seq}\ndata: ${JSON.stringify(event)}\n\n`, stop.signal);
        sending = false;
      }
      return undefined;
    } catch (error) {
      if (stop.signal.aborted) return undefined;
      out.write(`event: failure\ndata: ${JSON.stringify(problemOf(error).body)}\n\n`);
      return error;
    } finally {
      clearInterval(heartbeat);
      this.#open.delete(stop);
      // A client drops an event that was cut short, and resumes before it.
      if (sending) out.destroy();
      else out.end();
    }
  }

  /** Ends every stream, and takes no more. */
  close(): void {
    this.#closed = true;
    for (const stop of this.#open) stop.abort();
  }

  /** In slices, so that a large event on a slow line is not taken for a stall. */
  async #send(out: ServerResponse, text: string, signal: AbortSignal): Promise<void> {
    const bytes = Buffer.from(text);
    for (let at = 0; at < bytes.length; at += SLICE_BYTES) {
      if (out.write(bytes.subarray(at, at + SLICE_BYTES))) continue;
      const stall = setTimeout(() => out.destroy(), this.#options.stallMs);
      await once(out, "drain", { signal }).finally(() => clearTimeout(stall));
    }
  }
}
