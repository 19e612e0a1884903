import {
  type CallPart,
  type Dialect,
  encodeText,
  isJsonObject,
  type JsonObject,
  type Outcome,
  sha256,
} from "@runledger/events";
import { parseJson } from "../json.ts";
import type { AssistantMessage, ToolResult } from "../prompt.ts";
import type { RenderTarget } from "../target.ts";
import { issuedIds } from "./native.ts";
import { cleanObject, cleanText } from "./text.ts";

export const PORTABLE_NAME = /^[A-Za-z0-9_-]+$/;

/** `text` in the characters that every provider takes in a name or id. */
export function portable(text: string, maxLength: number): string {
  return text.slice(0, maxLength).replace(/[^A-Za-z0-9_-]/g, "_");
}

/** Gives each call of a request a legal id of its own. An id depends on the calls before it alone. */
export class CallIds {
  readonly #dialect: Dialect;
  readonly #target: RenderTarget;
  readonly #maxLength: number;
  readonly #exactLength: number | undefined;
  readonly #keepsAll: boolean;
  readonly #used = new Set<string>();
  readonly #lastSuffix = new Map<string, number>();

  constructor(dialect: Dialect, target: RenderTarget) {
    this.#dialect = dialect;
    this.#target = target;
    this.#maxLength = target.capabilities.maxCallIdLength ?? Number.POSITIVE_INFINITY;
    this.#exactLength = target.capabilities.exactCallIdLength;
    this.#keepsAll = target.fragment?.keepCallIds === true;
  }

  /** Takes `id` unchanged, unless it is illegal or taken. */
  claim(id: string): boolean {
    if (this.#keepsAll) return this.reserve(id);
    if (id.length > this.#maxLength || !PORTABLE_NAME.test(id)) return false;
    if (this.#exactLength && (id.length !== this.#exactLength || /[_-]/.test(id))) return false;
    return this.reserve(id);
  }

  /** Takes an id that the provider made for a call of its own, whatever its form, unless it is taken. */
  reserve(id: string): boolean {
    if (this.#used.has(id)) return this.#keepsAll;
    this.#used.add(id);
    return true;
  }

  /** The id under which a call of `message` goes out. */
  assign({ id }: CallPart, message: AssistantMessage): string {
    if (id !== undefined && this.claim(id)) return id;
    if (id && cleanText(id) === id && issuedIds(this.#dialect, this.#target, message)) {
      if (this.reserve(id)) return id;
      // A model that counts its calls, as in `functions.shell:0`, imitates the ids that it is shown.
      const counted = /^(.*:)\d+$/.exec(id)?.[1];
      if (counted) return this.#firstFree(counted, (count) => `${counted}${count}`);
    }
    const stem = portable(id || "call", Math.min(this.#maxLength, 40) - 8);
    return this.#firstFree(stem, (suffix) => this.#numbered(stem, suffix));
  }

  #firstFree(stem: string, idOf: (suffix: number) => string): string {
    let suffix = (this.#lastSuffix.get(stem) ?? 0) + 1;
    while (this.#used.has(idOf(suffix))) suffix++;
    this.#used.add(idOf(suffix));
    this.#lastSuffix.set(stem, suffix);
    return idOf(suffix);
  }

  #numbered(stem: string, suffix: number): string {
    const id = `${stem}_${suffix}`;
    return this.#exactLength ? sha256(encodeText(id)).slice(0, this.#exactLength) : id;
  }
}

/** A call's arguments as an object. Any other text is shown whole under one key: nothing is guessed or cut. */
export function argumentsObject(call: CallPart): JsonObject {
  const parsed = parseArguments(call);
  return parsed ? cleanParsed(parsed, call.arguments) : cleanObject(wrapArguments(call));
}

/** `parsed`, cleaned for sending. It is copied only if its text, `json`, may hold a bad character. */
export function cleanParsed(parsed: JsonObject, json: string): JsonObject {
  return isClean(json) ? parsed : cleanObject(parsed);
}

/** A call's arguments as the JSON text of an object: the model's own text wherever that can be sent. */
export function argumentsText(call: CallPart): string {
  const text = call.arguments;
  const parsed = parseArguments(call);
  if (!parsed) return JSON.stringify(cleanObject(wrapArguments(call)));
  if (isClean(text)) return text;
  // Servers decode the text, so an escape can hide a bad character. It can also be half of a good pair.
  const clean = JSON.stringify(cleanObject(parsed));
  return text.isWellFormed() && clean === JSON.stringify(parsed) ? text : clean;
}

/** Whether JSON text is sure to hold nothing that `cleanText` would change. */
function isClean(json: string): boolean {
  return json.isWellFormed() && !/\\u(0000|d[89a-f])/i.test(json);
}

function parseArguments(call: CallPart): JsonObject | undefined {
  const value = call.freeform ? undefined : parseJson(call.arguments);
  return isJsonObject(value) ? value : undefined;
}

function wrapArguments(call: CallPart): JsonObject {
  if (call.freeform) return { input: call.arguments };
  return cleanText(call.arguments).trim() ? { invalid_arguments: call.arguments } : {};
}

const EMPTY_RESULT: Record<Outcome, string> = {
  ok: "[The tool returned no output.]",
  error: "[The tool failed and gave no output.]",
  "not-run": "[The tool was not run.]",
  unknown: "[The tool's outcome is unknown. It may have taken effect.]",
};

/** What stands in for a result that shows nothing. */
export function emptyResult({ outcome }: ToolResult, target: RenderTarget): string {
  return target.fragment?.asRecorded ? "" : EMPTY_RESULT[outcome];
}

/** The prefix of a failed result, for APIs that have no error flag. */
export const FAILED = "[The tool failed.]";

/** The result of a message's call at `index`. A missing one renders as an unknown outcome. */
export function resultAt(message: AssistantMessage, index: number): ToolResult {
  return message.results[index] ?? { outcome: "unknown", content: [] };
}
