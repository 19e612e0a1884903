import type { StreamEvent, StreamEventResponseCompleted } from "@openai/agents";
import type { Json, JsonObject } from "@runledger/events";
import { objectOf, objectsOf } from "@runledger/formats";
import { Numbering } from "../core/numbering.ts";
import { type Answer, answerForCaller, finishReasonOf } from "./response.ts";

/** Makes one stream of a request's rounds: it starts once, ends once, and shows no call of Read. */
export class OneStream {
  readonly #emit: (event: StreamEvent) => void;
  readonly #earlier: Answer[] = [];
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
    else if (event.type !== "response_started" || this.#earlier.length === 0) this.#emit(event);
  }

  endRound(more: boolean): void {
    const isDone = (event: StreamEvent): event is StreamEventResponseCompleted => event.type === "response_done";
    const closing = this.#closing.splice(0);
    this.#indexes.endRound();
    if (more) this.#earlier.push(...closing.filter(isDone).map(({ response }) => response));
    else {
      for (const event of closing)
        this.#emit(
          isDone(event)
            ? { ...event, response: answerForCaller(event.response, this.#earlier, this.#readTool) }
            : event,
        );
    }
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
    if (this.#earlier.length > 0 && /^response\.(created|queued|in_progress)$/.test(String(raw.type))) return undefined;
    const response = objectOf(raw.response);
    const output = objectsOf(response.output);
    return output.some(isRead)
      ? { ...raw, response: { ...response, output: output.filter((item) => !isRead(item)) } }
      : raw;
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
