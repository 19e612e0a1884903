import { callsOf, type Json, type JsonObject, partsOf } from "@runledger/events";
import {
  type AssistantMessage,
  asItem,
  blocksOf,
  type Message,
  type MessageEdit,
  messagesOfUnit,
  objectOf,
  type Patcher,
  type Unit,
} from "@runledger/formats";
import { type Item, type Step, type View, wordsOf } from "@runledger/projections";
import { NO_RESULT, say, shownContent } from "../placeholders.ts";
import { checkpointMessages, messageFor } from "../prompt.ts";

/** A unit of a caller's history, and the recorded messages that it holds. The system prompt's units hold none. */
export interface Entry {
  unit: Unit;
  of: readonly number[];
}

export interface HistoryOptions {
  /** The ledger supplies all that the entries lack. Otherwise it adds only its own steps, such as rounds of Read. */
  supplied?: boolean;
  readTool?: string;
  /** If this is given, those of its own steps that the ledger adds. */
  onlySteps?: readonly number[];
  /** Whether the model's reasoning becomes invalid once what precedes it has changed. */
  bindsReasoning: boolean;
}

/** A message of the tail: where its item stands, and for a result its place in that step. */
interface Placed {
  item: Item;
  index: number;
  slot?: number;
}

function tailOf({ items }: View): Map<number, Placed> {
  const tail = new Map<number, Placed>();
  for (const [index, item] of items.entries()) {
    tail.set(item.seq, { item, index });
    for (const [slot, result] of item.kind === "step" ? item.slots.entries() : [])
      if (typeof result !== "string") tail.set(result.seq, { item: result, index, slot });
  }
  return tail;
}

/** The messages that the checkpoint carries and that go out as the caller wrote them. */
function lastingOf({ checkpoint }: View): Set<number> {
  const lasting = checkpoint?.kept.filter((item) => item.kind === "system" || (item.kind === "user" && item.lasting));
  return new Set(lasting?.map(({ seq }) => seq));
}

/** Tells which of a caller's messages the checkpoint in force stands for, so that they are not sent. */
export function coveredBy(view: View): (seq: number) => boolean {
  const { checkpoint, excluded } = view;
  if (!checkpoint) return () => false;
  const [tail, lasting] = [tailOf(view), lastingOf(view)];
  return (seq) =>
    seq < checkpoint.seq &&
    !tail.has(seq) &&
    !lasting.has(seq) &&
    (seq <= checkpoint.throughSeq || !excluded.includes(seq));
}

/** A caller's history with the view's edits. What none of them touches stays the same object, in the same order. */
export function editedHistory(
  view: View,
  entries: readonly Entry[],
  patcher: Patcher,
  options: HistoryOptions,
): Json[] {
  const history = new EditedHistory(view, entries, patcher, options);
  for (const entry of entries) history.add(entry);
  return history.finish();
}

class EditedHistory {
  readonly #view: View;
  readonly #patcher: Patcher;
  readonly #options: HistoryOptions;
  readonly #tail: Map<number, Placed>;
  readonly #lasting: Set<number>;
  readonly #named: Set<number>;
  readonly #isCovered: (seq: number) => boolean;
  readonly #items: Json[] = [];
  /** The first item of the view that has not been passed. */
  #next = 0;
  #hasOpened = false;
  #isEdited = false;
  #followsOwnStep = false;
  /** Whether the latest answer is sent. Its results go with it. */
  #showsStep = false;
  /** Results of ours that must stand in one item with the caller's, each with the index of its call. */
  #results: { holder: JsonObject; blocks: [number, JsonObject][] } | undefined;
  /** System messages that wait for a place before an answer, the only one where Anthropic takes them. */
  #deferred: Json[] = [];

  constructor(view: View, entries: readonly Entry[], patcher: Patcher, options: HistoryOptions) {
    this.#view = view;
    this.#patcher = patcher;
    this.#options = options;
    this.#tail = tailOf(view);
    this.#lasting = lastingOf(view);
    this.#named = new Set(entries.flatMap(({ of }) => of));
    this.#isCovered = coveredBy(view);
  }

