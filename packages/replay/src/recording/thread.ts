import { type SessionReader, startOf } from "@runledger/engine";
import { callsOf, type EventOf, observes, type Payload, type RuntimeEvent } from "@runledger/events";
import { eventsIn } from "@runledger/ledger";
import { gistOf } from "../match/compare.ts";
import type { Exchange, RecordedCall, RecordedThread } from "./exchange.ts";
import { INPUT_TYPES, isInput } from "./inputs.ts";

const TYPES = [
  ...INPUT_TYPES,
  "session.started",
  "session.configured",
  "history.sent",
  "model.requested",
  "model.failed",
  "tool.started",
  "approval.requested",
  "approval.resolved",
] as const;

/** The call that is being read, and what its next request would be. */
interface Open {
  exchange: Exchange;
  readTool?: string;
  /** Its last answer only called Read. */
  isReading?: boolean;
  hasRead?: boolean;
  /** If no experiment succeeds, the caller gets the failure that came before them. */
  hasExperimented?: boolean;
  /** We did not retry it, so the client may have. */
  isOnce: boolean;
}

/** Finds the calls that a caller made in one conversation. `isLeftOut` tells those that are not to be replayed. */
export async function readThread(
  name: string,
  reader: SessionReader,
  isLeftOut: (request: RuntimeEvent) => boolean,
): Promise<RecordedThread> {
  const fold = new ThreadFold(name, reader, isLeftOut);
  for await (const event of eventsIn(reader.log, { types: TYPES })) fold.apply(event);
  fold.passLeftOut();
  return fold.thread;
}

/** The last event that a thread has from the conversation that it left, or 0. */
export async function inheritedSeq({ log }: SessionReader): Promise<number> {
  return (await startOf(log))?.thread === undefined ? 0 : (log.info.parent?.seq ?? 0);
}

class ThreadFold {
  readonly thread: RecordedThread;
  readonly #isLeftOut: (request: RuntimeEvent) => boolean;
  /** Each exchange by the event id of its answer, which is how calls name it. */
  readonly #answers = new Map<string, Exchange>();
  #settings: Payload<"session.configured"> = {};
  #sent: Payload<"history.sent">[] = [];
  #inputs: number[] = [];
  #open: Open | undefined;
  #count = 0;

  constructor(name: string, reader: SessionReader, isLeftOut: (request: RuntimeEvent) => boolean) {
    this.thread = { name, reader, exchanges: [], startSeq: 0, settings: {}, afterRead: new Map() };
    this.#isLeftOut = isLeftOut;
  }

