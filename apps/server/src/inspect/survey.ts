import { modelOf, resolveTarget, withLearned } from "@runledger/agent";
import { SizeEstimator } from "@runledger/context";
import {
  type EventOf,
  interpret,
  type Origin,
  type Position,
  type RunledgerError,
  type RuntimeEvent,
  START,
} from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import {
  billProjector,
  type Fold,
  isDecision,
  modelRecord,
  transcriptProjector,
  type View,
  viewAt,
  wholeUsage,
} from "@runledger/projections";
import { CallTracker } from "./calls.ts";
import { asForeign } from "./foreign.ts";
import { prunePreview } from "./preview.ts";
import { type Split, Totals, tokensOf } from "./totals.ts";
import type { Chart, ChartMark, ChartPoint } from "./types.ts";

export interface Point extends ChartPoint {
  /** The last event of its context. */
  position: number;
  answerSeq?: number;
  /** The event that says why it failed. */
  failureSeq?: number;
}

export const ESTIMATOR = new SizeEstimator();

const PAGE_POINTS = 20_000;
/** Roughly what a point, a mark or a call takes in memory. */
const ENTRY_BYTES = 256;
const ABOUT_SIZE = ["overflow", "over-allowance", "bytes"];

const timeOf = ({ sourceTime, time }: RuntimeEvent): number => sourceTime ?? time;

/** What one pass over a session finds: the size of each context, what changed it, its cache use, and the calls in doubt. */
export class Survey {
  readonly points: Point[] = [];
  /** The seqs of the points that are imported answers. */
  readonly imported = new Set<number>();
  readonly calls = new CallTracker();
  /** The last event that it has seen. */
  at: Position = START;
  erasureSeq = 0;
  /** Why it stopped before the head. */
  stopped: RunledgerError | undefined;
  readonly #marks: ChartMark[] = [];
  readonly #fold: Fold;
  readonly #state = transcriptProjector.initial();
  readonly #bill = billProjector.initial();
  readonly #totals = new Totals(ESTIMATOR);
  /** The last event that changed more than the end of the context. */
  #editSeq = 0;
  /** The dialect and model of the last request that is not erased. */
  #origin: Origin | undefined;

  constructor(log: SessionLog) {
    this.#fold = { source: log, put: () => undefined, putChunk: () => undefined };
  }

  get bytes(): number {
    return this.#totals.bytes + (this.points.length + this.#marks.length + this.calls.size) * ENTRY_BYTES;
  }

  async advance(to: number): Promise<void> {
    const { source } = this.#fold;
    for await (const raw of source.read({ from: this.at.seq + 1, to })) {
      const event = interpret(raw, source.name);
      if (event) await this.#apply(event);
      this.at = { seq: raw.seq, hash: raw.hash };
    }
  }

  /** The index of the first point at or after `seq`. */
  indexAt(seq: number): number {
    let [low, high] = [0, this.points.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.points[middle]?.seq ?? 0) < seq) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  pointAt(seq: number | undefined): Point | undefined {
    const point = seq === undefined ? undefined : this.points[this.indexAt(seq)];
    return point?.seq === seq ? point : undefined;
  }

