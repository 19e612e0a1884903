import type { ToolOptions, ToolResult } from "@runledger/agent";
import { Lock, quote, RunledgerError } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import { type CallNames, requestState } from "@runledger/requests";
import type { Session } from "@runledger/runtime";
import { checkInput, type GivenCall, GivenCalls, NO_RESULT, resultEventOf, resultOf } from "./calls.ts";
import { nameOf, strays } from "./divergence.ts";
import { forkFor } from "./live.ts";
import type { Ignored } from "./match/ignore.ts";
import { type Asked, erasedError, Progress } from "./match/progress.ts";
import type { LiveOptions } from "./options.ts";
import { type Outcome, outcomeOf } from "./outcome.ts";
import type { Recording } from "./recording/recording.ts";
import type { Source } from "./source.ts";

/** What a replay did. */
export interface ReplayReport {
  /** How many requests, and how many calls of guarded tools, got what was recorded. */
  requests: number;
  results: number;
  /** If the run went live: its fork, the last seq that this inherits, and the difference that led to it. */
  fork?: { session: string; seq: number; reason?: string };
}

const PENDING = "This call is waiting for approval.";

/** Decides what each request and each guarded tool of a run gets. Its first error is the answer to all that follow. */
export class Replay {
  readonly source: Source;
  readonly recording: Recording;
  readonly live: LiveOptions | undefined;
  readonly calls = new GivenCalls();
  readonly progress: Progress;
  /** Resolves with the error that has stopped the replay. */
  readonly stopped: Promise<unknown>;
  fork: ReplayReport["fork"];
  readonly #ownLog: SessionLog;
  readonly #ignored: Ignored;
  readonly #lock = new Lock();
  #stop: (error: unknown) => void = () => {};
  #failure: { error: unknown } | undefined;
  #requests = 0;
  #report: Promise<ReplayReport> | undefined;

  constructor(
    source: Source,
    ownLog: SessionLog,
    recording: Recording,
    ignored: Ignored,
    live: LiveOptions | undefined,
  ) {
    this.source = source;
    this.recording = recording;
    this.live = live;
    this.#ownLog = ownLog;
    this.#ignored = ignored;
    this.progress = new Progress(recording, ignored);
    this.stopped = new Promise((resolve) => {
      this.#stop = resolve;
    });
  }

  /** What the recording gave a request, or `undefined` once the run is live. `goLive` is told of the fork first. */
  answer(
    asked: () => Promise<Asked>,
    names: CallNames,
    goLive: (fork: Session) => Promise<void>,
  ): Promise<Outcome | undefined> {
    return this.step(async () => {
      if (this.fork) return undefined;
      const request = await asked();
      const exchange = await this.progress.take(request, names);
      // A live run goes on where the recording broke off.
      const isBrokenOff = this.live && exchange?.isOptional && exchange === this.recording.main.exchanges.at(-1);
      if (exchange && !isBrokenOff) {
        const outcome = await outcomeOf(exchange);
        this.#requests++;
        return outcome;
      }
      const isDue =
        this.live?.at !== undefined && !this.progress.missing.some(({ thread }) => thread === this.recording.main);
      const error = isDue || isBrokenOff ? undefined : await this.progress.explain(request, names.thread);
      if (!this.live || (error && (this.live.at !== undefined || error.code === "erased"))) throw error;
      const fork = await forkFor(this.source, this.recording, this.progress, this.live);
      await goLive(fork);
      this.fork = { session: fork.id, seq: fork.parts.writer.log.info.parent?.seq ?? 0, reason: error?.message };
      return undefined;
    });
  }

  /** What the recording gave a call of a guarded tool. */
  result(call: GivenCall, options: ToolOptions): Promise<ToolResult> {
    return this.step(async () => {
      const { exchange, recorded, part } = call;
      checkInput(call, options, this.#ignored);
      const event = await resultEventOf(call);
      call.hasResult = true;
      if (event) return resultOf(event);
      // An adapter would wait for the approval for ever.
      if (recorded.awaitsApproval && !options.given)
        return { outcome: "pending", content: PENDING, text: PENDING, ran: false };
      if (recorded.startedAt !== undefined || this.live) return NO_RESULT;
      throw strays(
        exchange,
        `called ${quote(part.name)} after ${nameOf(exchange)}, and the recording has no result for that`,
      );
    });
  }

  /** Runs one decision at a time. What it throws stops the replay. */
  step<T>(decide: () => Promise<T>): Promise<T> {
    return this.#lock.run(async () => {
      if (this.#failure) throw this.#failure.error;
      try {
        return await decide();
      } catch (error) {
        this.#failure = { error };
        this.#stop(error);
        throw error;
      }
    });
  }

  /** The tools that adapters have wrapped, with the run's own session or with the source. */
  get guardedTools(): Set<string | undefined> {
    return new Set([this.source.log, this.#ownLog].flatMap((log) => [...requestState(log).guardedTools]));
  }

  get isFinished(): boolean {
    return this.#report !== undefined;
  }

  finish(): Promise<ReplayReport> {
    this.#report ??= this.step(async () => {
      const report = { requests: this.#requests, results: this.calls.resultCount };
      if (this.fork) return { ...report, fork: this.fork };
      this.#checkEnd();
      this.#failure = { error: new RunledgerError("closed", "This replay has finished. Start another.") };
      return report;
    }).finally(() => this.source.close());
    return this.#report;
  }

  #checkEnd(): void {
    const [[next], call] = [this.progress.missing, this.calls.missing];
    if (next && (next.thread.erasedSeq ?? Infinity) <= next.seq) throw erasedError(next);
    if (next) throw strays(next, `ended before ${nameOf(next)}`);
    // Behind a gateway, the run has no guarded tools to ask for.
    if (call && (call.exchange.kind === "callModel" || this.guardedTools.size > 0))
      throw strays(
        call.exchange,
        `ended without the call of ${quote(call.part.name)} that follows ${nameOf(call.exchange)}`,
      );
  }
}
