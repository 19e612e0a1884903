import { hasCode, messageOf, RunledgerError } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import { type Finished, type Job, type Outcome, ProjectorError, SharedPages } from "@runledger/projections";
import { LRUCache } from "lru-cache";
import { isOutage, type WorkerContext } from "./context.ts";

/** Works on a job for a while. */
export type Task = (job: Job, log: SessionLog, pages: SharedPages) => Promise<Outcome>;

interface Opened {
  log: SessionLog;
  pages: SharedPages;
}

const CACHED_LOGS = 1024;
const OUTAGE_DELAY_MS = 500;
const FIRST_PARK_MS = 1000;
const MAX_PARK_MS = 15 * 60_000;
const MAX_ERROR_LENGTH = 500;
/** A session that kills its worker, say by using up its memory, shows only as expired leases. After this many it is parked. */
const MAX_LAPSES = 3;

/** Runs a session's jobs together, and decides what each failure means. */
export class JobRunner {
  readonly #context: WorkerContext;
  readonly #task: Task;
  readonly #logs = new LRUCache<string, SessionLog>({ max: CACHED_LOGS });

  constructor(context: WorkerContext, task: Task) {
    this.#context = context;
    this.#task = task;
  }

  /** It never rejects. */
  run(uid: string, jobs: readonly Job[]): Promise<Finished[]> {
    const opening = this.#open(
      uid,
      jobs.every(({ kept }) => !kept),
    );
    return Promise.all(
      jobs.map(async (job) => ({
        job,
        outcome: await this.#attempt(job, opening).catch((error: unknown) => this.#explain(job, error)),
      })),
    );
  }

  async #open(uid: string, isNew: boolean): Promise<Opened | undefined> {
    const log = (!isNew && this.#logs.get(uid)) || (await this.#context.engine.events.findByUid(uid));
    if (!log) return undefined;
    this.#logs.set(uid, log);
    const head = await log.head().catch((error: unknown) => {
      if (!isNew || !hasCode(error, "ledger_regressed")) throw error;
      // A rebuild may have accepted the lost tail since the head was cached. If not, the cursors still report the loss.
      log.forgetHead();
      return log.head();
    });
    return { log, pages: new SharedPages(log, head) };
  }

  async #attempt(job: Job, opening: Promise<Opened | undefined>): Promise<Outcome> {
    const opened = await opening;
    if (!opened) return { status: "gone" };
    if (job.lapses >= (job.failures > 0 ? 1 : MAX_LAPSES))
      throw new RunledgerError("projector_failed", "Workers keep dying or stalling while they hold this session.");
    if (job.lapses > 0) this.#log(job, "info", "taken-over", "The lease of its last worker has run out.");
    const outcome = await this.#task(job, opened.log, opened.pages);
    this.#context.recovered(this);
    return outcome;
  }

  async #explain(job: Job, error: unknown): Promise<Outcome> {
    const context = this.#context;
    if (hasCode(error, "fenced")) {
      this.#log(job, "info", "fenced", "The session was taken over or rebuilt, so this worker's commit was refused.");
      return { status: "unfinished", delayMs: 0 };
    }
    if (context.signal.aborted) return { status: "unfinished", delayMs: 0 };
    try {
      if (isOutage(error)) throw error;
      const info = await context.engine.stores.ledger.findSession({ uid: job.session });
      if (info && !info.retired) return this.#park(job, error);
      this.#logs.delete(job.session);
      for (const worker of context.engine.projections.all) await worker.forget(job.session);
      return { status: "gone" };
    } catch (outage) {
      context.failed(this, outage);
      return { status: "unfinished", delayMs: OUTAGE_DELAY_MS };
    }
  }

  #park(job: Job, error: unknown): Outcome {
    // The jitter separates a session that kills workers from the sessions that were claimed with it.
    const delayMs = Math.round(Math.min(MAX_PARK_MS, FIRST_PARK_MS * 2 ** job.failures) * (0.75 + Math.random() / 4));
    this.#log(
      job,
      "warning",
      "parked",
      `${withoutPayloads(error)} The ${job.projector} projector tries again in ${delayMs} ms.`,
    );
    const text = messageOf(error).slice(0, MAX_ERROR_LENGTH).toWellFormed().replaceAll("\0", "\ufffd");
    return { status: "parked", delayMs, error: text };
  }

  #log(
    { projector, version, session }: Job,
    level: "info" | "warning",
    event: "taken-over" | "fenced" | "parked",
    message: string,
  ): void {
    this.#context.log({
      level,
      event,
      projector,
      version,
      session: this.#logs.peek(session)?.name ?? session,
      message,
    });
  }
}

/** What other code throws may quote an event, so only our own messages are logged. */
function withoutPayloads(error: unknown): string {
  if (error instanceof RunledgerError && !(error instanceof ProjectorError)) return error.message;
  const where = error instanceof ProjectorError && error.seq !== undefined ? ` at seq ${error.seq}` : "";
  return `The projector failed${where}, with an error that \`runledger worker --status\` shows.`;
}
