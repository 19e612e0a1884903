import { once, setMaxListeners } from "node:events";
import { newId } from "@runledger/events";
import { type AnyWorker, SnapshotPace, SUMMARY_AHEAD, Turn } from "@runledger/projections";
import type { Engine } from "../engine.ts";
import { guarded } from "../notices.ts";
import { summariseAhead } from "./ahead.ts";
import { chosenWorkers, timingOf, type WorkLog, type WorkOptions } from "./options.ts";
import { Roster } from "./roster.ts";
import { type Duty, Runner } from "./runner.ts";
import { Shift } from "./shift.ts";

/** How many sessions a worker has under way at once. The backfill's few keep it from delaying live ones. */
const PROJECTING = { live: 64, backfill: 4 };
const SUMMARISING = { live: 8, backfill: 1 };
/** How long a worker that is stopping waits for its stores. One that is out of reach would retry for far longer. */
const STOP_MS = 5000;

/** Runs a worker until its own signal or `closing` aborts. */
export async function work(engine: Engine, options: WorkOptions, closing: AbortSignal): Promise<void> {
  const [timing, workers] = [timingOf(options), chosenWorkers(engine, options)];
  const failed = new AbortController();
  const signal = AbortSignal.any([closing, failed.signal, ...(options.signal ? [options.signal] : [])]);
  // Each loop and each summary under way listens.
  setMaxListeners(64, signal);
  const shift = new Shift(engine, newId(Date.now()), timing, signal, guarded(options.log ?? toNotices(engine)));
  const duties = [
    ...(workers.length > 0 ? [projecting(engine, workers)] : []),
    ...(options.summariseAhead ? [summarising(shift, options.summariseAhead)] : []),
  ];
  const projectors = duties.flatMap((duty) => duty.projectors);
  const roster = new Roster(shift, projectors);
  const runners = duties.map((duty) => new Runner(shift, duty, roster));

  // News goes only to the projectors that the store knows, so they come first.
  const enlisted = new AbortController();
  await shift.repeat(() => roster.attend().then(() => enlisted.abort()), AbortSignal.any([signal, enlisted.signal]));
  if (signal.aborted) return;
  const names = projectors.map(({ projector, version }) => `${projector} ${version}`).join(", ");
  shift.log({ level: "info", event: "started", message: `Running ${names}.` });

  const fail = (error: unknown): void => failed.abort(error);
  const loops = [
    ...runners.map((runner) => runner.run(fail)),
    shift.repeat((succeeded) => follow(shift, runners, succeeded)),
    shift.repeat(() => roster.attend().then(() => shift.rest(timing.leaseMs / 4))),
    shift.repeat(async () => shift.rest((await roster.sweep()) ? timing.pollMs : timing.leaseMs / 4)),
  ];
  const ended = Promise.all(loops.map((loop) => loop.catch(fail)));
  const handedBack = await endsInTime(shift, ended);
  failed.signal.throwIfAborted();
  if (handedBack) return shift.log({ level: "info", event: "stopped", message: "It holds no session any more." });
  const message = "A store does not answer. Any session that it held is taken over when its lease runs out.";
  shift.log({ level: "warning", event: "stopped", message });
}

/** Waits for the end of the shift, and tells whether the loops ended soon after. */
async function endsInTime(shift: Shift, loops: Promise<unknown>): Promise<boolean> {
  const ended = new AbortController();
  void loops.then(() => ended.abort());
  if (!shift.signal.aborted) await once(shift.signal, "abort");
  await shift.rest(STOP_MS, ended.signal);
  return ended.signal.aborted;
}

/** Moves the ledger's news into the queue. Every worker does, so there is no role that a paused one could keep. */
async function follow(shift: Shift, runners: readonly Runner[], succeeded: () => void): Promise<void> {
  const { ledger, work: queue } = shift.engine.stores;
  const [from] = await Promise.all([queue.position(), ledger.findSession({ uid: shift.holder })]);
  // An idle ledger delivers nothing. Both stores have just answered, so a watch that lasts is the end of an outage.
  const lasted = setTimeout(succeeded, shift.timing.leaseMs / 2);
  const watching = ledger.watch({
    from,
    pollMs: shift.timing.pollMs,
    signal: shift.signal,
    async deliver(changes, position) {
      await queue.announce(
        changes.map(({ uid }) => uid),
        position,
      );
      succeeded();
      for (const runner of runners) runner.bell.ring();
    },
  });
  await watching.finally(() => clearTimeout(lasted));
}

function projecting({ stores }: Engine, workers: readonly AnyWorker[]): Duty {
  const byName = new Map(workers.map((worker) => [worker.id.projector, worker]));
  const pace = new SnapshotPace();
  return {
    ...PROJECTING,
    projectors: workers.map(({ id }) => id),
    list: async (after) => (await stores.ledger.listSessions(after)).map(({ uid }) => uid),
    async task(job, log, pages) {
      const worker = byName.get(job.projector);
      const { seq } = pages.head;
      // What is in memory may be far behind, or from before a rebuild.
      if (!job.kept) await worker?.forget(log.uid);
      const done = job.cursorSeq === seq || (await worker?.of(log).advance(new Turn(job, pages, pace)));
      return done ? { status: "done", seq } : { status: "unfinished", delayMs: 0 };
    },
  };
}

function summarising(shift: Shift, options: NonNullable<WorkOptions["summariseAhead"]>): Duty {
  return {
    ...SUMMARISING,
    projectors: [{ projector: SUMMARY_AHEAD, version: 1 }],
    // An idle session needs no summary, so there is nothing to backfill.
    list: async () => [],
    task: (_job, log, { head }) => summariseAhead(shift, log, head, options).then(() => ({ status: "done" })),
  };
}

function toNotices({ notify }: Engine): (entry: WorkLog) => void {
  return ({ level, event, session = "", message }) => notify({ level, code: `worker-${event}`, session, message });
}
