import { isJsonObject, type Problem } from "./json.ts";
import { LIMITS } from "./limits.ts";

/** A problem, and whether it is one of size. */
export type NonJson = Problem & { tooLarge?: true };

/** An object of at least this size is walked only once, however many references there are to it. */
const REMEMBERED_BYTES = 1024;
/**
 * Escapes are slow to count, so they are counted only past this size. Below it, even six bytes for each character stay
 * under the payload limit.
 */
const EXACT_AFTER_BYTES = LIMITS.payloadBytes / 8;
const SLICE_LENGTH = 1024 * 1024;

/**
 * The first thing in `value` that JSON text would lose or change. An `undefined` property counts as absent. It also
 * stops once that text would surely be over a payload's size, so shared references are never expanded.
 */
export function findNonJson(value: unknown): NonJson | undefined {
  return new Walk().check(value, 0);
}

class Walk {
  /** A lower bound on the text so far. */
  #bytes = 0;
  #known: Map<object, { bytes: number; depth: number }> | undefined;

  check(value: unknown, depth: number): NonJson | undefined {
    if (typeof value === "string") return this.#addText(value);
    if (value === null || typeof value === "boolean") return this.#add("true".length);
    if (typeof value === "number")
      return Number.isFinite(value) ? this.#add(String(value).length) : cannotHold(String(value));
    if (typeof value !== "object") return cannotHold(`a value of type ${typeof value}`);
    if (depth >= LIMITS.depth) return { path: [], message: `it is circular, or nested over ${LIMITS.depth} deep` };
    const known = this.#known?.get(value);
    if (known && depth <= known.depth) return this.#add(known.bytes);
    const before = this.#bytes;
    const problem = this.#add("{".length) ?? this.#checkMembers(value, depth + 1);
    const bytes = this.#bytes - before;
    if (bytes >= REMEMBERED_BYTES) this.#known = (this.#known ?? new Map()).set(value, { bytes, depth });
    return problem;
  }

  #checkMembers(value: object, depth: number): NonJson | undefined {
    if (!Array.isArray(value) && !isJsonObject(value))
      return cannotHold(`a ${value.constructor?.name ?? "class instance"}`);
    for (const [key, child] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      if (child === undefined && typeof key === "string") continue;
      this.#bytes += ",".length;
      const problem = (typeof key === "string" ? this.#addText(key) : undefined) ?? this.check(child, depth);
      // A size problem has no path, since no single member causes it. The path through a cycle is cut short.
      if (problem) return problem.tooLarge ? problem : { ...problem, path: [key, ...problem.path.slice(0, 15)] };
    }
    return undefined;
  }

  #addText(text: string): NonJson | undefined {
    const least = this.#bytes + text.length;
    const isNear = least > EXACT_AFTER_BYTES && least <= LIMITS.payloadBytes;
    return this.#add('""'.length + (isNear ? escapedBytes(text) : text.length));
  }

  #add(bytes: number): NonJson | undefined {
    this.#bytes += bytes;
    if (this.#bytes <= LIMITS.payloadBytes) return undefined;
    return { path: [], message: `it is over the limit of ${LIMITS.payloadBytes} bytes`, tooLarge: true };
  }
}

function cannotHold(what: string): NonJson {
  return { path: [], message: `JSON cannot hold ${what}` };
}

/** A slice at a time, so that the escaped text is never held whole. */
function escapedBytes(text: string): number {
  let bytes = 0;
  for (let from = 0, to = 0; from < text.length; from = to) {
    to = from + SLICE_LENGTH;
    if ((text.codePointAt(to - 1) ?? 0) > 0xffff) to++;
    bytes += Buffer.byteLength(JSON.stringify(text.slice(from, to))) - '""'.length;
  }
  return bytes;
}
