import { ledgerClosed } from "@runledger/ledger";

/** Work that goes on after the call that began it has returned. Closing the ledger aborts it. */
export class BackgroundTasks {
  readonly #closing = new AbortController();
  readonly #running = new Set<Promise<void>>();

  /** `task` must not reject, and must end soon after its signal aborts. */
  run(task: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const running = task(this.#closing.signal).finally(() => this.#running.delete(running));
    this.#running.add(running);
    return running;
  }

  async close(): Promise<void> {
    this.#closing.abort(ledgerClosed());
    await Promise.all(this.#running);
  }
}
