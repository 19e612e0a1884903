import {
  callsOf,
  type JsonObject,
  type NewContentPart,
  type NewPart,
  partsOf,
  type ToolDefinition,
} from "@runledger/events";
import type { CallAt, Place } from "../entry.ts";
import type { Thread } from "../thread.ts";
import { ATIF_NOTES, presentFields } from "./format.ts";
import type { Result, Step } from "./step.ts";

export interface PlacedStep extends Step {
  place: Place;
}

/** A reference to a subagent, and the call that started it. */
export interface Delegation {
  ref: JsonObject;
  call?: CallAt;
  line: number;
}

/** A step that is in the thread, with the position before its first entry and those of its messages. */
interface Added {
  fingerprint: string;
  after: number;
  messages: number[];
}

/** Adds the steps of a trajectory and its continuations to one thread. */
export class StepWriter {
  readonly #thread: Thread;
  readonly #skip: (kind: string) => void;
  readonly #added: Added[] = [];
  /** The calls that have no result yet, by id. */
  readonly #open = new Map<string | undefined, (CallAt & { name: string })[]>();
  #tools = "[]";
  #promptFingerprint: string | undefined;
  #isFirst = true;
  /** A compaction, until the steps that were copied across it have been read. */
  #boundary: { step?: PlacedStep; place: Place; copies: PlacedStep[] } | undefined;
  readonly #delegations: Delegation[] = [];

  constructor(thread: Thread, skip: (kind: string) => void) {
    this.#thread = thread;
    this.#skip = skip;
  }

