import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { BaseOptions, EventStoreDBClient } from "@eventstore/db-client";
import { messageOf, RunledgerError } from "@runledger/events";
import { ledgerClosed } from "@runledger/ledger";
import type { ClientHandle } from "./driver.ts";
import type { Location } from "./location.ts";

/** One attempt at a call. When `abandoned` aborts, nobody awaits the result, and it should cancel its request. */
export type Attempt<T> = (client: EventStoreDBClient, options: BaseOptions, abandoned: AbortSignal) => Promise<T>;

const MIN_ATTEMPTS = 3;
const MAX_ATTEMPTS = 40;
const MAX_PAUSE_MS = 1000;

/** The `type` of one of the client's errors. */
export function errorTypeOf(error: unknown): unknown {
  return error instanceof Error && "type" in error ? error.type : undefined;
}

/** Calls to the cluster's leader, each with a deadline and a bounded number of tries. */
export class Connection {
  readonly location: Location;
  readonly #connect: () => ClientHandle;
  readonly #closing = new AbortController();
  #handle: ClientHandle;
  #reached = false;

  constructor(location: Location, connect: () => ClientHandle) {
    this.location = location;
    this.#connect = connect;
    this.#handle = connect();
    setMaxListeners(0, this.#closing.signal);
  }

  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  /** Tries until the server answers, so `attempt` must be safe to repeat. Throws the reason of `stop` if it aborts. */
  async call<T>(attempt: Attempt<T>, stop?: AbortSignal): Promise<T> {
    const stops = stop ? [this.closed, stop] : [this.closed];
    const giveUpAt = performance.now() + 2 * this.location.deadlineMs;
    for (let tries = 1; ; tries++) {
      try {
        const result = await this.#once(attempt, stops);
        this.#reached = true;
        return result;
      } catch (error) {
        for (const signal of stops) signal.throwIfAborted();
        this.#throwIfFinal(error);
        // Keep retrying through a leader election. If the server has never answered, a wrong address is more likely.
        const keepsTrying = this.#reached && tries < MAX_ATTEMPTS && performance.now() < giveUpAt;
        if (tries >= MIN_ATTEMPTS && !keepsTrying) throw this.unreachable(error);
      }
      await sleep(Math.min(20 * 2 ** tries, MAX_PAUSE_MS) * (0.5 + Math.random() / 2));
    }
  }

  unreachable(cause: unknown): RunledgerError {
    return this.#failed(
      `failed or cannot be reached (${messageOf(cause)}). Check the server and the URL's tls option. ` +
        "A write that was under way may have been stored: retry it with its idempotency key.",
      cause,
    );
  }

  close(): void {
    if (this.closed.aborted) return;
    this.#closing.abort(ledgerClosed());
    this.#handle.release();
  }

  async #once<T>(attempt: Attempt<T>, stops: readonly AbortSignal[]): Promise<T> {
    for (const signal of stops) signal.throwIfAborted();
    const { deadlineMs, credentials } = this.location;
    const handle = this.#handle;
    const abandon = new AbortController();
    const abandoned = new Promise<never>((_, reject) => {
      abandon.signal.addEventListener("abort", () => reject(new Error(`no answer in ${deadlineMs} ms`)));
    });
    const giveUp = (): void => abandon.abort();
    const timer = setTimeout(() => {
      giveUp();
      this.#replace(handle);
    }, deadlineMs);
    for (const signal of stops) signal.addEventListener("abort", giveUp);
    try {
      // The client's own deadline comes just after ours, and frees the appends that cannot be cancelled.
      const options = { requiresLeader: true, credentials, deadline: deadlineMs + 100 };
      return await Promise.race([abandoned, attempt(handle.client, options, abandon.signal)]);
    } finally {
      clearTimeout(timer);
      for (const signal of stops) signal.removeEventListener("abort", giveUp);
    }
  }

  /** After a timeout: the client stays with a silent node, whereas a new client discovers the leader again. */
  #replace(handle: ClientHandle): void {
    if (handle !== this.#handle) return;
    try {
      this.#handle = this.#connect();
      handle.release();
    } catch {
      // Keep the old client, which has loaded a certificate file that cannot be read just now.
    }
  }

  #throwIfFinal(error: unknown): void {
    switch (errorTypeOf(error)) {
      case "access-denied":
        throw this.#failed(
          `denied access. Check the URL's user and password, and that the user may read and write the streams ` +
            `${this.location.prefix}.* and their metadata. A worker must also be allowed to read $all.`,
          error,
        );
      case "maximum-append-size-exceeded":
        throw this.#failed("refused an append for its size. Set its MaxAppendSize to 1 MiB or more.", error);
      case "stream-deleted":
        throw new RunledgerError(
          "ledger_damaged",
          "One of the ledger's streams was deleted for good. Restore a backup.",
          {
            cause: error,
          },
        );
    }
  }

  #failed(problem: string, cause: unknown): RunledgerError {
    return new RunledgerError("store_failed", `EventStoreDB at ${this.location.hosts} ${problem}`, { cause });
  }
}
