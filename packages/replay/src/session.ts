import { nativeResult, type Review, toolOptions } from "@runledger/agent";
import { checkOptions, type EventRef } from "@runledger/engine";
import { type CallRef, type Dialect, type JsonObject, type NewEvent, quote, RunledgerError } from "@runledger/events";
import { type CallerExchange, callQuery, type Forwarded, type ForwardOptions } from "@runledger/requests";
import type {
  Appended,
  AppendOptions,
  Approval,
  CallModelOptions,
  CallNames,
  CallQuery,
  ModelAnswer,
  Receipt,
  Send,
  Settings,
  Settlement,
  Synced,
  SyncOptions,
  Tool,
  ToolOptions,
  ToolResult,
} from "@runledger/runtime";
import { callModelOptions, Session, type Whole } from "@runledger/runtime/in-memory";
import { resultEventOf } from "./calls.ts";
import type { Asked } from "./match/progress.ts";
import { CallerRequest } from "./match/request.ts";
import { deliver, type Outcome } from "./outcome.ts";
import { OwnLoop } from "./own-loop.ts";
import type { Replay, ReplayReport } from "./replay.ts";

/** A session whose model calls and guarded tools get what was recorded. Once the run is live, it is the fork. */
export class ReplaySession extends Session {
  readonly #replay: Replay;
  readonly #loop: OwnLoop;
  #isLive = false;

  /** @internal Use `replaySession()`. */
  constructor(scratch: Session, replay: Replay) {
    const { engine, writer, helpers } = scratch.parts;
    super(engine, writer, helpers);
    this.#replay = replay;
    this.#loop = new OwnLoop(writer, replay.recording.main, replay.calls);
  }

  /** Ends the replay. It throws if the run has diverged, even where a framework has swallowed that, or has ended early. */
  async finish(): Promise<ReplayReport> {
    const { handle } = this.#replay.source;
    if (handle?.replay === this) handle.replay = undefined;
    return this.#replay.finish();
  }

  /** @internal Resolves with the error that has stopped the replay. */
  get stopped(): Promise<unknown> {
    return this.#replay.stopped;
  }

  /** @internal */
  override get isOffline(): boolean {
    return this.#replay.live === undefined;
  }

  override actingAs(_actor: string): Session {
    return this;
  }

  /** @internal */
  override async forward<D extends Dialect>(exchange: CallerExchange<D>, options: ForwardOptions): Promise<Forwarded> {
    const { source, calls, recording } = this.#replay;
    exchange.signal?.throwIfAborted();
    const asked = async (): Promise<CallerRequest> => new CallerRequest(exchange, source.scratch.engine.redactor);
    const outcome = await this.#answer(asked, { ...options, thread: options.thread ?? options.client?.thread });
    if (outcome) {
      calls.add(outcome);
      return deliver(outcome, exchange);
    }
    // A gateway is not told what its client sends. And a request that names the source must not be recorded there.
    const isSupplied = recording.main.exchanges.some(({ request }) => request?.caller?.supplied);
    return super.forward(exchange, {
      ...options,
      session: undefined,
      history: options.history ?? (isSupplied ? "new" : undefined),
    });
  }

