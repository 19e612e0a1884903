import type { JsonObject, OpaquePart } from "@runledger/events";
import { type CallExtension, presentFields, type ResultExtension, type StepExtension } from "@runledger/formats";
import type { History } from "../history/history.ts";
import type { Answer, Checkpoint, Input, Prompt, Recorded, Result, Turn } from "../history/turns.ts";
import type { Masking } from "../masking.ts";
import { type Locate, providerResult, writeParts } from "./content.ts";
import { importedFieldsOf } from "./imported.ts";
import { metricsOf } from "./metrics.ts";

/** A thread or a subagent, and where its parent started it. */
export interface Spawn {
  id: string;
  seq: number;
  /** The index of the call, if a call of the answer at `seq` did. */
  call?: number;
}

/** A step that is being written. */
interface Draft {
  turn: Recorded;
  /** Its fields, but for its number, its observation and its `extra`. */
  fields: JsonObject;
  results: JsonObject[];
  extra?: JsonObject;
  own: StepExtension;
  /** The seqs of the messages that it holds. */
  seqs: number[];
}

/** Writes a conversation's turns as ATIF steps. */
export class StepList {
  readonly #history: History;
  readonly #masking: Masking;
  readonly #locate: Locate;
  readonly #spawns: readonly Spawn[];
  readonly #drafts: Draft[] = [];
  /** The steps of the conversation itself, which a checkpoint may carry over. */
  readonly #messages: Draft[] = [];
  #prompt: { draft: Draft; text: string } | undefined;
  #requests: NonNullable<StepExtension["requests"]> = [];

  constructor(history: History, spawns: readonly Spawn[], masking: Masking, locate: Locate) {
    this.#history = history;
    this.#spawns = spawns;
    this.#masking = masking;
    this.#locate = locate;
  }

