import { type Fit, type Page, readRef, Scales, type Summariser, type Tokenizer } from "@runledger/context";
import {
  type Dialect,
  hasCode,
  interpret,
  type JsonObject,
  type NewEvent,
  quote,
  type RawEvent,
  RunledgerError,
  type RuntimeEvent,
} from "@runledger/events";
import type { Bodies } from "@runledger/formats";
import type { Appended, AppendOptions, ReadOptions } from "@runledger/ledger";
import { type Checkpoint, type View, viewAt } from "@runledger/projections";
import { prepareBatch } from "./batch.ts";
import { configure, type Settings } from "./configure.ts";
import type { Journal } from "./journal.ts";
import { type Compaction, Planner, type PlanOptions } from "./planner.ts";
import { renderView, requestEvent } from "./request.ts";
import { resolveTarget } from "./target.ts";

/** Code that a session works with. Unlike its settings, this is not recorded, so each process gives it again. */
export interface Helpers {
  /** Without one, checkpoints are model-free. */
  summariser?: Summariser;
  /** Counts tokens in place of the built-in estimate. */
  tokenizer?: Tokenizer;
}

export interface ContextOptions {
  /** The other fields of the request body, such as `model` and `max_tokens`. */
  params?: JsonObject;
  signal?: AbortSignal;
}

/** A request that fits, and what it took. */
export interface Context<D extends Dialect> extends Fit {
  body: Bodies[D];
  /** The last event that it reflects. */
  seq: number;
}

const ESTIMATE = new Scales();
const MAX_RENDERS = 20;

/** One agent's conversation: its events, and the context that is derived from them. */
export class Session {
  readonly #journal: Journal;
  readonly #planner: Planner;

  /** @internal Use `ledger.session()`. */
  constructor(journal: Journal, { summariser, tokenizer }: Helpers) {
    this.#journal = journal;
    this.#planner = new Planner(journal, tokenizer ? new Scales(tokenizer) : ESTIMATE, summariser);
  }

  /** The name that it was opened by. */
  get id(): string {
    return this.#journal.log.name;
  }

  /** The id that its events carry. */
  get uid(): string {
    return this.#journal.log.uid;
  }

  /** The seq of the last event that this process has seen. */
  get seq(): number {
    return this.#journal.log.seq;
  }

  /** Stores a batch of events, all or none, and resolves once they are durable. */
  async append(events: readonly NewEvent[], options?: AppendOptions): Promise<Appended> {
    return this.#journal.append(await prepareBatch(events, this.#journal.log), options);
  }

  /** Records the settings that differ from the session's. */
  configure(settings: Settings): Promise<void> {
    return configure(this.#journal, settings);
  }

  /**
   * Streams the events, a fork's inherited ones included, checking each against its hashes. An event from a newer
   * release is an error, unless `raw` asks for events as they are stored.
   */
  events(options?: ReadOptions): AsyncGenerator<RuntimeEvent, void>;
  events(options: ReadOptions & { raw: true }): AsyncGenerator<RawEvent, void>;
  async *events(options: ReadOptions & { raw?: true } = {}): AsyncGenerator<RawEvent, void> {
    for await (const { payloadBytes: _, ...stored } of this.#journal.log.read(options)) {
      const event = options.raw ? stored : interpret(stored, this.id);
      if (event) yield event;
    }
  }

  /** Fits the context to the window, and renders the next request. */
  async context<D extends Dialect>(dialect: D, options: ContextOptions = {}): Promise<Context<D>> {
    for (let renders = 1; ; renders++) {
      const { fit, situation } = await this.#planner.fit({ ...options, dialect });
      const { view, at, measure } = situation;
      const target = resolveTarget(view.config, { ...options, dialect });
      const context = { ...fit, body: await renderView(this.#journal, view, dialect, target), seq: at.seq };
      if (!hasOpenPlaces(view)) return context;
      // The request says that a call has no result. Recording it keeps a late one from changing what was sent.
      try {
        await this.#journal.record([requestEvent(target, at.seq, measure.tokens, context.body)], {
          expectedSeq: at.seq,
        });
        return context;
      } catch (error) {
        if (!hasCode(error, "conflict") || renders === MAX_RENDERS) throw error;
      }
    }
  }

  /** The request as the context stands, or stood after the event `at`. It records nothing, and may not fit. */
  async render<D extends Dialect>(
    dialect: D,
    options: Pick<ContextOptions, "params"> & { at?: number } = {},
  ): Promise<Bodies[D]> {
    const view = options.at === undefined ? (await this.#journal.transcript()).view : await this.#viewAt(options.at);
    return renderView(this.#journal, view, dialect, resolveTarget(view.config, { ...options, dialect }));
  }

  /** Bounds, prunes and compacts as far as it takes for the context to fit. */
  async fit(options: PlanOptions = {}): Promise<Fit> {
    return (await this.#planner.fit(options)).fit;
  }

  /** Writes a checkpoint now, whatever the pressure. A dry run calls no summariser and records nothing. */
  compact(options: PlanOptions & { dryRun?: boolean } = {}): Promise<Compaction> {
    return this.#planner.compact(options);
  }

  /** Every checkpoint, oldest first. */
  checkpoints(): Promise<Checkpoint[]> {
    return this.#journal.engine.checkpoints(this.#journal.log);
  }

  /** One page of a ref. This is what the model's Read tool returns. */
  async read(input: { ref: string; maxBytes?: number }): Promise<Page> {
    const { engine, log } = this.#journal;
    const pageBytes =
      input?.maxBytes ?? this.#planner.situationOf(await this.#journal.transcript(), {}).budget.pageBytes;
    return readRef(engine.readSources(log), input?.ref, pageBytes);
  }

  async #viewAt(seq: number): Promise<View> {
    const { log } = this.#journal;
    const head = await log.head();
    if (Number.isInteger(seq) && seq >= 1 && seq <= head.seq) return viewAt(log, seq);
    throw new RunledgerError("invalid_input", `Session ${quote(log.name)} has events 1 to ${head.seq}, not ${seq}.`);
  }
}

function hasOpenPlaces({ items }: View): boolean {
  const step = items.findLast((item) => item.kind === "step");
  return (
    step !== undefined &&
    step.sentAt === undefined &&
    step.slots.some((slot) => slot === "waiting" || slot === "running")
  );
}
