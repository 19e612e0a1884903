import { type Answer, type NativeSummary, type PlanInput, type SummaryRequest, viewThrough } from "@runledger/context";
import { type SessionWriter, untilAborted } from "@runledger/engine";
import {
  callsOf,
  type Dialect,
  type JsonObject,
  type NewEvent,
  type NewPayload,
  type SummaryRecipe,
  spokenText,
} from "@runledger/events";
import {
  blameOf,
  classifyError,
  extensionParams,
  headersFor,
  nativeCompaction,
  noteBodyText,
  summaryParams,
} from "@runledger/formats";
import { modelRecord } from "@runledger/projections";
import { type LiveSpan, traceRequest } from "@runledger/telemetry";
import type { Extension } from "../fit/extension.ts";
import { renderSummary, requestEvent } from "../fit/render.ts";
import { resolveTarget, type Target } from "../fit/target.ts";
import { diagnose, ESTIMATE_MARGIN } from "../recover/diagnose.ts";
import { failureEvent, isAboutSize } from "../recover/failures.ts";
import { cappedParams, withLearned } from "../recover/learned-limits.ts";
import { type Attempted, type Retry, withRetries } from "../recover/retry.ts";
import { type Failed as Broken, exchange } from "./exchange.ts";
import { receive } from "./receive.ts";
import type { Model, SendInfo, SentBody } from "./send.ts";

type Failed = Extract<Answer, { failed: true }>;

interface Question<T> {
  recipe: SummaryRecipe;
  planInput: PlanInput;
  params: JsonObject;
  tokens: number;
  /** Makes the body, where that is the agent's request extended. */
  extension?: Extension;
  send(body: SentBody<Dialect>, info: SendInfo): Promise<{ payload: NewPayload<"model.responded">; value: T } | Broken>;
}

/** A checkpoint can be written without a summary, so a summary gets fewer attempts than the agent's own request. */
const MAX_ATTEMPTS = 3;
/** The message that an extension adds. */
const ASKING_TOKENS = 300;

/** Asks a model for summaries. Its requests are recorded, and keep to what refusals have shown of its limits. */
export class SummaryModel {
  readonly target: Target;
  readonly #writer: SessionWriter;
  readonly #model: Model;
  readonly #retry: Retry;
  readonly #signal: AbortSignal | undefined;
  /** The agent's target, if this is its own model. */
  readonly #own: Target | undefined;

  constructor(writer: SessionWriter, model: Model, retry: Retry, signal: AbortSignal | undefined, own?: Target) {
    const target = resolveTarget({}, model);
    const { credentials } = writer;
    credentials.addKeyOf(model.send);
    // The summariser's credentials get placeholders of their own, or either model's key could go to the other's
    // provider.
    this.target = { ...target, params: credentials.hide(target.params, "summariser") };
    this.#writer = writer;
    this.#model = model;
    this.#retry = { ...retry, attempts: Math.min(MAX_ATTEMPTS, retry.attempts) };
    this.#signal = signal;
    this.#own = own;
  }

  summarise(request: SummaryRequest, recipe: SummaryRecipe, planInput: PlanInput): Promise<Answer> {
    const { dialect, params } = this.target;
    const tokens = planInput.estimator.count(request.instructions + request.text);
    // The room for reasoning that a summary gets must not push the request past a small window.
    const within = {
      ...this.target,
      maxTotalTokens: Math.max(planInput.budget.summaryWindow, Math.ceil(tokens * ESTIMATE_MARGIN) + request.maxTokens),
    };
    const plain = summaryParams(dialect, params, request.maxTokens);
    // Some providers answer only in streams.
    const { stream, stream_options } = this.#own && params.stream === true ? params : ({} as JsonObject);
    const asked = cappedParams(within, { ...plain, ...(stream && { stream, stream_options }) }, tokens);
    return this.#ask({ recipe, planInput, tokens, send: this.#sendForText, params: asked });
  }

