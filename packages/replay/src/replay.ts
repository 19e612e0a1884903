import { AWAITS_APPROVAL, result, type ToolOptions, type ToolResult } from "@runledger/agent";
import type { SessionWriter } from "@runledger/engine";
import { Lock, quote, RunledgerError } from "@runledger/events";
import { type CallNames, requestState } from "@runledger/requests";
import type { Session } from "@runledger/runtime";
import { checkDecision, checkInput, type GivenCall, GivenCalls, NO_RESULT, resultEventOf, resultOf } from "./calls.ts";
import { erasedError, nameOf, strays } from "./divergence.ts";
import { forkFor } from "./live.ts";
import type { Ignored } from "./match/ignore.ts";
import { type Asked, isErased, Progress } from "./match/progress.ts";
import type { LiveOptions } from "./options.ts";
import { type Outcome, outcomeOf } from "./outcome.ts";
import { OwnLoop } from "./own-loop.ts";
import type { Exchange } from "./recording/exchange.ts";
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
  /** Told of the fork, once the run is live. */
  readonly onLive: ((fork: Session) => void)[] = [];
  readonly loop: OwnLoop;
  readonly #own: SessionWriter;
  readonly #ignored: Ignored;
  readonly #lock = new Lock();
  #stop: (error: unknown) => void = () => {};
  #failure: { error: unknown } | undefined;
  #requests = 0;
  #report: Promise<ReplayReport> | undefined;

  constructor(
    source: Source,
    own: SessionWriter,
    recording: Recording,
    ignored: Ignored,
    live: LiveOptions | undefined,
  ) {
    this.source = source;
    this.recording = recording;
    this.live = live;
    this.#own = own;
    this.loop = new OwnLoop(own, recording.main, this.calls);
    this.#ignored = ignored;
    this.progress = new Progress(recording, ignored);
    this.stopped = new Promise((resolve) => {
      this.#stop = resolve;
    });
  }

  /** What the recording gave a request, or `undefined` if it is to be sent in the fork. */
  answer(asked: () => Promise<Asked>, names: CallNames): Promise<Outcome | undefined> {
    return this.step(async () => {
      const { live, progress } = this;
      const isPlanned = live?.at !== undefined;
      if (this.fork && !(isPlanned && progress.missing)) return undefined;
      const request = await asked();
      const match = await progress.find(request, names);
      if (match && !this.#isDue(match.exchange)) {
        const outcome = await outcomeOf(match.exchange);
        match.take();
        this.#requests++;
        return outcome;
      }
      const isDue = match || (isPlanned && !progress.missing);
      const { error, exchange } = isDue ? {} : await progress.explain(request, names);
      const isDifference = isPlanned ? exchange && !exchange.isLive : !live || error?.code === "erased";
      if (!live || isDifference) throw error;
      if (!this.fork) await this.#goLive(live, isPlanned ? undefined : error?.message);
      return undefined;
    });
  }

  /** Whether a live run is to send this request anew: it is past the chosen seq, or the recording broke off at it. */
  #isDue(exchange: Exchange): boolean {
    const isBrokenOff = exchange.isOptional && exchange === this.recording.main.exchanges.at(-1);
    return this.live !== undefined && (exchange.isLive === true || isBrokenOff);
  }

  async #goLive(live: LiveOptions, reason: string | undefined): Promise<void> {
    const fork = await forkFor(this.source, this.recording, this.progress, live);
    for (const name of this.#guardedTools) fork.noteGuarded(name);
    await this.loop.continueIn(fork);
    for (const tell of this.onLive) tell(fork);
    this.fork = { session: fork.id, seq: fork.parts.writer.log.info.parent?.seq ?? 0, reason };
  }

  /** What the recording gave a call of a guarded tool. */
  result(call: GivenCall, options: ToolOptions): Promise<ToolResult> {
    return this.step(async () => {
      const { exchange, recorded, part } = call;
      checkInput(call, options, this.#ignored);
      call.asked++;
      const event = await resultEventOf(call);
      this.calls.answered.add(recorded);
      if (!this.fork) await this.loop.takeResults(call);
      if (event) return resultOf(event);
      // An adapter would wait for the approval for ever.
      if (recorded.approval === "requested" && !call.isDecided && !options.given)
        return result("pending", AWAITS_APPROVAL);
      if (recorded.startedAt !== undefined || this.live) return NO_RESULT;
      throw strays(
        exchange,
        `called ${quote(part.name)} after ${nameOf(exchange)}, and the recording has no result for that`,
      );
    });
  }

  /** Hears the run's own decision on an approval. */
  decide(call: GivenCall, approved: boolean): Promise<void> {
    return this.step(async () => {
      checkDecision(call, approved);
      call.isDecided = true;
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
  get #guardedTools(): Set<string | undefined> {
    return new Set([this.source.log, this.#own.log].flatMap((log) => [...requestState(log).guardedTools]));
  }

  finish(): Promise<ReplayReport> {
    this.#report ??= this.step(async () => {
      const report = { requests: this.#requests, results: this.calls.answered.size };
      if (this.fork) return { ...report, fork: this.fork };
      this.#checkEnd();
      return report;
    }).finally(() => {
      const message =
        "This replay has finished. After `replayFetch`, a session runs its tools again from its next real model call.";
      if (!this.fork) this.#failure = { error: new RunledgerError("closed", message) };
      return this.source.close();
    });
    return this.#report;
  }

  #checkEnd(): void {
    const [next, call] = [this.progress.missing, this.calls.missing];
    if (next) throw isErased(next) ? erasedError(next) : strays(next, `ended before ${nameOf(next)}`);
    // Behind a gateway, the run has no guarded tools to ask for.
    if (call && (call.exchange.kind === "callModel" || this.#guardedTools.size > 0))
      throw strays(
        call.exchange,
        `ended without the call of ${quote(call.part.name)} that follows ${nameOf(call.exchange)}`,
      );
  }
}
