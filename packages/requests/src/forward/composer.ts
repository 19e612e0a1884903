import { isDeepStrictEqual } from "node:util";
import { type Composed, changedParams, namesCacheMarkers, renderTarget, type Target } from "@runledger/agent";
import {
  type Additions,
  type CallerRequest,
  composeRequest,
  type Entry,
  holdsRef,
  promptOf,
  readOffer,
} from "@runledger/context";
import type { SessionReader } from "@runledger/engine";
import { type CallerRecipe, type JsonObject, observes, type Repair, stringifyExact } from "@runledger/events";
import { hasDefects, historyKeyOf, holdsCacheMarker, repairedParams } from "@runledger/formats";
import type { View } from "@runledger/projections";
import { declaresTools, readNameFor, type SentRequest } from "../history/request.ts";
import { asksForSummary } from "../history/summaries.ts";
import { frameOfBody } from "./frame.ts";

interface ComposerOptions {
  supplied: boolean;
  requestId?: string;
  cache?: boolean;
  /** The request as it is recorded anew, if something has been erased since it was. */
  afterErasure(): Promise<{ request: SentRequest; entries: readonly Entry[] } | undefined>;
}

/** Composes each request that one call of a caller's takes, and knows what else to try when one is refused. */
export class Composer {
  /** The name under which the latest request offered Read, and whether it held a ref. */
  readTool: string | undefined;
  holdsRef = false;
  readonly #reader: SessionReader;
  #request: SentRequest;
  #entries: readonly Entry[];
  readonly #options: ComposerOptions;
  #repairs: Repair[] = [];
  /** The repairs that would change the latest request, each with the refusals that it may answer. */
  #untried: [Repair, (message: string) => boolean][] = [];

  constructor(reader: SessionReader, request: SentRequest, entries: readonly Entry[], options: ComposerOptions) {
    this.#reader = reader;
    this.#request = request;
    this.#entries = entries;
    this.#options = options;
  }

