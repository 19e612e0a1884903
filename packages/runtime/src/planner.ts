import {
  budgetOf,
  draftCheckpoint,
  entryOf,
  type Fit,
  fit,
  type Host,
  manualCut,
  measure,
  type Scales,
  type Situation,
  type Summariser,
  type SummaryJob,
} from "@runledger/context";
import { messageOf, type Payload, type PrunedItem, RunledgerError } from "@runledger/events";
import { Lock, type Transcript } from "@runledger/projections";
import type { Journal } from "./journal.ts";
import type { Notice } from "./notices.ts";
import { resolveTarget, type TargetOptions } from "./target.ts";

export interface PlanOptions extends TargetOptions {
  /** What a summary should dwell on. */
  focus?: string;
  signal?: AbortSignal;
}

/** A checkpoint that was written, or in a dry run would have been, in which case it has no `id` or `seq`. */
export type Compaction = Omit<Payload<"context.compacted">, "state"> & { id?: string; seq?: number };

/** Runs the context planner against one session. */
export class Planner {
  readonly scales: Scales;
  readonly #journal: Journal;
  readonly #summariser: Summariser | undefined;
  // Two fits at once would both pay for a summary, and one would then lose.
  readonly #lock = new Lock();
  readonly #noticed = new Set<string>();

  constructor(journal: Journal, scales: Scales, summariser: Summariser | undefined) {
    this.#journal = journal;
    this.scales = scales;
    this.#summariser = summariser;
  }

  situationOf(transcript: Transcript, options: TargetOptions): Situation {
    const { config } = transcript.view;
    const { window, capabilities } = resolveTarget(config, options);
    const budget = budgetOf(window, config.policy ?? {}, capabilities);
    return { ...transcript, budget, scales: this.scales, measure: measure(transcript, this.scales, options.dialect) };
  }

  fit(options: PlanOptions): Promise<{ fit: Fit; situation: Situation }> {
    return this.#lock.run(async () => {
      const fitted = await fit(this.#host(options), this.#job(options));
      const { reason } = fitted.fit;
      if (reason) this.#noticeOnce({ level: "info", code: reason, message: `Nothing was pruned: ${reason}.` });
      if (fitted.situation.measure.suspectedTruncation) {
        const message =
          "The provider counted far fewer tokens than were sent, so it may have cut the prompt. Set a smaller window.";
        this.#noticeOnce({ level: "warning", code: "suspected-truncation", message });
      }
      return fitted;
    });
  }

  compact(options: PlanOptions & { dryRun?: boolean }): Promise<Compaction> {
    return this.#lock.run(async () => {
      const host = this.#host(options);
      const situation = await host.situation();
      const job = options.dryRun ? undefined : this.#job(options);
      const payload = await draftCheckpoint(host, situation, manualCut(situation), "manual", job);
      if (options.dryRun) return payload;
      const receipt = await host.change({ type: "context.compacted", payload }, situation.activity.changeSeq);
      if (receipt) return { id: receipt.id, seq: receipt.seq, ...payload };
      throw new RunledgerError(
        "conflict",
        "The context changed while it was being summarised, so nothing was recorded. Try again.",
      );
    });
  }

  #host(options: TargetOptions): Host {
    const journal = this.#journal;
    return {
      situation: async () => this.situationOf(await journal.transcript(), options),
      archived: (items) => this.#archived(items),
      change: async (event, changeSeq) =>
        (await journal.decide(({ activity }) => (activity.changeSeq === changeSeq ? [event] : [])))?.events[0],
      hashAt: (seq) => journal.log.hashAt(seq),
      now: journal.engine.events.now,
    };
  }

  async #archived(items: readonly PrunedItem[]): Promise<PrunedItem[]> {
    const sources = this.#journal.engine.readSources(this.#journal.log);
    const bound: PrunedItem[] = [];
    try {
      // Arguments are read back from the history, which is the transcript's.
      if (items.some(({ reason }) => reason === "arguments")) await sources.transcript.save();
      for (const item of items) {
        const entry = item.reason === "arguments" ? item : await entryOf(sources, item.eventId);
        if (entry?.sha256 === item.sha256 && entry.bytes === item.bytes) bound.push(item);
      }
    } catch (error) {
      const message = `Results stay in view because the archive cannot be written: ${messageOf(error)}`;
      this.#noticeOnce({ level: "warning", code: "archive-failed", message });
      return [];
    }
    return bound;
  }

  #job({ focus, signal }: PlanOptions): SummaryJob | undefined {
    const summariser = this.#summariser;
    if (!summariser) return undefined;
    const refused = async (message: string): Promise<void> => {
      await this.#journal.record([
        { type: "model.failed", payload: { kind: "bad-summary", purpose: "summary", message } },
      ]);
    };
    return { summarise: (request) => summariser(request), refused, focus, signal };
  }

  #noticeOnce(notice: Omit<Notice, "session">): void {
    if (this.#noticed.has(notice.code)) return;
    this.#noticed.add(notice.code);
    this.#journal.engine.notify({ ...notice, session: this.#journal.log.name });
  }
}
