import type { Context, Span } from "@opentelemetry/api";
import type { SessionWriter } from "@runledger/engine";
import { messageOf, RunledgerError, type Trace, type Usage } from "@runledger/events";
import { usageAttributes } from "../describe/request.ts";
import { attributesOf, type Mask, maskOf, type SpanDescription, sessionAttributes } from "../describe/span.ts";
import { SCOPE } from "../scope.ts";
import type { Api } from "./api.ts";
import { type LiveSpan, type StartEvent, withTrace } from "./span.ts";
import type { Subject } from "./subjects.ts";
import { parentContext } from "./traceparent.ts";

/** The variable by which other GenAI instrumentations are asked for content, and its values that mean spans. */
const CONTENT_VARIABLE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT";
const CONTENT_VALUES = /^(?:true|span_only|span_and_event)$/i;

/** A span of the application's SDK. It is described from the stored events, just as an exported one is. */
export class SdkSpan implements LiveSpan {
  readonly #api: Api;
  readonly #writer: SessionWriter;
  readonly #subject: Subject;
  readonly #seqs: number[] = [];
  #started: { span: Span; context: Context; trace: Trace } | undefined;
  #body: object | undefined;
  #stopped: { at: number; usage?: Usage } | undefined;

  constructor(api: Api, writer: SessionWriter, subject: Subject) {
    this.#api = api;
    this.#writer = writer;
    this.#subject = subject;
  }

  begin<Event extends StartEvent>(event: Event, body?: object): Event {
    this.#body = body;
    // An event that lost a race to the ledger is made again, and keeps its span.
    if (!this.#started) this.#guard(() => this.#start(this.#subject.describeStart(event)));
    return withTrace(event, this.#started?.trace);
  }

  recorded(seq: number): void {
    this.#seqs.push(seq);
    const mask = this.#contentMask();
    // It is taken before it is sent, since `send` may add to the body what is not stored.
    this.#guard(() => mask && this.#started?.span.isRecording() && this.#subject.noteBody?.(this.#body, mask));
  }

  within<T>(work: () => T): T {
    const context = this.#started?.context;
    if (!context) return work();
    let outcome: { value: T } | { error: unknown } | undefined;
    const attempt = (): NonNullable<typeof outcome> => {
      try {
        outcome ??= { value: work() };
      } catch (error) {
        outcome = { error };
      }
      return outcome;
    };
    // Whatever the context manager does, the work runs once, and only its own error is thrown.
    this.#guard(() => this.#api.context.with(context, attempt));
    const ended = attempt();
    if ("error" in ended) throw ended.error;
    return ended.value;
  }

  stop(usage?: Usage): void {
    this.#stopped ??= { at: performance.now(), usage };
  }

  /** Ends the span, if it has started. `error` is what its work threw. */
  async end(error?: unknown): Promise<void> {
    const span = this.#started?.span;
    if (!span) return;
    this.stop();
    await this.#describe(span, error).catch((failure: unknown) => this.#report(failure));
    this.#guard(() => span.end(this.#stopped?.at));
  }

  #start(description: SpanDescription): void {
    const { trace, SpanKind, isSpanContextValid } = this.#api;
    const parent = parentContext(this.#api);
    const kind = description.kind === "client" ? SpanKind.CLIENT : SpanKind.INTERNAL;
    const tracer = trace.getTracer(SCOPE.name, SCOPE.version);
    const span = tracer.startSpan(description.name, { kind, attributes: attributesOf(description) }, parent);
    const [own, above] = [span.spanContext(), trace.getSpanContext(parent)];
    // A tracer that does nothing gives no ids, or those of the parent.
    if (!isSpanContextValid(own) || own.spanId === above?.spanId) return;
    const parentSpanId = above && isSpanContextValid(above) && above.traceId === own.traceId ? above.spanId : undefined;
    const ids = {
      traceId: own.traceId.toLowerCase(),
      spanId: own.spanId.toLowerCase(),
      parentSpanId: parentSpanId?.toLowerCase(),
    };
    this.#started = { span, context: trace.setSpan(parent, span), trace: ids };
  }

  async #describe(span: Span, thrown: unknown): Promise<void> {
    if (!span.isRecording()) return;
    const { events, log, telemetry } = this.#writer;
    const describe = await this.#subject.read(this.#seqs).catch((failure: unknown) => void this.#report(failure));
    // If the mask fails, the span goes without its content.
    const stored = describe && (this.#guard(() => describe(this.#contentMask())) ?? describe());
    const description =
      stored?.attributes["runledger.outcome_seq"] === undefined ? this.#unrecorded(stored, thrown) : stored;
    span.setAttributes(attributesOf(description));
    if (stored) span.updateName(stored.name);
    if (description.error) span.setStatus({ code: this.#api.SpanStatusCode.ERROR, message: description.error.message });
    const attributes = await sessionAttributes(events, log, maskOf(telemetry || {}));
    span.setAttributes(attributesOf({ attributes }));
  }

  /** The ledger has no outcome, as when its disk is full. The provider has billed for the answer all the same. */
  #unrecorded(stored: SpanDescription | undefined, thrown: unknown): Pick<SpanDescription, "attributes" | "error"> {
    return {
      attributes: { ...stored?.attributes, ...usageAttributes(this.#stopped?.usage) },
      error: { type: thrown instanceof RunledgerError ? thrown.code : "not_recorded" },
    };
  }

  #contentMask(): Mask | undefined {
    const options = this.#writer.telemetry || {};
    const { content = CONTENT_VALUES.test(process.env[CONTENT_VARIABLE] ?? "") } = options;
    return content ? maskOf(options) : undefined;
  }

  /** Tracing must never fail a call. */
  #guard<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      this.#report(error);
      return undefined;
    }
  }

  #report(error: unknown): void {
    this.#writer.noticeOnce("warning", "tracing-failed", `A span is missing or incomplete: ${messageOf(error)}`);
  }
}
