import { Lock } from "@runledger/events";
import { perSession } from "../per-session.ts";

/**
 * An `append` may overlap other appends, which the store keeps in order and commits together. An `edit` reads before it
 * writes, so it runs alone. A `long` call waits for a model or a tool: it starts after earlier calls, but later ones do
 * not wait for it.
 */
export type CallKind = "append" | "edit" | "long";

/** Makes the calls on one session take effect in the order they were made, whether or not each is awaited. */
export class SessionQueue {
  readonly #line = new Lock();
  readonly #running = new Set<Promise<unknown>>();
  readonly #unfinished: Set<Promise<unknown>>;
  #waiting = 0;
  #editing = false;

  /** Each append and edit is in `unfinished` until it ends. */
  constructor(unfinished: Set<Promise<unknown>>) {
    this.#unfinished = unfinished;
  }

  /** Whether such a call would start in this very tick. */
  isFree(kind: CallKind): boolean {
    return this.#waiting === 0 && (kind === "append" ? !this.#editing : this.#running.size === 0);
  }

  run<T>(kind: CallKind, call: () => Promise<T>): Promise<T> {
    const result = this.isFree(kind) ? this.#start(kind, call) : this.#queue(kind, call);
    if (kind === "long") return result;
    this.#unfinished.add(result);
    return result.finally(() => this.#unfinished.delete(result));
  }

  async #queue<T>(kind: CallKind, call: () => Promise<T>): Promise<T> {
    this.#waiting++;
    const { started } = await this.#line.run(async () => {
      if (kind !== "append" || this.#editing) await Promise.allSettled(this.#running);
      this.#waiting--;
      return { started: this.#start(kind, call) };
    });
    return started;
  }

  #start<T>(kind: CallKind, call: () => Promise<T>): Promise<T> {
    if (kind === "long") return call();
    const running = call().finally(() => {
      this.#running.delete(running);
      this.#editing = false;
    });
    this.#running.add(running);
    this.#editing = kind === "edit";
    return running;
  }
}

/** The queues of one open ledger's sessions. */
export class SessionQueues {
  readonly #unfinished = new Set<Promise<unknown>>();
  readonly of = perSession(() => new SessionQueue(this.#unfinished));

  /** Waits for the appends and edits that have been asked for so far. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.#unfinished);
  }
}