  override async callModel<D extends Dialect, Sent>(
    dialect: D,
    send: Send<D, Sent>,
    options: CallModelOptions<D, Sent> = {},
  ): Promise<ModelAnswer<Whole<Sent>>> {
    checkOptions("session.callModel", options, callModelOptions);
    options.signal?.throwIfAborted();
    const outcome = await this.#answer(() => this.#loop.asked(dialect, options), {});
    if (!outcome) return super.callModel(dialect, send, options);
    const answer = outcome.answer && (await this.#loop.take(outcome, outcome.answer));
    const onEvent = options.onEvent as ((event: unknown) => void) | undefined;
    const { last } = await deliver(outcome, {
      dialect,
      body: options.params,
      onEvent: onEvent && ((event) => onEvent(event)),
    });
    return { ...answer, response: last.response } as ModelAnswer<Whole<Sent>>;
  }

  override async runTool<Input = unknown>(
    ref: CallRef,
    tool: Tool<Input>,
    options: ToolOptions = {},
  ): Promise<ToolResult> {
    checkOptions("session.runTool", options, toolOptions);
    const call = this.#replay.calls.get(ref);
    if (!call && this.#isLive) return super.runTool(ref, tool, options);
    if (!call) throw notGiven("this call");
    const result = await this.#replay.result(call, options);
    if (!this.#isLive) await this.#loop.takeResult(call);
    return result;
  }

  override async claimCall(query: CallQuery): Promise<CallRef> {
    if (this.#isLive) return super.claimCall(query);
    checkOptions("session.claimCall", query, callQuery);
    return (await this.locateCall(query)).call;
  }

  /** @internal */
  override async locateCall(query: CallQuery, claims = true): Promise<{ session: Session; call: CallRef }> {
    const found = await this.#replay.step(async () =>
      this.#isLive ? undefined : this.#replay.calls.find(query, claims),
    );
    if (found) return { session: this, call: found.ref };
    if (this.#isLive) return super.locateCall(query, claims);
    throw notGiven(`such a call of ${quote(query.name)}`);
  }

  /** @internal A framework asks for its own approvals again, as it did then. */
  override async noteReview(ref: CallRef, review: Review): Promise<boolean> {
    const call = this.#replay.calls.get(ref);
    return call ? !call.hasResult : super.noteReview(ref, review);
  }

  /** @internal */
  override async nativeResult(ref: CallRef, dialects: readonly Dialect[]): Promise<JsonObject | undefined> {
    const call = this.#replay.calls.get(ref);
    return call
      ? nativeResult(call.exchange.thread.reader, await resultEventOf(call), dialects)
      : super.nativeResult(ref, dialects);
  }

  override async resolveApproval(ref: CallRef, approval: Approval): Promise<Receipt> {
    // The recorded result says what was decided.
    return this.#replay.calls.get(ref) ? this.#noted("approval") : super.resolveApproval(ref, approval);
  }

  override async settle(ref: CallRef, settlement: Settlement): Promise<Receipt> {
    return this.#replay.calls.get(ref) ? this.#noted("settlement") : super.settle(ref, settlement);
  }

  override async append(events: readonly NewEvent[], options?: AppendOptions): Promise<Appended> {
    if (this.#isLive) return super.append(this.#loop.withSourceCalls(events), options);
    const appended = await super.append(events, options);
    const { idempotencyKey } = options ?? {};
    this.#loop.note((fork) => fork.append(this.#loop.withSourceCalls(events), { idempotencyKey }));
    return appended;
  }

  override async configure(settings: Settings): Promise<void> {
    await super.configure(settings);
    this.#loop.noteSettings(settings);
  }

  override async sync(dialect: Dialect, body: unknown, options?: SyncOptions): Promise<Synced> {
    const synced = await super.sync(dialect, body, options);
    if (!this.#isLive) this.#loop.note((fork) => fork.sync(dialect, body, options));
    return synced;
  }

  override pin(target: EventRef, options?: { reason?: string }): Promise<Receipt> {
    return this.#edit("pin", target, options);
  }

  override exclude(target: EventRef, options?: { reason?: string }): Promise<Receipt> {
    return this.#edit("exclude", target, options);
  }

  override rewind(target: EventRef, options?: { reason?: string }): Promise<Receipt> {
    return this.#edit("rewind", target, options);
  }

  #answer(asked: () => Promise<Asked>, names: CallNames): Promise<Outcome | undefined> {
    const { handle } = this.#replay.source;
    if (handle && !this.#replay.isFinished) handle.replay = this;
    return this.#replay.answer(asked, names, (fork) => this.#goLive(fork));
  }

  async #edit(edit: "pin" | "exclude" | "rewind", target: EventRef, options?: { reason?: string }): Promise<Receipt> {
    const receipt = await super[edit](target, options);
    if (!this.#isLive) this.#loop.note(async (fork, locate) => fork[edit](await locate(target), options));
    return receipt;
  }

  #noted(what: string): Promise<Receipt> {
    return this.parts.writer.recordOne({ type: "custom", payload: { name: `runledger.replayed-${what}` } });
  }

  async #goLive(fork: Session): Promise<void> {
    for (const name of this.#replay.guardedTools) fork.noteGuarded(name);
    await this.#loop.continueIn(fork);
    this.continueAs(fork);
    this.#isLive = true;
  }
}

function notGiven(what: string): RunledgerError {
  return new RunledgerError("call_not_open", `No answer of this replay has made ${what}, so it is not run.`);
}
