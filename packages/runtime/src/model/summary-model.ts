import type { Answer, NativeSummary, Situation, SummaryRequest } from "@runledger/context";
import {
  type Dialect,
  type JsonObject,
  type NewEvent,
  type NewPayload,
  type SummaryRecipe,
  spokenText,
} from "@runledger/events";
import { blameOf, classifyError, headersFor, nativeCompaction, summaryParams } from "@runledger/formats";
import { modelRecord } from "@runledger/projections";
import { pause, untilAborted } from "../abort.ts";
import { renderSummary, requestEvent } from "../context/request.ts";
import { resolveTarget, type Target } from "../context/target.ts";
import type { Journal } from "../journal/journal.ts";
import { diagnose, ESTIMATE_MARGIN } from "./diagnose.ts";
import { exchange } from "./exchange.ts";
import { failureEvent, isAboutSize } from "./failures.ts";
import { cappedParams, withLearned } from "./limits.ts";
import { receive } from "./receive.ts";
import { type Retry, waitAfter } from "./retry.ts";
import type { Model, SendInfo, SentBody } from "./send.ts";

type Failed = Extract<Answer, { failed: true }>;

interface Question<T> {
  recipe: SummaryRecipe;
  situation: Situation;
  params: JsonObject;
  tokens: number;
  send(body: SentBody<Dialect>, info: SendInfo): Promise<{ payload: NewPayload<"model.responded">; value: T }>;
}

/** A summary can be done without, so it is not waited for as long as the agent's own answer. */
const MAX_ATTEMPTS = 3;

/** Asks a model for summaries. Its requests are recorded, and keep to what refusals have shown of its limits. */
export class SummaryModel {
  readonly target: Target;
  readonly #journal: Journal;
  readonly #model: Model;
  readonly #retry: Retry;
  readonly #signal: AbortSignal | undefined;

  constructor(journal: Journal, model: Model, retry: Retry, signal: AbortSignal | undefined) {
    const target = resolveTarget({}, model);
    const { credentials } = journal.live;
    credentials.addKeyOf(model.send);
    // Under the agent's placeholders, either model's key could be sent to the other's provider.
    this.target = { ...target, params: credentials.hide(target.params, "summariser") };
    this.#journal = journal;
    this.#model = model;
    this.#retry = retry;
    this.#signal = signal;
  }

  summarise(request: SummaryRequest, recipe: SummaryRecipe, situation: Situation): Promise<Answer> {
    const { dialect, params } = this.target;
    const tokens = situation.scales.count(request.instructions + request.text);
    // The room for reasoning that a summary gets must not push the request past a small window.
    const within = {
      ...this.target,
      maxTotalTokens: Math.max(situation.budget.summaryWindow, Math.ceil(tokens * ESTIMATE_MARGIN) + request.maxTokens),
    };
    const send: Question<Answer>["send"] = async (body, info) => {
      const outcome = await exchange(dialect, () => this.#model.send(body, info), this.#signal);
      if ("error" in outcome) throw outcome.error;
      const { content, usage, stopReason } = outcome.parsed;
      const text = spokenText(content);
      return {
        payload: { content: text, usage, stopReason },
        value:
          stopReason === "overflow"
            ? { failed: true, tooLarge: true }
            : { text, stopReason, inputTokens: usage?.inputTokens },
      };
    };
    return this.#ask({
      recipe,
      situation,
      tokens,
      send,
      params: cappedParams(within, summaryParams(dialect, params, request.maxTokens), tokens),
    });
  }

  async compact(recipe: SummaryRecipe, situation: Situation): Promise<NativeSummary | "empty" | "failed"> {
    const { dialect, params, origin = {} } = this.target;
    const send: Question<NativeSummary | "empty">["send"] = async (body, info) => {
      const parsed = nativeCompaction(dialect)?.parse(
        await receive(await untilAborted(this.#model.compact?.(body, info), this.#signal)),
      );
      const value = parsed ? { summary: parsed.summary, state: { origin, items: parsed.items } } : "empty";
      return { payload: { content: parsed?.summary ?? "", usage: parsed?.usage }, value };
    };
    const result = await this.#ask({ recipe, situation, params, tokens: situation.measure.tokens, send });
    return typeof result === "object" && "failed" in result ? "failed" : result;
  }

  /** Gives the event's seq. It is not recorded after an erasure, since it could bring back what that took. */
  async #record({ at }: Situation, event: NewEvent): Promise<number | undefined> {
    return (await this.#journal.decide(({ activity }) => ((activity.erasureSeq ?? 0) > at.seq ? [] : [event])))?.seq;
  }

  async #ask<T>({ recipe, situation, params, tokens, send }: Question<T>): Promise<T | Failed> {
    const journal = this.#journal;
    const { dialect, origin } = this.target;
    for (let sends = 1; ; sends++) {
      const { requests } = await journal.transcript();
      const learned = withLearned(this.target, modelRecord(requests, origin), journal.engine.events.now());
      const known = learned.windowSource === "learned" || learned.windowSource === "allowance";
      if (known && tokens > learned.window) return { failed: true, tooLarge: true };
      const target = { ...learned, params: cappedParams(learned, params, tokens) };
      const { body, headers } = await renderSummary(journal, situation.view, recipe, target);
      const event = requestEvent(target, body, {
        position: situation.at.seq,
        tokens,
        summary: recipe,
        withheld: situation.view.withheld,
      });
      if (event.payload.bytes > target.capabilities.maxRequestBytes) return { failed: true, tooLarge: true };
      const request = await this.#record(situation, event);
      if (request === undefined) return { failed: true };

      const info: SendInfo = {
        purpose: "summary",
        signal: this.#signal,
        headers: { ...headersFor(dialect, body), ...headers, "runledger-purpose": "summary" },
      };
      const outcome = await send(journal.live.credentials.reveal(body) as SentBody<Dialect>, info).catch(
        (error: unknown) => ({ error }),
      );
      if (!("error" in outcome)) {
        const payload = { ...outcome.payload, purpose: "summary" as const, request, origin };
        return (await this.#record(situation, { type: "model.responded", payload })) ? outcome.value : { failed: true };
      }

      const failure = classifyError(outcome.error);
      const diagnosis = this.#signal?.aborted
        ? ({ kind: "aborted" } as const)
        : diagnose(failure, { ...event.payload, sends }, target, this.#retry);
      await journal.record([
        failureEvent(journal, failure, diagnosis, { request, purpose: "summary", target, retry: this.#retry }),
      ]);
      this.#signal?.throwIfAborted();
      const more = sends < Math.min(MAX_ATTEMPTS, this.#retry.attempts);
      if (diagnosis.kind === "output-cap" && more) continue;
      const mayWait = more && this.#retry.maxDelayMs > 0;
      const patient = mayWait && (diagnosis.kind === "throttled" || diagnosis.kind === "unavailable");
      const waitMs = patient ? waitAfter(sends, failure, this.#retry) : undefined;
      if (waitMs === undefined)
        return { failed: true, tooLarge: isAboutSize(diagnosis) || blameOf(outcome.error, params) === "size" };
      await pause(waitMs, this.#signal);
    }
  }
}