  /** A point's view without a replay. If no edit came after the point, its view is a prefix of the current one. */
  viewOf(point: Point | undefined): View | undefined {
    if (!point || point.position !== point.seq - 1 || point.seq < this.#editSeq) return undefined;
    const { view } = this.#state;
    return { ...view, items: view.items.filter(({ seq }) => seq < point.seq) };
  }

  chart(after: number, head: number): Chart {
    const start = this.indexAt(after + 1);
    const page = this.points.slice(start, start + PAGE_POINTS);
    const last = page.at(-1);
    const more = start + PAGE_POINTS < this.points.length;
    // The provider's count comes with the answer, so a request that awaits one stays ahead of the cursor.
    const end = last && (more || last.answerSeq === undefined) ? last.seq - (more ? 0 : 1) : this.at.seq;
    const marked = more ? end : Infinity;
    return {
      points: page.map(({ position, answerSeq, failureSeq, ...point }) => point),
      marks: this.#marks.filter(({ seq }) => after < seq && seq <= marked),
      next: end,
      more,
      head,
      erasureSeq: this.erasureSeq,
      problem: this.stopped?.message,
    };
  }

  async #apply(event: RuntimeEvent): Promise<void> {
    await billProjector.apply(this.#bill, event, this.#fold);
    if (event.type === "model.requested" && event.payload.purpose === "agent") await this.#requested(event);
    if (event.type === "model.responded" && event.payload.purpose !== "summary") await this.#responded(event);
    if (event.type === "model.failed") this.#failed(event);
    if (event.type === "payload.erased") this.erasureSeq = event.seq;
    if (isDecision(event) || event.type === "session.configured") this.#editSeq = event.seq;
    this.calls.apply(event);
    const change = event.type === "context.pruned" || event.type === "context.compacted" ? event : undefined;
    const tokensBefore = change && (change.payload.tokensBefore ?? tokensOf(await this.#measure(event.seq - 1)));
    await transcriptProjector.apply(this.#state, event, this.#fold);
    if (isDecision(event)) this.#totals.forget();
    if (change) await this.#changed(change, tokensBefore);
  }

  async #measure(seq: number, imported = false): Promise<Split> {
    await transcriptProjector.settle?.(this.#state, seq, this.#fold.source, "read");
    return this.#totals.measure(imported ? asForeign(this.#state.view) : this.#state.view);
  }

  async #requested(event: EventOf<"model.requested">): Promise<void> {
    const { seq, erased, payload } = event;
    const { dialect: api, params, capabilities, tokens } = payload;
    const position = Math.min(payload.position, seq - 1);
    const split =
      position === seq - 1
        ? await this.#measure(position)
        : new Totals(ESTIMATOR).measure(await viewAt(this.#fold.source, position));
    // After an erasure the remaining context is smaller than the request was, so use the recorded size.
    if (erased) split.tail = Math.max(0, tokens - split.fixed - split.summary);
    else this.#origin = { api, model: modelOf(params) };
    const recorded = typeof capabilities.window === "number" ? capabilities.window : undefined;
    const window = this.#window(this.#origin, event.time, recorded);
    this.points.push({ seq, position, time: timeOf(event), ...split, ...window, erased });
  }

  async #responded(event: EventOf<"model.responded">): Promise<void> {
    const { seq, erased, payload } = event;
    let point = this.pointAt(payload.request);
    if (!point) {
      if (event.imported) this.imported.add(seq);
      const split = await this.#measure(seq - 1, event.imported);
      // An agent's log may hold notices of its own as answers, under a made-up model and with no usage.
      const last = event.imported && !payload.usage?.inputTokens ? this.points.at(-1) : undefined;
      const window = last?.reported
        ? { window: last.window, windowSource: last.windowSource }
        : this.#window(payload.origin ?? this.#state.activity.origin, event.time);
      point = { seq, position: seq - 1, time: timeOf(event), ...split, ...window, reconstructed: true, erased };
      this.points.push(point);
    }
    point.answerSeq = seq;
    point.reported = payload.usage?.inputTokens;
    if (payload.usage?.cacheReadTokens !== undefined) point.cached = wholeUsage(payload.usage).cacheReadTokens;
    const miss = this.#bill.account.latestMisses.at(-1);
    if (miss?.answer === seq) point.miss = miss;
    if (payload.stopReason === "overflow") this.#overflowed(event, point, "overflow");
  }

  #failed(event: EventOf<"model.failed">): void {
    const { request, kind, purpose } = event.payload;
    const point = this.pointAt(request);
    if (point) Object.assign(point, { answerSeq: point.answerSeq ?? event.seq, failureSeq: event.seq });
    if (purpose !== "summary" && ABOUT_SIZE.includes(kind)) this.#overflowed(event, point, kind);
  }

  #overflowed(event: RuntimeEvent, point: Point | undefined, label: string): void {
    if (point) point.failureSeq = event.seq;
    const tokensBefore = point && tokensOf(point);
    this.#marks.push({ seq: event.seq, time: timeOf(event), kind: "overflow", tokensBefore, label });
  }

  async #changed(event: EventOf<"context.pruned" | "context.compacted">, tokensBefore?: number): Promise<void> {
    const { seq, type, erased, payload } = event;
    const tokensAfter = payload.tokensAfter ?? tokensOf(await this.#measure(seq));
    this.#marks.push({
      seq,
      time: timeOf(event),
      kind: type === "context.pruned" ? "prune" : "checkpoint",
      ...(!erased && { tokensBefore, tokensAfter }),
      label:
        type === "context.pruned"
          ? prunePreview(payload.items)
          : [...new Set([payload.method, payload.reason])].join(", "),
    });
  }

  /** The window at `time`. `recorded` is the catalogue's as it was then, which a later release may have changed. */
  #window(origin: Origin | undefined, time: number, recorded?: number): Pick<Point, "window" | "windowSource"> {
    const { view, requests } = this.#state;
    const target = resolveTarget(view.config, { dialect: origin?.api, params: { model: origin?.model } });
    if (recorded && target.windowSource !== "configured")
      Object.assign(target, { window: recorded, windowSource: "catalogue" });
    const { window, windowSource } = withLearned(target, modelRecord(requests, origin), time);
    return { window, windowSource };
  }
}