  /** Starts a file. */
  open(fields: JsonObject, tools: ToolDefinition[], place: Place): void {
    this.#thread.add({ type: "custom", payload: { name: ATIF_NOTES.trajectory, data: fields } }, place);
    if (tools.length === 0 || JSON.stringify(tools) === this.#tools) return;
    this.#tools = JSON.stringify(tools);
    this.#thread.add({ type: "session.configured", payload: { tools } }, place);
  }

  add(step: PlacedStep, startsContinuation: boolean): void {
    const { place } = step;
    // Before version 1.7, a continuation that starts with copies was the only sign of a compaction.
    if (startsContinuation && step.isCopy) this.#boundary ??= { place, copies: [] };
    if (this.#boundary && step.isCopy && !step.isBoundary) this.#boundary.copies.push(step);
    else {
      this.end();
      if (step.isBoundary) this.#boundary = { step, place, copies: [] };
      else this.#write(step);
    }
    if (this.#boundary) for (const result of step.results) this.#delegate(result, undefined, place);
    this.#isFirst = false;
  }

  /** The subagents that steps have referred to since the last call. */
  takeDelegations(): Delegation[] {
    return this.#delegations.splice(0);
  }

  /** Adds a compaction that was waiting for more copies. */
  end(): void {
    if (!this.#boundary) return;
    const { step, place, copies } = this.#boundary;
    this.#boundary = undefined;
    const { through, keep, fresh } = this.#retained(copies);
    const parts = step?.results.flatMap(({ payload }) => partsOf(payload.content)) ?? [];
    const [observed, said] = [textIn(parts), textIn(partsOf(step?.content ?? []))];
    if (step) {
      this.#otherRequests(step);
      const results = step.results.map(({ rest }) => rest ?? null);
      const hasMore = results.some((each) => each !== null);
      this.#note({ ...step.rest, ...(observed && { message: said }), ...(hasMore && { results }) }, place);
    }
    const payload = { summary: step?.own.state ? observed : observed || said, state: step?.own.state };
    this.#thread.compact({ payload, through, keep: keep.length > 0 ? keep : undefined }, place);
    // A summary is text, so its media follow it.
    const media = [...partsOf(step?.content ?? []), ...parts].filter(({ type }) => type !== "text");
    if (media.length > 0) this.#inject(media as NewContentPart[], place);
    for (const copy of fresh) this.#write(copy);
  }

  /**
   * Matches copies with the steps that they repeat, which are then not stored twice. Those that run up to the boundary
   * are the checkpoint's tail, and the others are kept by it.
   */
  #retained(copies: readonly PlacedStep[]): { through: number; keep: number[]; fresh: PlacedStep[] } {
    const fresh: PlacedStep[] = [];
    const keep: number[] = [];
    let through = this.#thread.head;
    let [before, tailStart] = [this.#added.length, this.#added.length];
    for (const copy of copies.toReversed()) {
      const at = this.#added.findLastIndex((each, index) => index < before && each.fingerprint === copy.fingerprint);
      const original = this.#added[at];
      if (original || copy.fingerprint === this.#promptFingerprint) this.#skip("copied step");
      else fresh.push(copy);
      if (!original) continue;
      before = at;
      if (at === tailStart - 1) [tailStart, through] = [at, original.after];
      else keep.unshift(...original.messages);
    }
    return { through, keep, fresh: fresh.reverse() };
  }

  #write(step: PlacedStep): void {
    const thread = this.#thread;
    const { source, own, place, fingerprint } = step;
    const after = thread.head;
    const content = step.content as string | NewContentPart[];
    const kind = own.kind ?? (this.#isFirst ? "prompt" : content.length > 0 ? "message" : "holder");
    this.#otherRequests(step);
    this.#note(step.rest, place);
    const start = thread.head;
    if (source === "agent") this.#reply(step);
    else if (source === "user") {
      thread.message({ role: source, content, native: own.native }, place, { injected: own.injected });
    } else if (kind === "prompt") {
      thread.add({ type: "session.configured", payload: { system: content } }, place);
      this.#promptFingerprint = fingerprint;
    } else if (kind === "message" || content.length > 0) {
      thread.message({ role: source, content, native: own.native }, place);
    }
    const isMessage = thread.head > start && (source !== "system" || kind !== "prompt");
    const messages = [...(isMessage ? [thread.head] : []), ...this.#results(step)];
    if (messages.length > 0) this.#added.push({ fingerprint, after, messages });
  }

  #reply({ content, callIds, model, usage, own, place }: PlacedStep): void {
    const origin = model === undefined ? own.origin : { ...own.origin, model };
    this.#thread.reply({ content, usage, origin, stopReason: own.stop_reason, native: own.native }, place);
    this.#thread.release();
    const position = this.#thread.head;
    for (const id of callIds) this.#open.set(id, []);
    for (const [index, { name }] of callsOf(content).entries())
      this.#open.get(callIds[index])?.push({ position, index, name });
  }

  /** Adds a step's results, and gives their positions. */
  #results(step: PlacedStep): number[] {
    const positions: number[] = [];
    const ids = impliedIds(step);
    for (const [at, result] of step.results.entries()) {
      const id = ids[at];
      const waiting = id === undefined ? [] : (this.#open.get(id) ?? []);
      const [found] = waiting;
      const call = found && { position: found.position, index: found.index };
      this.#delegate(result, call, step.place);
      this.#note({ ...result.rest, source_call_id: call ? undefined : result.callId }, step.place);
      if (result.kind === "none" || (!call && !result.hasContent)) continue;
      waiting.shift();
      if (!call && step.source !== "agent" && result.kind !== "without-call")
        this.#inject(result.payload.content, step.place);
      else this.#thread.finish({ ...result.payload, name: result.payload.name ?? found?.name }, call, step.place);
      positions.push(this.#thread.head);
    }
    return positions;
  }

  #delegate({ subagents }: Result, call: CallAt | undefined, { line }: Place): void {
    for (const ref of subagents) this.#delegations.push({ ref, call, line });
  }

  #inject(content: string | NewContentPart[], place: Place): void {
    this.#thread.message({ role: "user", content }, place, { injected: true });
  }

  /** These have no words, and are there so that the session costs what it did. */
  #otherRequests({ own, place }: PlacedStep): void {
    const thread = this.#thread;
    for (const { kind, origin, usage } of own.requests ?? []) {
      const { head } = thread;
      thread.reply({ content: "", origin, usage, purpose: kind === "summary" ? kind : undefined }, place);
      thread.release();
      if (kind === "discarded") thread.moveTo(head, place);
    }
  }

  #note(fields: JsonObject | undefined, place: Place): void {
    const data = fields && presentFields(fields);
    if (data) this.#thread.add({ type: "custom", payload: { name: ATIF_NOTES.fields, data } }, place);
  }
}

/** The call that each result answers. Where none names one, and there are as many as calls, they pair by position. */
function impliedIds({ results, callIds }: Step): (string | undefined)[] {
  const isUnnamed = ({ callId, kind }: Result): boolean => callId === undefined && kind === undefined;
  return results.length === callIds.length && results.every(isUnnamed) ? callIds : results.map(({ callId }) => callId);
}

function textIn(parts: readonly NewPart[]): string {
  return parts.flatMap((part) => (part.type === "text" && part.text ? [part.text] : [])).join("\n\n");
}