  apply(event: RuntimeEvent): void {
    if ("purpose" in event.payload && event.payload.purpose === "summary") return;
    if (event.erased) this.thread.erasedSeq ??= event.seq;
    if (isInput(event)) this.#inputs.push(event.seq);
    if (event.type === "session.configured") this.#settings = { ...this.#settings, ...event.payload };
    if (!this.#open) this.#beforeRequests(event);

    if (event.type === "history.sent") this.#sent.push(event.payload);
    else if (event.type === "model.requested") this.#requested(event);
    else if (event.type === "model.responded" && event.payload.request !== undefined) this.#responded(event);
    else if (event.type === "model.failed") this.#failed(event);
    else if ("call" in event.payload && event.payload.call) {
      const exchange = this.#answers.get(event.payload.call.eventId);
      const call = exchange?.calls[event.payload.call.index];
      if (exchange && call) this.#onCall(exchange, call, event);
    }
  }

  /** The run starts from the first settings, and from any transcript that was imported before its own first message. */
  #beforeRequests({ seq, type, imported }: RuntimeEvent): void {
    if (imported && this.#inputs.length === 1) this.#inputs = [];
    if (this.#inputs.length + this.#sent.length === 0 && type !== "model.requested") this.#startAt(seq);
  }

  /** Until a request is to be replayed, the run starts after the latest one. */
  passLeftOut(): void {
    if (this.thread.exchanges.length === 0 && this.#open) this.#startAt(this.#open.exchange.endSeq);
  }

  #startAt(startSeq: number): void {
    Object.assign(this.thread, { startSeq, settings: this.#settings });
  }

  #requested(event: EventOf<"model.requested">): void {
    const { attempt, caller, unfitted, dialect, experiment } = event.payload;
    const last = this.#open;
    // Release 0.1.0 did not number attempts.
    const isRetry = attempt === undefined ? !unfitted && this.#hasOnlyFailed() : attempt > 1;
    const goesOn = last && (isRetry || (last.isReading && this.#sent.length === 0));
    const open = goesOn ? last : this.#begin(event, unfitted ? "unfitted" : caller ? "fitted" : "callModel", dialect);
    if (!goesOn) open.exchange.request = event.payload;
    open.hasExperimented ||= experiment !== undefined;
    Object.assign(open, { readTool: caller?.readTool, isReading: false });
  }

  #hasOnlyFailed(): boolean {
    const { failureSeq, answerSeq, inputs } = this.#open?.exchange ?? {};
    return (
      failureSeq !== undefined &&
      answerSeq === undefined &&
      this.#sent.length === 0 &&
      inputs?.length === this.#inputs.length
    );
  }

  #begin(event: RuntimeEvent, kind: Exchange["kind"], dialect: Exchange["dialect"]): Open {
    const { thread } = this;
    const { seq, time } = event;
    const { system, tools, policy } = this.#settings;
    const last = this.#open;
    if (last?.isOnce && last.exchange.answerSeq === undefined) last.exchange.isOptional = true;
    for (const call of last?.exchange.calls ?? []) call.endedAt ??= time;
    const isLeftOut = this.#isLeftOut(event);
    const exchange: Exchange = {
      ...{ thread, number: ++this.#count, seq, time, kind, dialect },
      sent: isLeftOut ? [] : this.#sent.splice(0),
      prompt: { system, tools } as Exchange["prompt"],
      inputs: kind === "callModel" ? [...this.#inputs] : [],
      calls: [],
      endSeq: seq,
      isOptional: true,
    };
    this.passLeftOut();
    if (!isLeftOut) thread.exchanges.push(exchange);
    this.#open = { exchange, isOnce: kind === "unfitted" || observes(policy) };
    return this.#open;
  }

  #responded({ id, seq, payload }: EventOf<"model.responded">): void {
    const open = this.#open;
    if (!open) return;
    const { exchange } = open;
    const calls = callsOf(payload.content);
    const isCut =
      exchange.failureSeq === seq - 1 && (payload.stopReason === "error" || payload.stopReason === "aborted");
    open.isReading = !isCut && calls.length > 0 && calls.every(({ name }) => name === open.readTool);
    if (!isCut) exchange.failureSeq = undefined;
    open.hasExperimented = false;
    open.hasRead ||= open.isReading;
    if (open.isReading) return;
    const shown =
      typeof payload.content === "string"
        ? payload.content
        : payload.content.filter((part) => part.type !== "call" || part.name !== open.readTool);
    if (open.hasRead) this.thread.afterRead.set(seq, gistOf(shown));
    Object.assign(exchange, {
      answerSeq: seq,
      endSeq: seq,
      isOptional: false,
      calls: calls.map(() => ({ resultSeqs: [] })),
    });
    this.#answers.set(id, exchange);
    this.#inputs = [];
  }

  #failed(event: EventOf<"model.failed">): void {
    const { request, origin, kind } = event.payload;
    // A context that cannot fit is refused before any request is recorded.
    if (request === undefined && !this.#hasOnlyFailed()) {
      if (!origin?.api) return;
      const hasPieces = this.#sent.some(({ pieces }) => pieces.length > 0);
      this.#begin(event, hasPieces ? "fitted" : "callModel", origin.api);
    }
    const open = this.#open;
    if (!open) return;
    const { exchange } = open;
    if (!open.hasExperimented || exchange.failureSeq === undefined || kind === "aborted")
      exchange.failureSeq = event.seq;
    Object.assign(exchange, { endSeq: event.seq, isOptional: kind === "aborted" });
  }

  #onCall(exchange: Exchange, call: RecordedCall, { type, payload, seq, time }: RuntimeEvent): void {
    const isLatest = exchange === this.#open?.exchange;
    if (type === "tool.started" && call.startedAt === undefined)
      Object.assign(call, { startedAt: time, input: payload.input });
    if (type === "approval.requested") call.approval = "requested";
    if (type === "approval.resolved") call.approval = payload.approved ? "approved" : "denied";
    if (type === "tool.finished" && (isLatest || call.resultSeqs.length === 0)) {
      call.resultSeqs.push(seq);
      call.endedAt = time;
    }
    // The result of a tool that the caller ran unguarded comes with its next request, and belongs to that.
    const isOurs =
      type !== "tool.finished" ||
      call.startedAt !== undefined ||
      payload.outcome === "not-run" ||
      payload.reused ||
      payload.settled;
    if (isLatest && isOurs) exchange.endSeq = seq;
  }
}
