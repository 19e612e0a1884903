import { setTimeout as sleep } from "node:timers/promises";
import type { Engine } from "@runledger/engine";
import { hasCode, messageOf } from "@runledger/events";
import type { Timing, WorkLog } from "./options.ts";

/** What a worker needs of an open store. */
export type WorkerServices = Pick<Engine, "events" | "stores" | "projections" | "notify" | "writer">;

const FIRST_RETRY_MS = 50;
const MAX_RETRY_MS = 2000;

/** Whether a store is at fault, and not a session or a projector. */
export function isOutage(error: unknown): boolean {
  return hasCode(error, "store_failed") || hasCode(error, "projection_damaged");
}

/** What the loops of one worker share. */
export class WorkerContext {
  readonly engine: WorkerServices;
  readonly holder: string;
  readonly timing: Timing;
  readonly signal: AbortSignal;
  readonly log: (entry: WorkLog) => void;
  readonly #failing = new Set<unknown>();

  constructor(
    engine: WorkerServices,
    holder: string,
    timing: Timing,
    signal: AbortSignal,
    log: (entry: WorkLog) => void,
  ) {
    this.engine = engine;
    this.holder = holder;
    this.timing = timing;
    this.signal = signal;
    this.log = log;
  }

  /** Waits, but returns early if the worker stops. */
  async rest(ms: number, signal = this.signal): Promise<void> {
    await sleep(Math.max(0, ms), undefined, { signal }).catch(() => undefined);
  }

  /**
   * Runs `step` until the signal aborts, and waits out outages. Any other error ends the worker. A step that does not
   * return while all is well calls `succeeded` instead.
   */
  async repeat(step: (succeeded: () => void) => Promise<void>, signal = this.signal): Promise<void> {
    let failures = 0;
    const succeeded = (): void => {
      failures = 0;
      this.recovered(step);
    };
    while (!signal.aborted) {
      try {
        await step(succeeded);
        succeeded();
      } catch (error) {
        if (!isOutage(error)) throw error;
        this.failed(step, error);
        await this.rest(Math.min(MAX_RETRY_MS, FIRST_RETRY_MS * 2 ** failures++), signal);
      }
    }
  }

  /** An outage is logged once, however many parts of the worker meet it and however often. */
  failed(part: unknown, error: unknown): void {
    if (this.#failing.size === 0) this.log({ level: "warning", event: "store-failed", message: messageOf(error) });
    this.#failing.add(part);
  }

  recovered(part: unknown): void {
    if (this.#failing.delete(part) && this.#failing.size === 0)
      this.log({ level: "info", event: "store-recovered", message: "The stores can be used again." });
  }
}

/** Lets one loop cut another's wait short. If none is waiting, the next wait returns at once. */
export class Wakeup {
  #notified = false;
  #wake: (() => void) | undefined;

  notify(): void {
    this.#notified = true;
    this.#wake?.();
  }

  async wait(ms: number): Promise<void> {
    if (!this.#notified) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
        timer = setTimeout(resolve, ms);
      });
      clearTimeout(timer);
    }
    this.#notified = false;
  }
}
