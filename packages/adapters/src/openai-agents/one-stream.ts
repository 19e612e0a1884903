import type { StreamEvent } from "@openai/agents";
import type { Json, JsonObject } from "@runledger/events";
import { objectOf, objectsOf } from "@runledger/formats";
import type { Conversed } from "../core/converse.ts";
import { Numbering } from "../core/numbering.ts";
import { answerForCaller, finishReasonOf, responseFromWire, withoutRead } from "./response.ts";

/** Makes one stream of a request's rounds: it starts once, ends once, and shows no call of Read. */
export class OneStream {
  readonly #emit: (event: StreamEvent) => void;
  #isFirstRound = true;
  /** The events that end this round. They reach the caller only if no round follows. */
  #closing: StreamEvent[] = [];
  readonly #indexes = new Numbering();
  #readTool: string | undefined;

  constructor(emit: (event: StreamEvent) => void) {
    this.#emit = emit;
  }

  push(event: StreamEvent, readTool: string | undefined): void {
    this.#readTool = readTool;
    if (event.type === "response_done") this.#closing.push(event);
    else if (event.type === "model") this.#pushRaw(event, objectOf(event.event));
    else if (event.type !== "response_started" || this.#isFirstRound) this.#emit(event);
  }

  /** Ends a round that was shown before it turned out to call only Read. */
  nextRound(): void {
    this.#closing = [];
    this.#indexes.endRound();
    this.#isFirstRound = false;
  }

  end(conversed: Conversed): void {
    const { recorded, response } = conversed.last;
    for (const event of recorded ? recordedEvents(response) : this.#closing)
      this.#emit(
        event.type === "response_done" ? { ...event, response: answerForCaller(event.response, conversed) } : event,
      );
  }

  #pushRaw(event: Extract<StreamEvent, { type: "model" }>, raw: JsonObject): void {
    const shown = Array.isArray(raw.choices) ? this.#chatChunk(raw) : this.#responsesEvent(raw);
    if (!shown) return;
    const passed = shown === raw ? event : { ...event, event: shown };
    if (this.#closing.length > 0 || finishReasonOf(raw)) this.#closing.push(passed);
    else this.#emit(passed);
  }

  #responsesEvent(raw: JsonObject): JsonObject | undefined {
    const isRead = ({ type, name }: JsonObject): boolean => type === "function_call" && name === this.#readTool;
    if (raw.output_index !== undefined) {
      const output_index = this.#indexFor(raw.output_index, isRead(objectOf(raw.item)));
      return output_index === undefined ? undefined : { ...raw, output_index };
    }
    if (!this.#isFirstRound && /^response\.(created|queued|in_progress)$/.test(String(raw.type))) return undefined;
    const response = objectOf(raw.response);
    const shown = withoutRead(response, this.#readTool);
    return shown === response ? raw : { ...raw, response: shown };
  }

  #chatChunk(raw: JsonObject): JsonObject {
    const choices = objectsOf(raw.choices).map((choice) => {
      const { tool_calls, ...delta } = objectOf(choice.delta);
      if (!tool_calls) return choice;
      const calls = objectsOf(tool_calls).flatMap((call) => {
        const { name } = objectOf(call.function);
        const index = this.#indexFor(call.index ?? 0, name !== undefined && name === this.#readTool);
        return index === undefined ? [] : [{ ...call, index }];
      });
      return { ...choice, delta: calls.length > 0 ? { ...delta, tool_calls: calls } : delta };
    });
    return { ...raw, choices };
  }

  #indexFor(index: Json, hidden: boolean): number | undefined {
    if (!this.#indexes.has(index)) this.#indexes.add(index, hidden);
    return this.#indexes.shown(index);
  }
}

/** A recorded answer as a stream. It has no raw events, since no provider sent any. */
function recordedEvents(response: unknown): StreamEvent[] {
  const { responseId: id = "", output, usage } = responseFromWire(response);
  const texts = output.flatMap((item) =>
    "role" in item && item.role === "assistant"
      ? item.content.flatMap((part) => (part.type === "output_text" ? [{ delta: part.text, itemId: item.id }] : []))
      : [],
  );
  return [
    { type: "response_started" },
    ...texts.map((text) => ({ type: "output_text_delta" as const, ...text })),
    { type: "response_done", response: { id, output, usage } } as StreamEvent,
  ];
}
