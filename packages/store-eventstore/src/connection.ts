import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { BaseOptions, EventStoreDBClient } from "@eventstore/db-client";
import { messageOf, RunledgerError } from "@runledger/events";
import { ledgerClosed } from "@runledger/ledger";
import type { Link } from "./driver.ts";
import type { Location } from "./location.ts";

/** One try at a call. When `abandoned` aborts, its result is no longer awaited and it should let go of the server. */
export type Attempt<T> = (client: EventStoreDBClient, options: BaseOptions, abandoned: AbortSignal) => Promise<T>;

const MIN_ATTEMPTS = 3;
const MAX_ATTEMPTS = 40;
const MAX_PAUSE_MS = 1000;

/** The `type` of one of the client's errors. */
export function faultOf(error: unknown): unknown {
  return error instanceof Error && "type" in error ? error.type : undefined;
}

/** Calls to the cluster's leader, each with a deadline and a bounded number of tries. */
export class Connection {
  readonly location: Location;
  readonly #connect: () => Link;
  readonly #closing = new AbortController();
  #link: Link;
  #reached = false;

  constructor(location: Location, connect: () => Link) {
    this.location = location;
    this.#connect = connect;
    this.#link = connect();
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
        // An election is worth waiting for. A server that has never answered is more likely a wrong address.
        const patient = this.#reached && tries < MAX_ATTEMPTS && performance.now() < giveUpAt;
        if (tries >= MIN_ATTEMPTS && !patient) throw this.unreachable(error);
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
    this.#link.release();
  }

  async #once<T>(attempt: Attempt<T>, stops: readonly AbortSignal[]): Promise<T> {
    for (const signal of stops) signal.throwIfAborted();
    const { deadlineMs, credentials } = this.location;
    const link = this.#link;
    const abandon = new AbortController();
    const abandoned = new Promise<never>((_, reject) => {
      abandon.signal.addEventListener("abort", () => reject(new Error(`no answer in ${deadlineMs} ms`)));
    });
    const giveUp = (): void => abandon.abort();
    const timer = setTimeout(() => {
      giveUp();
      this.#replace(link);
    }, deadlineMs);
    for (const signal of stops) signal.addEventListener("abort", giveUp);
    try {
      // The client's own deadline comes just after ours, and frees the appends that cannot be cancelled.
      const options = { requiresLeader: true, credentials, deadline: deadlineMs + 100 };
      return await Promise.race([abandoned, attempt(link.client, options, abandon.signal)]);
    } finally {
      clearTimeout(timer);
      for (const signal of stops) signal.removeEventListener("abort", giveUp);
    }
  }

  /** The client leaves a node that refuses it, but stays with a silent one. A new client looks for the leader anew. */
  #replace(link: Link): void {
    if (link !== this.#link) return;
    try {
      this.#link = this.#connect();
      link.release();
    } catch {
      // A certificate file is unreadable just now, and the old client still has its contents.
    }
  }

  #throwIfFinal(error: unknown): void {
    switch (faultOf(error)) {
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
