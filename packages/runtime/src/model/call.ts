import { ContextTooLargeError, type Fit, looksTruncated } from "@runledger/context";
import {
  type Dialect,
  failpoint,
  isUnstorable,
  type NewEvent,
  quote,
  RunledgerError,
  type StopReason,
  spokenText,
  type Usage,
} from "@runledger/events";
import { classifyError, type Failure, noteBodyText, type ParsedResponse } from "@runledger/formats";
import type { Receipt } from "@runledger/ledger";
import { modelRecord } from "@runledger/projections";
import { pause } from "../abort.ts";
import { type Prepared, prepareToSend, type RequestOptions } from "../context/context.ts";
import type { Planner } from "../context/planner.ts";
import { dropProviderState } from "../context/provider-state.ts";
import { resolveTarget } from "../context/target.ts";
import type { Journal } from "../journal/journal.ts";
import { type ToolCall, toolCallsOf } from "../tools/calls.ts";
import { type Diagnosis, diagnose } from "./diagnose.ts";
import { type Answered, exchange, type Failed, type OnEvent } from "./exchange.ts";
import { failureEvent, isAboutSize } from "./failures.ts";
import { checkBreaker, type Retry, retryOf, waitAfter } from "./retry.ts";
import type { Model, SentBody } from "./send.ts";

/** A model's answer, once it is in the ledger. */
export interface ModelAnswer<Response = unknown> extends Pick<Fit, "actions"> {
  /** The provider's response. For a stream, it is put together from the events. */
  response: Response;
  text: string;
  /** The calls to run, each with `runTool`. */
  calls: ToolCall[];
  stopReason: StopReason;
  usage?: Usage;
  /** The id and seq of its `model.responded` event, and the seq of its `model.requested`. */
  id: string;
  seq: number;
  request: number;
}

export interface CallOptions extends RequestOptions {
  send: Model["send"];
  onEvent?: OnEvent;
  /** Told the seq of each request once it is recorded. */
  onRequest?(seq: number): void;
}

const WINDOW_EXCEEDED: Failure = {
  kind: "overflow",
  message: "The model stopped because its context window was full.",
};

/** One call of a model: as many requests as recovery takes, and at most one answer. */
export class ModelCall {
  readonly #journal: Journal;
  readonly #planner: Planner;
  readonly #dialect: Dialect;
  readonly #options: CallOptions;
  readonly #retry: Retry;
  readonly #actions: Fit["actions"] = [];
  #refusal: unknown;
  #held: unknown[] = [];

  constructor(journal: Journal, planner: Planner, dialect: Dialect, options: CallOptions) {
    if (typeof options.send !== "function")
      throw new RunledgerError("invalid_input", "callModel needs a `send` function.");
    journal.live.credentials.addKeyOf(options.send);
    this.#journal = journal;
    this.#planner = planner;
    this.#dialect = dialect;
    this.#options = options;
    this.#retry = retryOf(options.retry);
  }

