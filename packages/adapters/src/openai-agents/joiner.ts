import type { StreamEvent } from "@openai/agents";
import type { Json, JsonObject } from "@runledger/events";
import { objectOf, objectsOf, RoundJoiner } from "@runledger/formats";
import type { Forwarded } from "@runledger/requests";
import { answerForCaller, finishReasonOf, responseFromWire, withoutRead } from "./response.ts";

/** Joins the SDK's events. The raw events inside them keep the provider's ids and text, unlike an HTTP client's. */
export class AgentsJoiner extends RoundJoiner<StreamEvent> {
  push(event: StreamEvent, readTool: string | undefined): StreamEvent[] {
    if (event.type === "response_done") {
      this.closing.push(event);
      return [];
    }
    if (event.type !== "model") return event.type !== "response_started" || this.isFirstRound ? [event] : [];
    const raw = objectOf(event.event);
    const shown = Array.isArray(raw.choices) ? this.#chatChunk(raw, readTool) : this.#responsesEvent(raw, readTool);
    const passed = shown === raw ? event : { ...event, event: shown };
    return !shown || this.holdIfClosing(passed, finishReasonOf(raw)) ? [] : [passed];
  }

  /** Ends the last round, once the call is recorded. */
  end(forwarded: Forwarded): StreamEvent[] {
    const { recorded, response } = forwarded.last;
    return (recorded ? recordedEvents(response) : this.endRound(false)).map((event) =>
      event.type === "response_done" ? { ...event, response: answerForCaller(event.response, forwarded) } : event,
    );
  }

  #responsesEvent(raw: JsonObject, readTool: string | undefined): JsonObject | undefined {
    const isRead = ({ type, name }: JsonObject): boolean => type === "function_call" && name === readTool;
    if (raw.output_index !== undefined) {
      const output_index = this.#indexFor(raw.output_index, isRead(objectOf(raw.item)));
      return output_index === undefined ? undefined : { ...raw, output_index };
    }
    if (!this.isFirstRound && /^response\.(created|queued|in_progress)$/.test(String(raw.type))) return undefined;
    const response = objectOf(raw.response);
    const shown = withoutRead(response, readTool);
    return shown === response ? raw : { ...raw, response: shown };
  }

  #chatChunk(raw: JsonObject, readTool: string | undefined): JsonObject {
    const choices = objectsOf(raw.choices).map((choice) => {
      const { tool_calls, ...delta } = objectOf(choice.delta);
      if (!tool_calls) return choice;
      const calls = objectsOf(tool_calls).flatMap((call) => {
        const { name } = objectOf(call.function);
        const index = this.#indexFor(call.index ?? 0, name !== undefined && name === readTool);
        return index === undefined ? [] : [{ ...call, index }];
      });
      return { ...choice, delta: calls.length > 0 ? { ...delta, tool_calls: calls } : delta };
    });
    return { ...raw, choices };
  }

  #indexFor(index: Json, hidden: boolean): number | undefined {
    if (!this.indexes.has(index)) this.indexes.add(index, hidden);
    return this.indexes.shown(index);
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
