import { type EventType, isEventType, isJsonObject, type NewEvent, RunledgerError } from "@runledger/events";
import { changeArguments, changeTexts } from "./fields.ts";

/**
 * Gives the text to record in the place of `text`, which is on its way into an event of that `type`. It must give the
 * same for the same text each time. Put `marker` where a secret was: a call that repeats it is then not run.
 */
export type Redact = (text: string, context: { type: EventType; marker: string }) => string;

const MARKER = "[REDACTED: not a real value]";

/** Runs the application's hook over what is about to be recorded. Without a hook, it changes nothing. */
export class Redactor {
  readonly #hook: Redact | undefined;

  constructor(hook?: Redact) {
    this.#hook = hook;
  }

  get isActive(): boolean {
    return this.#hook !== undefined;
  }

  text(type: EventType, text: string): string {
    const hook = this.#hook;
    if (!hook || text === "") return text;
    let result: unknown;
    try {
      result = hook(text, { type, marker: MARKER });
    } catch (cause) {
      // The hook's own message may quote the text.
      throw failed(type, "threw", { cause });
    }
    if (typeof result === "string") return result;
    if (!(result instanceof Promise)) throw failed(type, "returned no string");
    result.catch(() => undefined);
    throw failed(type, "returned a promise, not a string,");
  }

  payload<P>(type: EventType, payload: P): P {
    return this.#hook ? changeTexts(type, payload, (text) => this.text(type, text)) : payload;
  }

  /** The event need not be valid. */
  event<E extends NewEvent<EventType>>(event: E): E {
    if (!this.#hook || typeof event?.type !== "string" || !isEventType(event.type)) return event;
    const { type, payload } = event;
    return isJsonObject(payload) ? { ...event, payload: this.payload(type, payload) } : event;
  }

  arguments(call: { arguments: string; freeform?: true }): string {
    return this.#hook ? changeArguments(call, (text) => this.text("model.responded", text)) : call.arguments;
  }

  /** JSON text with the hook run over each of its strings. */
  json(text: string): string {
    return this.#hook ? changeArguments({ arguments: text }, (each) => this.text("model.requested", each)) : text;
  }

  /** Whether a model has copied the marker into this text. */
  isMarked(text: string): boolean {
    return this.isActive && text.includes(MARKER);
  }
}

function failed(type: EventType, how: string, options?: ErrorOptions): RunledgerError {
  const message = `The \`redact\` hook ${how} on the text of a ${type} event, so that text was not stored. Mend the hook.`;
  return new RunledgerError("redaction_failed", message, options);
}
