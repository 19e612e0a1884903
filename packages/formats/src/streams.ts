import { type Dialect, type Json, parseExact, stringifyExact } from "@runledger/events";
import { AiSdkAssembly } from "./ai-sdk/stream.ts";
import { checkAnswerSize } from "./answer-text.ts";
import { AnthropicAssembly } from "./anthropic/stream.ts";
import { throwIfError } from "./errors/carried.ts";
import { CutStreamError, EmptyResponseError } from "./errors/failure.ts";
import { GeminiAssembly } from "./gemini/stream.ts";
import { lookUp } from "./look-up.ts";
import { OpenAIChatAssembly } from "./openai-chat/stream.ts";
import { OpenAIResponsesAssembly } from "./openai-responses/stream.ts";
import { instanceAt, jsonTextAt, objectAt } from "./parsing/fields.ts";
import type { Assembly, StreamEventKind } from "./parsing/stream.ts";

/** How far a stream has come. */
export interface StreamProgress {
  /** A `whole` answer may still be followed by its usage, and a `closed` one by nothing. */
  stage: "open" | "whole" | "closed";
  /** How many events have added to the answer. */
  steps: number;
}

export interface StreamAssembler {
  /** Takes the next event, and throws if it is an error. Every event after the first `end` is an `end` too. */
  push(event: unknown): StreamEventKind;
  /** Called for `[DONE]`, which is not an event. It completes a Chat stream even if no chunk had a finish reason. */
  done(): void;
  progress(): StreamProgress;
  /** A copy of what has come so far, as the response that `parseResponse` takes. */
  response(): unknown;
  /** Throws if the stream was empty or was cut. */
  finish(): void;
}

const ASSEMBLIES: Record<Dialect, new () => Assembly> = {
  anthropic: AnthropicAssembly,
  "openai-chat": OpenAIChatAssembly,
  "openai-responses": OpenAIResponsesAssembly,
  gemini: GeminiAssembly,
  "ai-sdk": AiSdkAssembly,
};

/** Builds a response from the events of a stream, as the dialect's official client yields them. */
export function assembleStream(dialect: Dialect): StreamAssembler {
  const assembly = new (lookUp(ASSEMBLIES, dialect, "assemble a stream in"))();
  let count = 0;
  let steps = 0;
  let length = 0;
  let ended = false;
  return {
    push(event: unknown): StreamEventKind {
      const path = `stream[${count++}]`;
      const fields = { ...instanceAt(event, path) };
      throwIfError(dialect, fields);
      const text = jsonTextAt(fields, path, asJson);
      // A client library may have read the bytes, so they are counted here too.
      length += text.length;
      checkAnswerSize(length);
      const kind = assembly.push(objectAt(parseExact(text), path));
      if (kind !== "preamble") steps++;
      ended ||= kind === "end";
      return ended ? "end" : kind;
    },
    done: (): void => assembly.done?.(),
    progress: () => ({ stage: assembly.complete ? (assembly.mayTrail ? "whole" : "closed") : "open", steps }),
    response: (): unknown => parseExact(stringifyExact(assembly.response(), asJson)),
    finish(): void {
      if (count === 0) throw new EmptyResponseError();
      if (!assembly.complete) throw new CutStreamError();
    },
  };
}

/** The AI SDK's parts may hold bytes and errors. */
function asJson(this: Record<string, unknown>, key: string, value: Json): Json {
  const original = this[key];
  if (original instanceof Uint8Array) return Buffer.from(original).toString("base64");
  return original instanceof Error ? original.message : value;
}
