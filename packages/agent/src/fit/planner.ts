import {
  aheadOrder,
  besideOrder,
  budgetOf,
  draftCheckpoint,
  entryOf,
  type Fit,
  fit,
  manualOrder,
  measure,
  type PlanInput,
  type PlannerPort,
  planWithheld,
  recoveryBudget,
  type SizeEstimator,
  type SummaryJob,
  settingsOf,
  unlimitedBudget,
  withholding,
  writeCheckpoint,
  writeSummary,
} from "@runledger/context";
import { checkSettings, perSession, type SessionWriter, untilAborted } from "@runledger/engine";
import {
  type Dialect,
  Lock,
  messageOf,
  nextTurn,
  observes,
  type Payload,
  type Policy,
  type PrunedItem,
  RunledgerError,
  shouldYield,
  type TentativeEdit,
  yielding,
} from "@runledger/events";
import { windowOf } from "@runledger/formats";
import { eventsIn, type Receipt } from "@runledger/ledger";
import { isDecision, modelRecord, type Transcript } from "@runledger/projections";
import { withLearned } from "../recover/learned-limits.ts";
import type { Model } from "../send/send.ts";
import { refuseCheckpointIfObserving, revertEdits } from "../settings/observe.ts";
import { summariseBeside, summaryUnderWay } from "./beside.ts";
import { type CacheOptions, withCacheTerms } from "./cache-terms.ts";
import { type Extension, ownExtension } from "./extension.ts";
import { abandonNative } from "./provider-state.ts";
import { viewFor } from "./render.ts";
import { type Summariser, type SummaryOptions, summaryJob } from "./summaries.ts";
import { canRead, modelOf, resolveTarget, type Target, type TargetOptions } from "./target.ts";
import { recordWith, type Trial, tentativePort, transcriptWith } from "./trial.ts";

/** With `send`, the session's own model summarises, unless the session was given a summariser. */
export interface PlanOptions<D extends Dialect = Dialect>
  extends TargetOptions,
    SummaryOptions,
    Partial<Pick<Model<D>, "send" | "compact">> {
  dialect?: D;
  /** @internal A policy for this call alone, so that it can be tried before the session takes it. */
  policy?: Policy;
  /** @internal The process is about to end, so it begins no summary that nothing needs yet. */
  lastCall?: boolean;
}

export interface FitOptions extends PlanOptions, Pick<CacheOptions, "request"> {
  /** With this, nothing is recorded and no summary is paid for. */
  trial?: Trial;
}

/** A checkpoint that was written, or in a dry run would have been, in which case it has no `id` or `seq`. */
export type Compaction = Payload<"context.compacted"> & { id?: string; seq?: number };

/** The planner's input, and the provider that it was measured for. */
export interface Plan extends PlanInput {
  target: Target;
  /** The changes that an experiment has made to the view. */
  edits: TentativeEdit[];
}

/** A checkpoint that loses a race is not tried again: it would cost another summary, and is probably not needed. */
const RACE_MESSAGE = "The context changed while it was being summarised, so nothing was recorded. Try again.";

const MAX_REFENCES = 8;

/** Two fits at once would both pay for a summary, and one would then be thrown away. */
const fitLock = perSession(() => new Lock());

/** Runs the context planner against one session. */
export class Planner {
  readonly #writer: SessionWriter;
  readonly #estimator: SizeEstimator;
  readonly #summariser: Summariser | false | undefined;
  /** A handle's fits wait for its own compactions. Those of other handles do not. */
  readonly #lock = new Lock();

  constructor(writer: SessionWriter, estimator: SizeEstimator, summariser: Summariser | false | undefined) {
    this.#writer = writer;
    this.#estimator = estimator;
    this.#summariser = summariser;
  }

