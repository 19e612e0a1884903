import type { Dialect } from "@runledger/events";
import { outputOf } from "@runledger/formats";

/** How long a round's output waits to show whether it only calls Read: from its start, and from its first words. */
export interface HoldTimes {
  startMs: number;
  wordsMs: number;
}

/** With refs in the request, a call of Read is likely. It may follow long reasoning, but only a sentence of text. */
export const WITH_REFS: HoldTimes = { startMs: 30_000, wordsMs: 2000 };
/** A model that has been given no ref seldom calls Read, so its caller is not kept waiting. */
export const WITHOUT_REFS: HoldTimes = { startMs: 100, wordsMs: 100 };

/** Holds back one round's stream, so that a round which only calls Read can be hidden whole. */
export class StreamHold {
  readonly #dialect: Dialect;
  readonly #readTool: string;
  readonly #times: HoldTimes;
  readonly #show: (event: unknown) => void | Promise<void>;
  readonly #timers: NodeJS.Timeout[] = [];
  /** Absent once the round is being shown. */
  #held: unknown[] | undefined = [];
  #showing: Promise<void> = Promise.resolve();
  #hasWords = false;
  #callsRead = false;

  constructor(dialect: Dialect, readTool: string, times: HoldTimes, show: (event: unknown) => void | Promise<void>) {
    this.#dialect = dialect;
    this.#readTool = readTool;
    this.#times = times;
    this.#show = show;
  }

  async push(event: unknown): Promise<void> {
    if (!this.#held) {
      await this.#showing;
      return this.#show(event);
    }
    const { calls, text } = outputOf(this.#dialect, event);
    if (this.#held.push(event) === 1) this.#releaseAfter(this.#times.startMs);
    if (text && !this.#hasWords) this.#releaseAfter(this.#times.wordsMs);
    this.#hasWords ||= text;
    this.#callsRead ||= calls.includes(this.#readTool);
    if (calls.some((name) => name !== this.#readTool)) await this.release();
  }

  /** Shows what is held, and from then on each event as it comes. */
  release(): Promise<void> {
    const held = this.#stop();
    this.#showing = this.#showing.then(async () => {
      for (const event of held ?? []) await this.#show(event);
    });
    return this.#showing;
  }

  /** Drops the round, and tells whether that was in time: none of it had been shown. */
  async hide(): Promise<boolean> {
    const held = this.#stop();
    await this.#showing;
    return held !== undefined;
  }

  #stop(): unknown[] | undefined {
    const held = this.#held;
    for (const timer of this.#timers) clearTimeout(timer);
    this.#held = undefined;
    return held;
  }

  #releaseAfter(ms: number): void {
    // A listener's failure comes up at the next event, or when the round ends.
    this.#timers.push(setTimeout(() => this.#callsRead || this.release().catch(() => undefined), ms));
  }
}