  add({ unit, of }: Entry): void {
    const [first] = of;
    if (first === undefined) this.#push(unit);
    else if (this.#lasting.has(first)) this.#addLasting(unit);
    else if (!of.every(this.#isCovered)) {
      const placed = of.map((seq) => this.#tail.get(seq));
      const [{ item, index, slot } = { item: undefined, index: -1 }] = placed.filter((each) => each !== undefined);
      // A result of a step that the ledger supplies comes after that step.
      this.#addOwn(slot === undefined ? index : index + 1);
      if (item?.kind === "step") this.#addAnswer(unit, item);
      else this.#addInput(unit, of, placed);
      this.#next = Math.max(this.#next, ...placed.map((each) => (each?.index ?? -1) + 1));
    }
  }

  finish(): Json[] {
    this.#addOwn(this.#view.items.length);
    this.#push([]);
    return [...this.#items, ...this.#deferred];
  }

  #addLasting(unit: Unit): void {
    const waits = this.#patcher.dialect === "anthropic" && objectOf(unit[0]).role === "system";
    if (waits) this.#deferred.push(...unit);
    else this.#push(unit);
  }

  /** Adds the checkpoint, and what the ledger adds of the view's items before `end`. */
  #addOwn(end: number): void {
    const { checkpoint, items } = this.#view;
    const messages: Message[] = [];
    if (checkpoint && !this.#hasOpened) {
      const kept = checkpoint.kept.filter(({ seq }) => !(this.#lasting.has(seq) && this.#named.has(seq)));
      this.#push(this.#patcher.items(checkpointMessages({ ...checkpoint, kept }), { state: checkpoint.state?.items }));
      this.#isEdited = true;
    }
    this.#hasOpened = true;
    const own = items.slice(this.#next, Math.max(end, 0)).filter((item) => !this.#named.has(item.seq));
    const { supplied, onlySteps } = this.#options;
    const added = own.filter(({ kind, seq }) => supplied || (kind === "step" && (onlySteps?.includes(seq) ?? true)));
    this.#next = Math.max(this.#next, end);
    const last = added.at(-1);
    if (!last) return;
    const isShared = last.kind === "step" && last.slots.some((slot) => this.#isNamed(slot));
    messages.push(...(isShared ? added.slice(0, -1) : added).map(messageFor));
    if (this.#next === added.length && !checkpoint && added[0]?.kind === "step") messages.unshift(OPENING);
    this.#push(this.#patcher.items(messages));
    if (isShared) this.#addStep(last, messageFor(last) as AssistantMessage, (at) => !this.#isNamed(last.slots[at]));
    this.#followsOwnStep = last.kind === "step";
  }

  #isNamed(slot: Step["slots"][number] | undefined): boolean {
    return typeof slot === "object" && this.#named.has(slot.seq);
  }

  #addAnswer(unit: Unit, step: Step): void {
    const { readTool, bindsReasoning } = this.#options;
    const callsRead = callsOf(step.content).some(({ name }) => name === readTool);
    const isChanged = step.argumentsHidden || step.opaqueRefused;
    const [echo] = callsRead || isChanged || this.#followsOwnStep ? messagesOfUnit(this.#patcher.dialect, unit) : [];
    const echoed = callsOf(echo?.content ?? []);
    const hidesRead = callsRead && echoed.length < step.slots.length;
    if (echo && (hidesRead || isChanged || (this.#followsOwnStep && isJoined(echo.content, step)))) {
      // The caller's results name its calls by the caller's ids.
      const isOwn = (name: string): boolean => hidesRead && name === readTool;
      const stored = messageFor(step) as AssistantMessage;
      const content = stored.content.map((part) =>
        part.type === "call" && !isOwn(part.name) ? { ...part, id: echoed.shift()?.id } : part,
      );
      const calls = callsOf(content);
      this.#addStep(step, { ...stored, content }, (at) => isOwn(calls[at]?.name ?? ""));
      this.#isEdited ||= step.argumentsHidden === true;
    } else {
      const isVoid = bindsReasoning && this.#isEdited && step.prefixChanged;
      this.#push(isVoid ? this.#patcher.withoutReasoning(unit) : unit);
      this.#showsStep = true;
    }
    this.#followsOwnStep = false;
  }

  /** Adds an answer as we render it, with those of its results that are ours to send. */
  #addStep(step: Step, message: AssistantMessage, isOurs: (slot: number) => boolean): void {
    const { answer, results, holder = {} } = this.#patcher.step(message);
    const blocks = [...results.entries()].filter(([at]) => at < step.slots.length && isOurs(at));
    this.#push(answer);
    this.#showsStep = true;
    if (!this.#patcher.layout.resultsAreBlocks) this.#push(blocks.map(([, result]) => result));
    else if (blocks.length > 0) this.#results = { holder, blocks };
  }

  #addInput(unit: Unit, of: readonly number[], placed: readonly (Placed | undefined)[]): void {
    const edits = of.map((seq, at) =>
      this.#editOf(seq, placed[at], () => messagesOfUnit(this.#patcher.dialect, unit)[at]?.role),
    );
    this.#isEdited ||= edits.some((edit) => edit !== "keep");
    this.#push(this.#patcher.edit(unit, edits));
    if (placed.some((each) => each?.item.kind === "user")) this.#followsOwnStep = false;
  }

  #editOf(seq: number, placed: Placed | undefined, roleOf: () => string | undefined): MessageEdit {
    const { items, excluded, excludedSteps } = this.#view;
    if (!placed) {
      const [role, isExcluded] = [roleOf(), excluded.includes(seq)];
      if (role === "assistant") this.#showsStep = !isExcluded;
      if (this.#isCovered(seq) || (role === "tool" && !this.#showsStep && excludedSteps.length > 0)) return "drop";
      if (!isExcluded) return "keep";
      return role === "tool" && this.#showsStep ? { outcome: "unknown", content: [say(NO_RESULT.excluded)] } : "drop";
    }
    const { item, index, slot } = placed;
    if (item.kind === "step") return "keep";
    // A result that came late can outlast its step, and must not be sent without it.
    if (item.kind === "result" && item.stepId && slot === undefined && !items.some(({ id }) => id === item.stepId))
      return this.#view.checkpoint ? "drop" : "keep";
    if (!item.hidden && !item.mediaRetired && !item.withheld) return "keep";
    const call = slot === undefined ? undefined : callsOf(items[index]?.content ?? [])[slot];
    return {
      outcome: item.kind === "result" ? item.outcome : "ok",
      content: shownContent(item, call),
      native: item.native,
    };
  }

  #push(items: readonly Json[]): void {
    const { dialect, layout } = this.#patcher;
    const added = [...items];
    if (this.#results) {
      const { holder, blocks } = this.#results;
      const first = objectOf(asItem(added[0] ?? null));
      const theirs = blocksOf(dialect, first);
      const joins = theirs.some(layout.isResult);
      const all = joins ? theirs : [];
      for (const [at, block] of blocks) all.splice(Math.min(at, all.filter(layout.isResult).length), 0, block);
      added.splice(0, joins ? 1 : 0, { ...(joins ? first : holder), [layout.contentKey]: all });
      this.#results = undefined;
    }
    for (const item of added) {
      if (this.#hasOpened && objectOf(item).role === "assistant") this.#items.push(...this.#deferred.splice(0));
      this.#items.push(item);
    }
  }
}

/** The first message of a history that would otherwise start with an answer. */
export const OPENING: Message = { role: "user", content: [say("[The conversation starts here.]")] };

/** Whether the caller's copy of an answer also holds the text of the rounds of Read before it. */
function isJoined(echo: Parameters<typeof wordsOf>[0], step: Step): boolean {
  const thoughts = (content: typeof echo): number =>
    partsOf<{ type: string }>(typeof content === "string" ? content : [...content]).filter(
      ({ type }) => type === "reasoning",
    ).length;
  return wordsOf(echo) !== wordsOf(step.content) || thoughts(echo) > thoughts(step.content);
}
