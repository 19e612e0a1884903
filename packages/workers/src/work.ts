import { once, setMaxListeners } from "node:events";
import { guarded } from "@runledger/engine";
import { newId } from "@runledger/events";
import { type AnyWorker, SnapshotThrottle, SUMMARY_AHEAD, TimeSlice } from "@runledger/projections";
import { WorkerContext, type WorkerServices } from "./context.ts";
import { type JobKind, JobLoop } from "./job-loop.ts";
import { chosenWorkers, timingOf, type WorkLog, type WorkOptions } from "./options.ts";
import { ProjectorRegistry } from "./registry.ts";
import { summariseAhead } from "./summarise-ahead.ts";

/** How many sessions a worker has under way at once. The backfill's few keep it from delaying live ones. */
const PROJECTING = { live: 64, backfill: 4 };
const SUMMARISING = { live: 8, backfill: 1 };
/** How long a worker that is stopping waits for its stores. One that is out of reach would retry for far longer. */
const STOP_MS = 5000;

/** Runs a worker until its own signal or `closing` aborts. */
export async function work(engine: WorkerServices, options: WorkOptions, closing: AbortSignal): Promise<void> {
  const [timing, workers] = [timingOf(options), chosenWorkers(engine.projections.all, options)];
  const failed = new AbortController();
  const signal = AbortSignal.any([closing, failed.signal, ...(options.signal ? [options.signal] : [])]);
  // Each loop and each summary under way listens.
  setMaxListeners(64, signal);
  const context = new WorkerContext(
    engine,
    newId(Date.now()),
    timing,
    signal,
    guarded(options.log ?? toNotices(engine)),
  );
  const kinds = [
    ...(workers.length > 0 ? [projecting(engine, workers)] : []),
    ...(options.summariseAhead ? [summarising(context, options.summariseAhead)] : []),
  ];
  const projectors = kinds.flatMap((kind) => kind.projectors);
  const registry = new ProjectorRegistry(context, projectors);
  const jobLoops = kinds.map((kind) => new JobLoop(context, kind, registry));

  // The store queues jobs only for registered projectors, so registration comes first.
  const enlisted = new AbortController();
  await context.repeat(
    () => registry.register().then(() => enlisted.abort()),
    AbortSignal.any([signal, enlisted.signal]),
  );
  if (signal.aborted) return;
  const names = projectors.map(({ projector, version }) => `${projector} ${version}`).join(", ");
  context.log({ level: "info", event: "started", message: `Running ${names}.` });

  const fail = (error: unknown): void => failed.abort(error);
  const loops = [
    ...jobLoops.map((jobLoop) => jobLoop.run(fail)),
    context.repeat((succeeded) => follow(context, jobLoops, succeeded)),
    context.repeat(() => registry.register().then(() => context.rest(timing.leaseMs / 4))),
    context.repeat(async () => context.rest((await registry.sweep()) ? timing.pollMs : timing.leaseMs / 4)),
  ];
  const ended = Promise.all(loops.map((loop) => loop.catch(fail)));
  const handedBack = await endsInTime(context, ended);
  failed.signal.throwIfAborted();
  if (handedBack) return context.log({ level: "info", event: "stopped", message: "It holds no session any more." });
  const message = "A store does not answer. Any session that it held is taken over when its lease runs out.";
  context.log({ level: "warning", event: "stopped", message });
}

/** Waits until the worker is told to stop, and tells whether its loops ended soon after. */
async function endsInTime(context: WorkerContext, loops: Promise<unknown>): Promise<boolean> {
  const ended = new AbortController();
  void loops.then(() => ended.abort());
  if (!context.signal.aborted) await once(context.signal, "abort");
  await context.rest(STOP_MS, ended.signal);
  return ended.signal.aborted;
}

/** Queues a job for each change to the ledger. Every worker does this, so a paused worker cannot hold up the others. */
async function follow(context: WorkerContext, jobLoops: readonly JobLoop[], succeeded: () => void): Promise<void> {
  const { ledger, work: queue } = context.engine.stores;
  const [from] = await Promise.all([queue.position(), ledger.findSession({ uid: context.holder })]);
  // An idle ledger delivers no changes, so a watch that lasts this long counts as the end of an outage.
  const lasted = setTimeout(succeeded, context.timing.leaseMs / 2);
  const watching = ledger.watch({
    from,
    pollMs: context.timing.pollMs,
    signal: context.signal,
    async deliver(changes, position) {
      await queue.announce(
        changes.map(({ uid }) => uid),
        position,
      );
      succeeded();
      for (const jobLoop of jobLoops) jobLoop.wakeup.notify();
    },
  });
  await watching.finally(() => clearTimeout(lasted));
}

function projecting({ stores }: WorkerServices, workers: readonly AnyWorker[]): JobKind {
  const byName = new Map(workers.map((worker) => [worker.id.projector, worker]));
  const throttle = new SnapshotThrottle();
  return {
    ...PROJECTING,
    projectors: workers.map(({ id }) => id),
    list: async (after) => (await stores.ledger.listSessions(after)).map(({ uid }) => uid),
    async task(job, log, pages) {
      const worker = byName.get(job.projector);
      const { seq } = pages.head;
      // What is in memory may be far behind, or from before a rebuild.
      if (!job.kept) await worker?.forget(log.uid);
      const done = job.cursorSeq === seq || (await worker?.of(log).advance(new TimeSlice(job, pages, throttle)));
      return done ? { status: "done", seq } : { status: "unfinished", delayMs: 0 };
    },
  };
}

function summarising(context: WorkerContext, options: NonNullable<WorkOptions["summariseAhead"]>): JobKind {
  return {
    ...SUMMARISING,
    projectors: [{ projector: SUMMARY_AHEAD, version: 1 }],
    // An idle session needs no summary, so there is nothing to backfill.
    list: async () => [],
    task: (_job, log, { head }) => summariseAhead(context, log, head, options).then(() => ({ status: "done" })),
  };
}

function toNotices({ notify }: WorkerServices): (entry: WorkLog) => void {
  return ({ level, event, session = "", message }) => notify({ level, code: `worker-${event}`, session, message });
}