  async write(): Promise<JsonObject[]> {
    const { turns } = this.#history;
    const loose = this.#spawns.filter(({ call }) => call === undefined).sort((a, b) => a.seq - b.seq);
    const delegateBefore = (place: number): void => {
      for (let spawn = loose[0]; spawn && spawn.seq < place; spawn = loose[0]) {
        this.#hold({ seq: spawn.seq, place: spawn.seq }, { subagent_trajectory_ref: [{ trajectory_id: spawn.id }] });
        loose.shift();
      }
    };
    for (const [at, turn] of turns.entries()) {
      if (turn.kind !== "prompt") delegateBefore(turn.place);
      // Of prompts that follow each other, no model saw any but the last.
      if (turn.kind !== "prompt" || turns[at + 1]?.kind !== "prompt") await this.#add(turn);
    }
    delegateBefore(Infinity);
    const last = this.#drafts.findLast(({ fields }) => !fields.is_copied_context);
    if (last && this.#requests.length > 0) last.own.requests = [...(last.own.requests ?? []), ...this.#requests];
    return this.#drafts.map(({ fields, results, extra, own }, at) => ({
      step_id: at + 1,
      ...fields,
      observation: results.length > 0 ? { results } : undefined,
      extra: extraOf(extra, own),
    }));
  }

  async #add(turn: Turn): Promise<void> {
    switch (turn.kind) {
      case "user":
      case "system":
        return this.#input(turn);
      case "answer":
        return this.#answer(turn);
      case "result":
        return this.#resultWithoutCall(turn);
      case "prompt":
        return this.#systemPrompt(turn);
      case "checkpoint":
        return this.#checkpoint(turn);
      case "request":
        this.#requests.push({ kind: turn.purpose, origin: turn.origin, usage: turn.usage });
    }
  }

  #push(turn: Recorded, fields: JsonObject, own: StepExtension, results: JsonObject[] = []): Draft {
    const { extra, llm_call_count, is_copied_context } = importedFieldsOf(turn, this.#masking);
    const requests = this.#requests.length > 0 ? this.#requests : undefined;
    this.#requests = [];
    const draft: Draft = {
      turn,
      fields: {
        timestamp: timestampOf(turn),
        ...fields,
        llm_call_count,
        is_copied_context: turn.inherited || is_copied_context || undefined,
      },
      results,
      extra,
      own: { ...own, requests },
      seqs: [turn.seq],
    };
    this.#drafts.push(draft);
    return draft;
  }

  /** Adds a step that is only there to hold an observation. */
  #hold(turn: Recorded, result: JsonObject): Draft {
    return this.#push({ ...turn, atifFields: undefined }, { source: "system", message: "" }, { kind: "holder" }, [
      result,
    ]);
  }

  async #input(turn: Input): Promise<void> {
    const { message, layout } = await writeParts(this.#masking.parts(turn.content), false, this.#locate);
    const own: StepExtension = {
      kind: turn.kind === "system" ? "message" : undefined,
      injected: turn.injected || undefined,
      native: this.#masking.native(turn.native),
      parts: layout,
    };
    this.#messages.push(this.#push(turn, { source: turn.kind, message }, own));
  }

  async #systemPrompt(turn: Prompt): Promise<void> {
    // A caller that only moves a cache marker has not changed its prompt.
    const parts = turn.content.map((part) => (part.type === "text" ? { type: part.type, text: part.text } : part));
    const text = JSON.stringify(parts);
    if (text === (this.#prompt?.text ?? "[]")) return;
    const { message, layout } = await writeParts(this.#masking.parts(parts), false, this.#locate);
    this.#prompt = { text, draft: this.#push(turn, { source: "system", message }, { kind: "prompt", parts: layout }) };
  }

  async #answer(turn: Answer): Promise<void> {
    const parts = this.#masking.parts(turn.content);
    const { message, reasoning, calls, layout } = await writeParts(parts, true, this.#locate);
    // What came with an answer may repeat a result that has been taken out since.
    const isWhole = turn.calls.every(({ result }) => result) || !this.#history.hasRemovals;
    const shown = isWhole ? turn : { ...turn, atifFields: { is_copied_context: turn.atifFields?.is_copied_context } };
    const imported = importedFieldsOf(shown, this.#masking);
    const slots = [...turn.calls];
    const results: JsonObject[] = [];
    for (const [at, { call, part }] of calls.entries()) {
      const slot = part.type === "call" ? slots.shift() : undefined;
      const own: CallExtension = { kind: slot ? (slot.isRead ? "read" : undefined) : "provider" };
      call.extra = extraOf(imported.tool_calls?.[at]?.extra, own);
      const result = slot ? await this.#slot(turn, slot) : providerResultOf(part as OpaquePart, parts);
      if (result) results.push({ source_call_id: call.tool_call_id, ...result });
    }
    const { model, ...origin } = turn.origin ?? {};
    const fields = {
      source: "agent",
      model_name: model,
      reasoning_effort: imported.reasoning_effort,
      message,
      reasoning_content: reasoning,
      tool_calls: calls.length > 0 ? calls.map(({ call }) => call) : undefined,
      // A fork's parent has paid for what it inherits.
      metrics: turn.inherited ? undefined : metricsOf(turn, imported.metrics ?? {}, this.#history.facts.config.policy),
    };
    const own = { origin, stop_reason: turn.stopReason, native: this.#masking.native(turn.native), parts: layout };
    const draft = this.#push(shown, fields, own, results);
    for (const { result } of turn.calls) if (result) draft.seqs.push(result.seq);
    this.#messages.push(draft);
  }

  /** A call's result, and the subagents that it started. */
  async #slot({ seq }: Answer, { index, result }: Answer["calls"][number]): Promise<JsonObject | undefined> {
    const spawns = this.#spawns.filter((spawn) => spawn.seq === seq && spawn.call === index);
    const subagent_trajectory_ref = spawns.length > 0 ? spawns.map(({ id }) => ({ trajectory_id: id })) : undefined;
    if (result) return { ...(await this.#result(result, {})), subagent_trajectory_ref };
    const own: ResultExtension = { kind: "none" };
    return subagent_trajectory_ref && { subagent_trajectory_ref, extra: extraOf(undefined, own) };
  }

  async #result(result: Result, given: ResultExtension): Promise<JsonObject> {
    const { message, layout } = await writeParts(this.#masking.parts(result.content), false, this.#locate);
    const outcome = result.outcome === "ok" ? undefined : result.outcome;
    const own: ResultExtension = { ...given, outcome, native: this.#masking.native(result.native), parts: layout };
    const { extra } = importedFieldsOf(result, this.#masking);
    return { content: message, extra: extraOf({ ...extra, ...(outcome === "error" && { is_error: true }) }, own) };
  }

  async #resultWithoutCall(turn: Result): Promise<void> {
    const result = await this.#result(turn, { kind: "without-call", name: turn.name });
    const last = this.#drafts.at(-1);
    if (last?.fields.source === "agent" && last === this.#messages.at(-1)) {
      last.results.push(result);
      last.seqs.push(turn.seq);
    } else this.#messages.push(this.#hold(turn, result));
  }

  /** After a boundary, ATIF takes the context to be the summary and what follows. So what stayed is copied there. */
  #checkpoint(turn: Checkpoint): void {
    const { summary, state, covers, keep } = turn;
    const results = [{ content: this.#masking.text(summary) }];
    const own = { state: state && { ...state, items: this.#masking.json(state.items) } };
    const boundary = this.#push(turn, { source: "system", message: "The context was compacted." }, own, results);
    boundary.extra = { ...boundary.extra, context_management: { type: "compaction", boundary: "replace" } };
    const stays = ({ turn: { place }, seqs }: Draft): boolean =>
      place < covers[0] || place > covers[1] || seqs.some((seq) => keep.includes(seq));
    for (const draft of [...(this.#prompt ? [this.#prompt.draft] : []), ...this.#messages.filter(stays)])
      this.#drafts.push(copyOf(draft));
  }
}

function copyOf(draft: Draft): Draft {
  const results = draft.results.filter(({ content }) => content !== undefined);
  return {
    ...draft,
    fields: { ...draft.fields, metrics: undefined, is_copied_context: true },
    results: results.map((result) => ({ ...result, subagent_trajectory_ref: undefined })),
    own: { ...draft.own, requests: undefined },
  };
}

function providerResultOf({ group }: OpaquePart, parts: Answer["content"]): JsonObject | undefined {
  const result = parts.find((part) => part.type === "opaque" && part.tool === "result" && part.group === group);
  const own: ResultExtension = { kind: "provider" };
  return result?.type === "opaque" ? { content: providerResult(result), extra: extraOf(undefined, own) } : undefined;
}

export function extraOf(given: JsonObject | undefined, own: object): JsonObject | undefined {
  return presentFields({ ...given, runledger: presentFields(own as JsonObject) });
}

/** ISO 8601 has four digits for the year, and a transcript can give any time. */
function timestampOf({ time }: Recorded): string | undefined {
  return time !== undefined && time < Date.UTC(10_000, 0) ? new Date(time).toISOString() : undefined;
}