  /**
   * `asked` is the target as the caller gave it, and `target` that with the output cap that refusals have shown.
   * `tried` are repairs beyond those that the thread has needed.
   */
  async compose(view: View, asked: Target, target: Target, tried: Repair[] = []): Promise<Composed> {
    const anew = await this.#options.afterErasure();
    if (anew) [this.#request, this.#entries] = [anew.request, anew.entries];
    const request = this.#request;
    const { dialect, fields } = request;
    const { supplied, requestId } = this.#options;
    const rendering = await renderTarget(this.#reader, view, target);
    const { state } = await this.#reader.fingerprints();
    const observed = observes(view.config.policy);
    const repairs = observed ? [] : [...(state.repairs ?? []), ...tried];
    this.#repairs = repairs;
    const params = repairs.includes("history") ? repairedParams(rendering) : target.params;
    const caller: CallerRequest = {
      dialect,
      body: withParams(request.body, asked.params, params),
      entries: this.#entries,
    };
    const hasTools = declaresTools(request);
    this.holdsRef = view.checkpoint !== undefined || view.items.some(holdsRef);
    const needsRead = this.holdsRef || typeof view.config.readTool === "string";
    const offersRead =
      hasTools || (needsRead && !repairs.includes("read") && readOffer(view, rendering).config.readTool !== false);
    this.readTool = offersRead && !observed ? readNameFor(request, view.config) : undefined;

    const unmarked: Additions = {
      supplied: supplied || undefined,
      readTool: this.readTool,
      repairs: repairs.length > 0 ? repairs : undefined,
      // Without the steps of an unfinished turn, the model would call its guarded tools again.
      onlySteps: observed ? state.turns.filter(({ resumed }) => resumed).map(({ seq }) => seq) : undefined,
    };
    const marks = !observed && this.#marksCache(target);
    const compose = (markers?: Additions["markers"]): JsonObject =>
      composeRequest(view, caller, { ...unmarked, markers }, rendering);
    let markers = marks && !this.#callerMarks() ? ("all" as const) : (undefined as Additions["markers"]);
    let body = compose(markers);
    if (!markers && marks && lostMarkers(request, body)) {
      markers = "last";
      body = compose(markers);
    }

    const isRepairable = (): boolean =>
      !isDeepStrictEqual(repairedParams(rendering), JSON.parse(JSON.stringify(target.params))) ||
      view.items.some(
        (item) =>
          item.kind === "result" || (item.kind === "step" && item.slots.some((slot) => typeof slot === "string")),
      ) ||
      hasDefects(promptOf(view).messages, target.capabilities);
    this.#untried = [
      ["markers", (message) => markers !== undefined && namesCacheMarkers(message)],
      ["read", () => this.readTool !== undefined && !hasTools],
      ["history", isRepairable],
    ];
    const written = (
      sent: JsonObject,
      of: CallerRequest,
      { params }: Target,
      additions: Omit<CallerRecipe, "frame">,
    ): Omit<Composed, "params" | "extension"> => {
      const names = fields.map(({ field }) => field);
      const frame = frameOfBody(dialect, of.body, names, params);
      return { body: sent, text: stringifyExact(sent), caller: { frame, ...additions } };
    };
    const extension: Composed["extension"] = async (recipe, to) => {
      const extended = { ...caller, body: withParams(caller.body, target.params, to.params) };
      const compose = (markers: Additions["markers"]): JsonObject =>
        composeRequest(view, extended, { ...unmarked, markers }, { ...rendering, params: to.params }, recipe);
      // The caller's own marker has usually moved on to a message after the cut.
      const needed = markers ?? (marks && lostMarkers(request, compose(undefined)) ? "last" : undefined);
      return written(compose(needed), extended, to, { ...unmarked, markers: needed });
    };
    return { ...written(body, caller, target, { ...unmarked, markers, requestId }), params, extension };
  }

  /** The caller's own body. */
  get body(): JsonObject {
    return this.#request.body;
  }

  /** Whether a client is compacting its own history. Refusing that for its size would leave it no way to shrink. */
  get compacts(): boolean {
    return !this.#options.supplied && asksForSummary(this.#request);
  }

  /** The repairs that could answer a refusal of the latest request in these words. */
  repairsFor(message: string): Repair[] {
    return this.#untried
      .filter(([name, helps]) => !this.#repairs.includes(name) && helps(message))
      .map(([name]) => name);
  }

  #marksCache({ dialect, params, capabilities }: Target): boolean {
    if (this.#repairs.includes("markers")) return false;
    if (dialect === "ai-sdk") return this.#options.cache === true && String(params.model).includes("claude-");
    return capabilities.placeCacheMarkers === true;
  }

  #callerMarks(): boolean {
    const { fields, units, params } = this.#request;
    return [...fields, ...units].some(({ text }) => holdsCacheMarker(text)) || holdsCacheMarker(JSON.stringify(params));
  }
}

/** Whether the caller marked its history, and `body` has no such marker left. */
function lostMarkers({ dialect, units, leading }: SentRequest, body: JsonObject): boolean {
  const marked = units.slice(leading).filter(({ text }) => holdsCacheMarker(text));
  const history = [body[historyKeyOf(dialect, body)] ?? []].flat().slice(leading);
  if (marked.length === 0 || marked.some(({ unit }) => unit.some((item) => history.includes(item)))) return false;
  return !holdsCacheMarker(JSON.stringify(history));
}

/** `body` with the parameters that differ between `before` and `after`, and no other change. */
function withParams(body: JsonObject, before: JsonObject, after: JsonObject): JsonObject {
  if (before === after) return body;
  const changed = changedParams(before, after);
  const next = { ...body, ...Object.fromEntries(changed.map((key) => [key, after[key]])) };
  for (const key of changed) if (after[key] === undefined) delete next[key];
  return next;
}