  /** The session as `options`' provider would see it. This records nothing. */
  async look(options: TargetOptions): Promise<Plan> {
    const transcript = await this.#weighed();
    const plan = this.#planOf(transcript, options);
    const view = await viewFor(this.#writer, transcript.view, transcript.at.seq, plan.target);
    return view === transcript.view ? plan : this.#planOf({ ...transcript, view }, options);
  }

  fit(options: FitOptions): Promise<{ fit: Fit; plan: Plan }> {
    const work = async (): Promise<{ fit: Fit; plan: Plan }> => {
      if (options.policy !== undefined) checkSettings({ policy: options.policy });
      const { fit: result, input } = options.trial
        ? await fit(await this.#tentativePort(options), () => undefined)
        : await fit(this.#port(options), (each) => this.#job(each, options));
      if (result.reason) this.#writer.noticeOnce("info", result.reason, `Nothing was pruned: ${result.reason}.`);
      return { fit: result, plan: input };
    };
    return this.#lock.run(() => fitLock(this.#writer.log).run(work));
  }

  /** Begins the summary that will soon pay or be needed, if any, and does not wait for it. */
  async summariseBeside(plan: Plan, options: FitOptions, extension?: Extension): Promise<void> {
    const writer = this.#writer;
    const isOwnModel = this.#summariser === undefined && options.send !== undefined;
    if (!(isOwnModel || this.#summariser) || options.trial || options.lastCall || summaryUnderWay(writer.log)) return;
    // A provider that can compact in its own way is asked to.
    const extend = isOwnModel && !options.compact ? ownExtension(writer, plan, extension) : undefined;
    const order = await besideOrder(plan, writer.events.now(), extend !== undefined);
    // It is not worth adding to the load of a provider that throttles.
    const retry = { ...options.retry, maxDelayMs: 0 };
    if (order) summariseBeside(writer, plan, order, (signal) => this.#job(plan, { ...options, retry, signal }, extend));
  }

  compact(options: PlanOptions & { dryRun?: boolean }): Promise<Compaction> {
    return this.#lock.run(async () => {
      const port = this.#port(options);
      const plan = await (options.dryRun ? this.look(options) : port.planInput());
      refuseCheckpointIfObserving(options.policy ?? plan.view.config.policy);
      if (options.dryRun) return draftCheckpoint(port, plan, await manualOrder(plan));
      const write = async (each: Plan): ReturnType<typeof writeCheckpoint> =>
        writeCheckpoint(port, each, await manualOrder(each), this.#job(each, options));
      // If a native checkpoint had to be abandoned, no race was lost: plan again from the original events.
      const written = (await write(plan)) ?? (plan.view.checkpoint?.state && (await write(await port.planInput())));
      if (!written) throw new RunledgerError("conflict", RACE_MESSAGE);
      const { hash: _, ...compaction } = written;
      return compaction;
    });
  }

  /**
   * If a session that was used after `usedAfter` will soon need a checkpoint, gives the function that writes it.
   * Without a summary it writes none: the step that needs one may yet get a better one than a model-free checkpoint.
   */
  async ahead(
    usedAfter: number,
    options: SummaryOptions,
  ): Promise<(() => Promise<Receipt | "failed" | "lost-race">) | undefined> {
    const plan = this.#planOf(await this.#weighed(), {});
    const order = (plan.activity.usedAt ?? -Infinity) > usedAfter ? await aheadOrder(plan) : undefined;
    if (!order) return undefined;
    return async () => {
      const port = this.#port({});
      const job = this.#job(plan, options);
      const written = job && (await writeSummary(plan, order, job));
      if (!written) return "failed";
      const payload = await draftCheckpoint(port, plan, order, written);
      // Steps may have pruned meanwhile. A prune cannot invalidate a checkpoint, so the fence moves past it.
      let fence: number | undefined = plan.activity.changeSeq;
      for (let tries = 0; fence !== undefined && tries < MAX_REFENCES; tries++) {
        const receipt = await port.change({ type: "context.compacted", payload }, fence);
        if (receipt) return receipt;
        fence = await this.#pastPrunes(fence);
      }
      return "lost-race";
    };
  }

  /** The seq of the last context change, if all those after `changeSeq` are prunes. */
  async #pastPrunes(changeSeq: number): Promise<number | undefined> {
    let last = changeSeq;
    for await (const event of eventsIn(this.#writer.log, { from: changeSeq + 1 })) {
      if (event.type === "context.pruned") last = event.seq;
      else if (isDecision(event) || event.type === "session.configured") return undefined;
    }
    return last;
  }

  /** The transcript, with its items weighed in advance, because `#planOf` cannot yield. */
  async #weighed(): Promise<Transcript> {
    const transcript = await this.#writer.transcript();
    await this.#estimator.warm(transcript.view);
    return transcript;
  }

  #planOf(recorded: Transcript, options: FitOptions, edits: TentativeEdit[] = []): Plan {
    const transcript = transcriptWith(recorded, edits);
    const { view, activity, requests, at } = transcript;
    const settings = settingsOf(options.policy ?? view.config.policy);
    const asked = withCacheTerms(resolveTarget(view.config, options, activity.origin), transcript, options, settings);
    // Under `observe`, what refusals have taught changes no request.
    const known = observes(settings) ? { models: {} } : requests;
    const record = recordWith(modelRecord(known, asked.origin), options.trial, edits);
    const { events, credentials } = this.#writer;
    const target = withLearned({ ...asked, params: credentials.hide(asked.params) }, record, events.now());
    const model = typeof this.#summariser === "object" ? modelOf(this.#summariser.params) : undefined;
    const policy = {
      summaryWindow: model === undefined ? undefined : windowOf(model),
      ...settings,
    };
    const learned =
      target.window < asked.window || target.capabilities.maxRequestBytes < asked.capabilities.maxRequestBytes;
    const usual = {
      ...budgetOf(target.window, policy, target.capabilities, target.origin?.model ?? view.config.model ?? undefined),
      learned,
    };
    const limited = record.refusal ? recoveryBudget(usual, policy, record.refusal) : usual;
    const budget = observes(settings) ? unlimitedBudget(usual) : limited;
    const { refusedMedia, maxImages } = target;
    const limits = {
      kinds: refusedMedia.length > 0 ? refusedMedia : undefined,
      maxImages,
      parts: options.trial?.media ?? [],
    };
    const shown = { ...transcript, view: withholding(view, planWithheld(view, at.seq, limits, record.withheld)) };
    return {
      ...shown,
      target,
      edits,
      budget,
      estimator: this.#estimator,
      measure: measure(shown, this.#estimator, budget, target.origin?.api),
    };
  }

  async #tentativePort(options: FitOptions): Promise<PlannerPort<Plan>> {
    const transcript = await this.#weighed();
    return tentativePort(this.#port(options), (edits) => this.#planOf(transcript, options, edits));
  }

  #port(options: PlanOptions): PlannerPort<Plan> {
    const writer = this.#writer;
    return {
      planInput: async () => {
        const plan = this.#planOf(await this.#weighed(), options);
        if (observes(plan.view.config.policy) && (await revertEdits(writer)))
          return this.#planOf(await this.#weighed(), options);
        const state = plan.view.checkpoint?.state;
        if (!state || canRead(plan.target.origin, state.origin)) return plan;
        await abandonNative(writer, "The session has moved to a provider or model that cannot read it.");
        return this.#planOf(await this.#weighed(), options);
      },
      archived: (items) => this.#archived(items),
      async change(event, changeSeq) {
        const appended = await writer.decide(async ({ activity }) => {
          // Catching up may just have applied the previous event of a long prune.
          if (shouldYield()) await nextTurn();
          return activity.changeSeq === changeSeq ? [event] : [];
        });
        return appended?.events[0];
      },
      abandonNative: (reason) => abandonNative(writer, reason),
      summaryUnderWay() {
        const underWay = summaryUnderWay(writer.log);
        return underWay && (() => untilAborted(underWay, options.signal));
      },
      hashAt: (seq) => writer.log.hashAt(seq),
      now: writer.events.now,
    };
  }

  async #archived(items: readonly PrunedItem[]): Promise<PrunedItem[]> {
    const sources = this.#writer.readSources();
    const bound: PrunedItem[] = [];
    try {
      // Arguments are read back from the history, which is the transcript's.
      if (items.some(({ reason }) => reason === "arguments")) await sources.transcript.save();
      for await (const item of yielding(items)) {
        const entry = item.reason === "arguments" ? item : await entryOf(sources, item.eventId);
        if (entry?.sha256 === item.sha256 && entry.bytes === item.bytes) bound.push(item);
      }
    } catch (error) {
      const message = `Results stay in view because the archive cannot be written: ${messageOf(error)}`;
      this.#writer.noticeOnce("warning", "archive-failed", message);
      return [];
    }
    return bound;
  }

  #job({ target }: Plan, options: PlanOptions, extension?: Extension): SummaryJob | undefined {
    const { send, compact } = options;
    const own = send && { dialect: target.dialect, params: target.params, send, compact };
    const summariser = this.#summariser ?? own;
    if (!summariser) return undefined;
    return summaryJob(this.#writer, summariser, target, options, summariser === own ? { extension } : undefined);
  }
}