  extend(extension: Extension, recipe: SummaryRecipe, planInput: PlanInput): Promise<Answer> {
    const { view, budget, estimator, measure } = planInput;
    const { dialect, params } = this.#own ?? this.target;
    const tokens = Math.ceil(estimator.view(viewThrough(view, recipe.throughSeq)).tokens * measure.scale);
    // Some providers refuse a request whose input and output cap together exceed the window.
    const room = budget.window - Math.ceil((tokens + ASKING_TOKENS) * ESTIMATE_MARGIN);
    return this.#ask({
      recipe,
      planInput,
      extension,
      tokens,
      send: this.#sendForText,
      params: extensionParams(dialect, params, recipe.extension?.maxTokens ?? 0, room),
    });
  }

  readonly #sendForText: Question<Answer>["send"] = async (body, info) => {
    const outcome = await exchange(this.target.dialect, () => this.#model.send(body, info), this.#signal);
    if ("error" in outcome) return outcome;
    const { content, usage, stopReason } = outcome.parsed;
    const text = spokenText(content);
    // Some servers report an ordinary end for an answer that calls a tool.
    const stop = callsOf(content).length > 0 ? "calls" : stopReason;
    return {
      payload: { content: text, usage, stopReason: stop },
      value:
        stop === "overflow"
          ? { failed: true, tooLarge: true }
          : { text, stopReason: stop, inputTokens: usage?.inputTokens },
    };
  };

  async compact(recipe: SummaryRecipe, planInput: PlanInput): Promise<NativeSummary | "empty" | "failed"> {
    const { dialect, params, origin = {} } = this.target;
    const send: Question<NativeSummary | "empty">["send"] = async (body, info) => {
      const parsed = nativeCompaction(dialect)?.parse(
        await receive(await untilAborted(this.#model.compact?.(body, info), this.#signal)),
      );
      const value = parsed ? { summary: parsed.summary, state: { origin, items: parsed.items } } : "empty";
      return { payload: { content: parsed?.summary ?? "", usage: parsed?.usage }, value };
    };
    const result = await this.#ask({ recipe, planInput, params, tokens: planInput.measure.tokens, send });
    return typeof result === "object" && "failed" in result ? "failed" : result;
  }

  /** Gives the event's seq. After an erasure nothing is recorded, since a summary could repeat the erased text. */
  async #record({ at }: PlanInput, event: NewEvent): Promise<number | undefined> {
    return (await this.#writer.decide(({ activity }) => ((activity.erasureSeq ?? 0) > at.seq ? [] : [event])))?.seq;
  }

  #ask<T>(question: Question<T>): Promise<T | Failed> {
    // Where no wait is allowed, a throttled summary is given up, and not asked for again at once.
    const retry = this.#retry.maxDelayMs > 0 ? this.#retry : { ...this.#retry, attempts: 1 };
    return withRetries(retry, this.#signal, (sends) =>
      traceRequest(this.#writer, (span) => this.#attempt(question, sends, span)),
    );
  }

  async #attempt<T>(
    { recipe, planInput, params, tokens, extension, send }: Question<T>,
    sends: number,
    span: LiveSpan,
  ): Promise<Attempted<T | Failed>> {
    const writer = this.#writer;
    const { dialect, origin } = this.target;
    const { requests } = await writer.transcript();
    const learned = withLearned(
      (extension && this.#own) ?? this.target,
      modelRecord(requests, origin),
      writer.events.now(),
    );
    const known = learned.windowSource === "learned" || learned.windowSource === "allowance";
    if (known && tokens > learned.window) return { result: { failed: true, tooLarge: true } };
    const target = { ...learned, params: cappedParams(learned, params, tokens) };
    const made: Awaited<ReturnType<Extension>> & { headers?: SendInfo["headers"] } = extension
      ? await extension(recipe, target)
      : await renderSummary(writer, planInput.view, recipe, target);
    const { body, text, caller, headers } = made;
    if (text !== undefined) noteBodyText(body, text);
    const event = requestEvent(target, text ?? body, {
      position: planInput.at.seq,
      tokens,
      summary: recipe,
      caller,
      withheld: planInput.view.withheld,
    });
    if (event.payload.bytes > target.capabilities.maxRequestBytes) return { result: { failed: true, tooLarge: true } };
    const request = await this.#record(planInput, span.begin(event, body));
    if (request === undefined) return { result: { failed: true } };
    span.recorded(request);

    const info: SendInfo = {
      purpose: "summary",
      signal: this.#signal,
      ...(extension && { extendsPrompt: true }),
      // A caller sets the headers that its own body needs.
      headers: { ...(!caller && headersFor(dialect, body)), ...headers, "runledger-purpose": "summary" },
    };
    const outcome = await span
      .within(() => send(writer.credentials.reveal(body) as SentBody<Dialect>, info))
      .catch((error: unknown): Broken => ({ error }));
    span.stop("error" in outcome ? outcome.usage : outcome.payload.usage);
    if (!("error" in outcome)) {
      const payload = { ...outcome.payload, purpose: "summary" as const, request, origin };
      const recorded = await this.#record(planInput, { type: "model.responded", payload });
      return { result: recorded ? outcome.value : { failed: true } };
    }

    const failure = classifyError(outcome.error);
    const diagnosis = this.#signal?.aborted
      ? ({ kind: "aborted" } as const)
      : diagnose(failure, { ...event.payload, sends }, target, this.#retry);
    await writer.record([
      failureEvent(writer, failure, diagnosis, {
        request,
        purpose: "summary",
        target,
        retry: this.#retry,
        usage: outcome.usage,
      }),
    ]);
    this.#signal?.throwIfAborted();
    if (diagnosis.kind === "output-cap" && sends < this.#retry.attempts) return "again";
    const tooLarge = isAboutSize(diagnosis) || blameOf(outcome.error, params) === "size";
    return { failure, kind: diagnosis.kind, giveUp: () => ({ failed: true, tooLarge }) };
  }
}
