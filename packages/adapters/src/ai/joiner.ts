import type { Conversed } from "../core/converse.ts";
import { ending } from "./call.ts";
import type { StreamPart } from "./spec.ts";

const PREAMBLE = new Set(["stream-start", "response-metadata", "raw", "ping"]);

/** Joins the streams of a call's rounds into one, without the calls of Read. */
export class Joiner {
  /** Whether the caller has had any part. Until then a failure is the call's, not the stream's. */
  begun = false;
  readonly #emit: (part: StreamPart) => void;
  readonly #hidden = new Set<string>();
  readonly #waiting: StreamPart[] = [];
  #started = false;
  #finish: Extract<StreamPart, { type: "finish" }> | undefined;
  readonly #structured: boolean;
  /** In a structured answer, a round's text until it shows itself to be JSON. Words on the way to Read would spoil that. */
  #text: StreamPart[] | undefined;

  constructor(emit: (part: StreamPart) => void, structured: boolean) {
    this.#emit = emit;
    this.#structured = structured;
    this.#text = structured ? [] : undefined;
  }

  push(part: StreamPart, readTool: string | undefined): void {
    if (part.type === "finish") {
      this.#finish = part;
      this.#hidden.clear();
    } else if (this.#text && part.type.startsWith("text-")) {
      const isFirst = !this.#text.some((each) => each.type === "text-delta" && each.delta.trim());
      this.#text.push(part);
      if (isFirst && part.type === "text-delta" && /^\s*[[{]/.test(part.delta)) this.#releaseText();
    } else if (this.#shows(part, readTool)) {
      if (part.type === "tool-input-start" || part.type === "tool-call") this.#releaseText();
      this.#pass(part);
    }
  }

  endRound(more: boolean): void {
    if (!more) this.#releaseText();
    else if (this.#structured) this.#text = [];
  }

  #releaseText(): void {
    for (const part of this.#text ?? []) this.#pass(part);
    this.#text = undefined;
  }

  /** From 6.0.260 the SDK runs tools on `finish`, so it comes once all is recorded and Read has been answered. */
  end(conversed: Conversed): void {
    if (this.#finish) this.#pass(ending(this.#finish, conversed));
  }

  #shows(part: StreamPart, readTool: string | undefined): boolean {
    switch (part.type) {
      case "stream-start": {
        const isFirst = !this.#started;
        this.#started = true;
        return isFirst;
      }
      case "tool-input-start":
        if (part.toolName === readTool) this.#hidden.add(part.id);
        return part.toolName !== readTool;
      case "tool-input-delta":
      case "tool-input-end":
        return !this.#hidden.has(part.id);
      case "tool-call":
        return part.toolName !== readTool;
      default:
        return true;
    }
  }

  #pass(part: StreamPart): void {
    this.#waiting.push(part);
    this.begun ||= !PREAMBLE.has(part.type);
    if (this.begun) for (const each of this.#waiting.splice(0)) this.#emit(each);
  }
}
