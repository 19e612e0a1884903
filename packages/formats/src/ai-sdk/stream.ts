import type { JsonObject } from "@runledger/events";
import { fieldsUnder, pick } from "../json.ts";
import { type Assembly, append, entry, type StreamEventKind, textIn, update } from "../parsing/stream.ts";

export class AiSdkAssembly implements Assembly {
  complete = false;
  readonly #result: JsonObject = { finishReason: { unified: "other" }, warnings: [] };
  readonly #content: JsonObject[] = [];
  /** Parts that are still being written, by kind and id. An id can be used again once its part has ended. */
  readonly #open = new Map<string, JsonObject>();

  push(event: JsonObject): StreamEventKind {
    const { type, ...fields } = event;
    const [, kind, step] = /^(text|reasoning|tool-input)-(start|delta|end)$/.exec(textIn(type)) ?? [];
    if (kind) return this.#write(kind, step, fields);
    switch (type) {
      case "stream-start":
        update(this.#result, fields);
        return "preamble";
      case "response-metadata":
        this.#result.response = { ...fieldsUnder(this.#result, "response"), ...fields };
        return "preamble";
      case "raw":
      case "ping":
        return "preamble";
      case "finish":
        update(this.#result, fields);
        // With no content either, it is an empty response, which is recovered from in another way.
        this.complete = givesReason(fields) || this.#content.length === 0;
        return "end";
      case "tool-call": {
        const key = `tool-input ${textIn(event.toolCallId)}`;
        const written = this.#open.get(key);
        this.#open.delete(key);
        if (written) update(written, event);
        else this.#content.push(event);
        return "output";
      }
      default:
        this.#content.push(event);
        // Version 7 passes on the event that opens an answer, which shows nothing.
        return event.kind === "anthropic.message_start" ? "preamble" : "output";
    }
  }

  response(): JsonObject {
    // An adapter that knows an answer's exact parts only at its end gives them in `finish`.
    return { ...this.#result, content: this.#result.content ?? this.#content };
  }

  #write(kind: string, step: string | undefined, fields: JsonObject): StreamEventKind {
    const isCall = kind === "tool-input";
    const key = `${kind} ${textIn(fields.id)}`;
    const part = entry(this.#open, key, () => {
      const named = {
        toolCallId: fields.id,
        toolName: "",
        ...pick(fields, ["toolName", "providerExecuted", "dynamic"]),
      };
      const started: JsonObject = isCall ? { type: "tool-call", ...named, input: "" } : { type: kind, text: "" };
      this.#content.push(started);
      return started;
    });
    if (step === "delta") append(part, isCall ? "input" : "text", fields.delta);
    // A signature comes on a later event than the id that it belongs with.
    const metadata = fieldsUnder(fields, "providerMetadata");
    for (const provider of Object.keys(metadata)) {
      const before = fieldsUnder(part, "providerMetadata");
      part.providerMetadata = {
        ...before,
        [provider]: { ...fieldsUnder(before, provider), ...fieldsUnder(metadata, provider) },
      };
    }
    // A call stays open until the `tool-call` that replaces it.
    if (step === "end" && !isCall) this.#open.delete(key);
    return !isCall && part.text === "" ? "preamble" : "output";
  }
}

/** Whether `finish` has the provider's own reason. The SDK also sends `finish` for a cut stream, but without one. */
function givesReason(finish: JsonObject): boolean {
  const { unified, raw } = fieldsUnder(finish, "finishReason");
  return unified !== "interrupted" && (unified !== "other" || Boolean(raw));
}
