import { setImmediate as nextTick } from "node:timers/promises";
import type { Finished, Job, ProjectorId } from "@runledger/projections";
import { isOutage, Wakeup, type WorkerContext } from "./context.ts";
import { JobRunner, type Task } from "./job-runner.ts";
import type { ProjectorRegistry } from "./registry.ts";

/** See `Claim.graceMs`. Moving a session costs a snapshot and a replay, so only a worker that is behind loses one. */
const GRACE_MS = 500;

export interface JobKind {
  projectors: readonly ProjectorId[];
  /** How many sessions may be under way at once: those with new events, and those from the backfill. */
  live: number;
  backfill: number;
  task: Task;
  /** The page of the sessions to backfill that follows a uid. */
  list(after: string): Promise<string[]>;
}

/** Claims jobs in batches, keeps their leases while they run, and reports them in batches. */
export class JobLoop {
  readonly wakeup = new Wakeup();
  readonly #context: WorkerContext;
  readonly #kind: JobKind;
  readonly #registry: ProjectorRegistry;
  readonly #jobRunner: JobRunner;
  /** The jobs of each session that is under way. */
  readonly #running = new Map<Promise<void>, Job[]>();
  #finished: Finished[] = [];
  /** There is probably more to claim as soon as there is room. */
  #more = false;

  constructor(context: WorkerContext, kind: JobKind, registry: ProjectorRegistry) {
    this.#registry = registry;
    this.#context = context;
    this.#kind = kind;
    this.#jobRunner = new JobRunner(context, kind.task);
  }

  /** `fail` stops the worker. It is called at once if leases can no longer be renewed. */
  async run(fail: (error: unknown) => void): Promise<void> {
    const context = this.#context;
    const idle = new AbortController();
    // Leases are renewed until the last job has ended, which may be after the worker was told to stop.
    const renewing = context.repeat(() => this.#renew(idle.signal), idle.signal).catch(fail);
    context.signal.addEventListener("abort", () => this.wakeup.notify(), { once: true });
    try {
      await context.repeat(() => this.#round());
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
    const { engine, holder, timing } = this.#context;
    const { projectors, list } = this.#kind;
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
    if (room.backfill > 0 && jobs.every(({ live }) => live) && (await this.#registry.refill(projectors, list)))
      this.wakeup.notify();

    // A busy worker is woken by changes to the ledger. Its timer is slower than that poll, so that it adds no rounds.
    await this.wakeup.wait(jobs.length > 0 ? 1.5 * timing.pollMs : timing.pollMs);
    // Under a steady load, fewer and larger rounds cost less. An embedded store never yields by itself.
    const earlyMs = this.#more || jobs.length === 0 ? 0 : startedAt + timing.pollMs / 2 - performance.now();
    await (earlyMs > 0 ? this.#context.rest(earlyMs) : nextTick());
  }

  #room(live: boolean): number {
    const taken = [...this.#running.values()].filter((jobs) => jobs.some((job) => job.live === live)).length;
    return Math.max(0, (live ? this.#kind.live : this.#kind.backfill) - taken);
  }

  #start(uid: string, jobs: Job[]): void {
    const running = this.#jobRunner.run(uid, jobs).then((finished) => {
      this.#running.delete(running);
      this.#finished.push(...finished);
      this.#more ||= finished.some(({ outcome }) => outcome.status === "unfinished" && outcome.delayMs === 0);
      if (this.#more && this.#running.size === 0) this.wakeup.notify();
    });
    this.#running.set(running, jobs);
  }

  async #report(): Promise<void> {
    const finished = [...this.#finished];
    if (finished.length === 0) return;
    await this.#context.engine.stores.work.finish(finished);
    this.#finished = this.#finished.slice(finished.length);
  }

  async #renew(signal: AbortSignal): Promise<void> {
    const { engine, timing } = this.#context;
    await this.#context.rest(timing.leaseMs / 4, signal);
    const jobs = [...this.#running.values()].flat();
    if (jobs.length > 0) await engine.stores.work.renew(jobs, timing.leaseMs);
  }
}