  async run(): Promise<ModelAnswer> {
    const answer = await this.#alone();
    // These are the cue to run tools or to call again, so the call must be over by then.
    for (const event of this.#held) await this.#options.onEvent?.(event);
    return answer;
  }

  async #alone(): Promise<ModelAnswer> {
    const { engine, log, live } = this.#journal;
    this.#journal.refuseIfCalling();
    live.calling = true;
    try {
      return await engine.leases.during(log, () => this.#attempts());
    } catch (error) {
      if (error instanceof ContextTooLargeError) error.cause ??= this.#refusal;
      throw error;
    } finally {
      live.calling = false;
    }
  }

  async #attempts(): Promise<ModelAnswer> {
    const { engine, log } = this.#journal;
    const { signal, onEvent, send } = this.#options;
    for (let attempt = 1; ; attempt++) {
      signal?.throwIfAborted();
      const { requests, view } = await this.#journal.transcript();
      const target = resolveTarget(view.config, { ...this.#options, dialect: this.#dialect });
      checkBreaker(log.name, modelRecord(requests, target.origin), this.#retry, engine.events.now());
      const prepared = await prepareToSend(this.#journal, this.#planner, this.#dialect, this.#options);
      const { body, headers, actions } = prepared.context;
      this.#actions.push(...actions);
      failpoint("request.after");
      this.#options.onRequest?.(prepared.request);
      if (prepared.text !== undefined) noteBodyText(body, prepared.text);

      const outcome = await exchange(
        this.#dialect,
        () => send(body as SentBody<Dialect>, { purpose: "agent", headers, signal }),
        signal,
        onEvent,
      );
      const last = attempt >= this.#retry.attempts;
      if ("error" in outcome) await this.#recover(prepared, outcome, attempt, last);
      else if (outcome.parsed.stopReason !== "overflow" || outcome.delivered || last)
        return this.#accept(prepared, outcome);
      else await this.#record(prepared, [this.#failed(prepared, WINDOW_EXCEEDED).event]);
    }
  }

  async #accept(prepared: Prepared, { response, parsed, held }: Answered): Promise<ModelAnswer> {
    const { content, stopReason, usage } = parsed;
    // An answer that ran out of window is kept if the caller has seen it, but the next request must be smaller.
    const lesson = stopReason === "overflow" ? [this.#failed(prepared, WINDOW_EXCEEDED).event] : [];
    failpoint("response.before");
    const { id, seq } = await this.#record(prepared, [...lesson, this.#responded(prepared, parsed)]).catch(
      async (error: unknown) => {
        // A request with no outcome would look like a crash.
        if (isUnstorable(error)) await this.#recover(prepared, { error }, 1, true);
        throw error;
      },
    );
    failpoint("response.after");
    this.#held = held;
    const { plan, request } = prepared;
    if (usage && looksTruncated(usage.inputTokens, prepared.sent.tokens) && usage.inputTokens > 0) {
      const message =
        "The provider counted far fewer tokens than were sent, so it may have cut the prompt. Set a smaller window.";
      this.#journal.noticeOnce("warning", "suspected-truncation", message);
    }
    const text = spokenText(content);
    const calls = toolCallsOf(id, content, plan.view.config, plan.target.capabilities);
    return { response, text, calls, stopReason, usage, id, seq, request, actions: this.#actions };
  }

  /** Records a failure, and returns once another request is worth making. Otherwise it throws the error as it came. */
  async #recover(prepared: Prepared, { error, partial }: Failed, attempt: number, last: boolean): Promise<void> {
    const { signal } = this.#options;
    const failure = classifyError(error);
    const { diagnosis, event } = this.#failed(prepared, failure, signal?.aborted ? { kind: "aborted" } : undefined);
    // What the caller has shown is part of the conversation, though none of its calls will run.
    const shown = partial
      ? [this.#responded(prepared, { ...partial, stopReason: signal?.aborted ? "aborted" : "error" })]
      : [];
    await this.#record(prepared, [event, ...shown]).catch((refusal: unknown) => {
      if (!isUnstorable(refusal)) throw refusal;
      return this.#record(prepared, [event]);
    });

    const mended = diagnosis.kind === "bad-state" && (await dropProviderState(this.#journal, failure.state));
    if (partial || last) throw error;
    this.#refusal = error;
    if (mended || isAboutSize(diagnosis)) return;
    const patient = diagnosis.kind === "throttled" || diagnosis.kind === "unavailable";
    const waitMs = patient ? waitAfter(attempt, failure, this.#retry) : undefined;
    if (waitMs === undefined) throw error;
    await pause(waitMs, signal);
  }

  #failed(
    { plan, request, sent }: Prepared,
    failure: Failure,
    known?: Diagnosis,
  ): { diagnosis: Diagnosis; event: NewEvent } {
    const diagnosis = known ?? diagnose(failure, sent, plan.target, this.#retry);
    return {
      diagnosis,
      event: failureEvent(this.#journal, failure, diagnosis, {
        request,
        purpose: "agent",
        target: plan.target,
        retry: this.#retry,
      }),
    };
  }

  #responded({ plan, request }: Prepared, { model, ...answer }: ParsedResponse): NewEvent {
    // The model is named as it was asked for, because that is the name that later requests will be compared by.
    const origin = { api: this.#dialect, model: plan.target.origin?.model ?? model };
    return { type: "model.responded", payload: { ...answer, origin, request } };
  }

  /** Records the outcome of a request, unless another writer has moved the session on since. */
  async #record({ request }: Prepared, events: NewEvent[]): Promise<Receipt> {
    const appended = await this.#journal.decide(({ requests }) => (requests.awaited === request ? events : []));
    const receipt = appended?.events.at(-1);
    if (receipt) return receipt;
    throw new RunledgerError(
      "fenced",
      `Session ${quote(this.#journal.log.name)} was taken over or rewound while the request at seq ${request} was under way. Its outcome was not recorded.`,
    );
  }
}
