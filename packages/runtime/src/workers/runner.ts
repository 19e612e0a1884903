import { setImmediate as nextTick } from "node:timers/promises";
import type { Finished, Job, ProjectorId } from "@runledger/projections";
import type { Roster } from "./roster.ts";
import { Bell, isOutage, type Shift } from "./shift.ts";
import { type Task, Visits } from "./visit.ts";

/** See `Claim.graceMs`. Moving a session costs a snapshot and a replay, so only a worker that is behind loses one. */
const GRACE_MS = 500;

export interface Duty {
  projectors: readonly ProjectorId[];
  /** How many sessions may be under way at once: with news, and from the backfill. */
  live: number;
  backfill: number;
  task: Task;
  /** The page of the sessions to backfill that follows a uid. */
  list(after: string): Promise<string[]>;
}

/** Claims jobs in batches, keeps their leases while they run, and reports them in batches. */
export class Runner {
  readonly bell = new Bell();
  readonly #shift: Shift;
  readonly #duty: Duty;
  readonly #roster: Roster;
  readonly #visits: Visits;
  /** The jobs of each session that is under way. */
  readonly #running = new Map<Promise<void>, Job[]>();
  #finished: Finished[] = [];
  /** There is probably more to claim as soon as there is room. */
  #more = false;

  constructor(shift: Shift, duty: Duty, roster: Roster) {
    this.#roster = roster;
    this.#shift = shift;
    this.#duty = duty;
    this.#visits = new Visits(shift, duty.task);
  }

  /** `fail` ends the shift. It is told at once if leases can no longer be kept. */
  async run(fail: (error: unknown) => void): Promise<void> {
    const shift = this.#shift;
    const idle = new AbortController();
    // Leases are kept until the last job has ended, which is after the shift has.
    const renewing = shift.repeat(() => this.#renew(idle.signal), idle.signal).catch(fail);
    shift.signal.addEventListener("abort", () => this.bell.ring(), { once: true });
    try {
      await shift.repeat(() => this.#round());
    } finally {
      await Promise.all(this.#running.keys());
      idle.abort();
      await renewing;
      await this.#report().catch((error: unknown) => {
        // What cannot be handed back is taken over when its lease runs out.
        if (!isOutage(error)) throw error;
      });
    }
  }

  async #round(): Promise<void> {
    const { engine, holder, timing } = this.#shift;
    const { projectors, list } = this.#duty;
    const startedAt = performance.now();
    await this.#report();
    const room = { live: this.#room(true), backfill: this.#room(false) };
    const jobs = await engine.stores.work.claim({
      holder,
      projectors,
      ...room,
      leaseMs: timing.leaseMs,
      graceMs: GRACE_MS,
    });
    const sessions = new Map<string, Job[]>();
    for (const job of jobs) sessions.set(job.session, [...(sessions.get(job.session) ?? []), job]);
    this.#more = sessions.size >= room.live || jobs.some(({ live }) => !live);
    for (const [uid, each] of sessions) this.#start(uid, each);
    if (room.backfill > 0 && jobs.every(({ live }) => live) && (await this.#roster.refill(projectors, list)))
      this.bell.ring();

    // A busy worker's rounds follow its own news. A timer of the same period would put a round between each two.
    await this.bell.wait(jobs.length > 0 ? 1.5 * timing.pollMs : timing.pollMs);
    // Under a steady load, fewer and larger rounds cost less. An embedded store never yields by itself.
    const earlyMs = this.#more || jobs.length === 0 ? 0 : startedAt + timing.pollMs / 2 - performance.now();
    await (earlyMs > 0 ? this.#shift.rest(earlyMs) : nextTick());
  }

  #room(live: boolean): number {
    const taken = [...this.#running.values()].filter((jobs) => jobs.some((job) => job.live === live)).length;
    return Math.max(0, (live ? this.#duty.live : this.#duty.backfill) - taken);
  }

  #start(uid: string, jobs: Job[]): void {
    const visit = this.#visits.run(uid, jobs).then((finished) => {
      this.#running.delete(visit);
      this.#finished.push(...finished);
      this.#more ||= finished.some(({ outcome }) => outcome.status === "unfinished" && outcome.delayMs === 0);
      if (this.#more && this.#running.size === 0) this.bell.ring();
    });
    this.#running.set(visit, jobs);
  }

  async #report(): Promise<void> {
    const finished = [...this.#finished];
    if (finished.length === 0) return;
    await this.#shift.engine.stores.work.finish(finished);
    this.#finished = this.#finished.slice(finished.length);
  }

  async #renew(signal: AbortSignal): Promise<void> {
    const { engine, timing } = this.#shift;
    await this.#shift.rest(timing.leaseMs / 4, signal);
    const jobs = [...this.#running.values()].flat();
    if (jobs.length > 0) await engine.stores.work.renew(jobs, timing.leaseMs);
  }
}
