import { isJsonObject, type Json, setMember } from "./json.ts";
import { closingQuote, parseJsonText } from "./json-text.ts";

// JSON.parse rounds 64-bit ids, forgets that 1.0 was not 1, and moves keys that look like integers to the front.
// Values here stay plain, and a container notes what it lost under a symbol, which a spread copies with it.

const SPELLING = Symbol("spelling");

interface Spelling {
  /** By key, the original digits of numbers that `JSON.stringify` would write differently. */
  digits: Map<string, string>;
  /** The keys as they came, if an object cannot hold them in that order. */
  order?: string[];
}

type Container = (Json[] | Record<string, Json>) & { [SPELLING]?: Spelling };

const INDEX_KEY = /"\d{1,10}"\s*:/y;
const NUMBER = /-?\d[\d.eE+-]*/y;

/** `JSON.parse`, with what {@link stringifyExact} needs to write the same digits and the same order of keys. */
export function parseExact(text: string, what = "The JSON"): unknown {
  const plain = parseJsonText(text, what);
  if (typeof plain !== "object") return plain;
  // Each number or key that parsing would alter is rewritten as a string with this prefix, for `unmark` to find.
  const mark = `${Math.random().toString(36)}:`;
  let [marked, done] = ["", 0];
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    const isString = code === 0x22;
    if (!isString && code !== 0x2d && (code < 0x30 || code > 0x39)) continue;
    NUMBER.lastIndex = INDEX_KEY.lastIndex = at;
    const end = isString ? closingQuote(text, at) + 1 : at + (NUMBER.exec(text)?.[0].length ?? 1);
    const isLost = isString ? end - at <= 12 && INDEX_KEY.test(text) : isRespelt(text.slice(at, end));
    if (isLost) {
      marked += `${text.slice(done, at)}"${mark}${isString ? text.slice(at + 1, end - 1) : text.slice(at, end)}"`;
      done = end;
    }
    at = end - 1;
  }
  return done === 0 ? plain : unmark(JSON.parse(marked + text.slice(done)), mark);
}

/** The numbers in JSON text, as they are written. */
export function* numbersIn(text: string): Generator<string, void> {
  const token = /"|-?\d[\d.eE+-]*/g;
  for (let found = token.exec(text); found; found = token.exec(text)) {
    if (found[0] === '"') token.lastIndex = closingQuote(text, found.index) + 1;
    else yield found[0];
  }
}

/** A member's original digits, if it is a number that `JSON.stringify` would write differently. */
export function digitsOf(holder: object, key: string): string | undefined {
  const written = (holder as Container)[SPELLING]?.digits.get(key);
  return written !== undefined && finite(written) === Reflect.get(holder, key) ? written : undefined;
}

function isRespelt(digits: string): boolean {
  return String(Number(digits)) !== digits;
}

function unmark(value: Json, mark: string): Json {
  if (typeof value !== "object" || value === null) return value;
  const copy: Container = Array.isArray(value) ? [] : {};
  const digits = new Map<string, string>();
  const order: string[] = [];
  let isReordered = false;
  for (const [written, member = null] of Object.entries(value)) {
    const key = written.startsWith(mark) ? written.slice(mark.length) : written;
    isReordered ||= key !== written;
    order.push(key);
    const number = typeof member === "string" && member.startsWith(mark) ? member.slice(mark.length) : undefined;
    if (number !== undefined) digits.set(key, number);
    setMember(copy as Record<string, Json>, key, number === undefined ? unmark(member, mark) : finite(number));
  }
  if (isReordered || digits.size > 0) copy[SPELLING] = { digits, ...(isReordered && { order }) };
  return copy;
}

/** A payload cannot hold the Infinity that `1e999` parses to. */
function finite(digits: string): number {
  return Math.max(-Number.MAX_VALUE, Math.min(Number.MAX_VALUE, Number(digits)));
}

/** `JSON.stringify`, which writes what {@link parseExact} read with the digits and in the order that it had. */
export function stringifyExact(value: unknown, replacer?: (key: string, value: Json) => Json): string {
  if (!isSpelt(value)) return JSON.stringify(value, replacer) ?? "null";
  const { order = [] } = value[SPELLING] ?? {};
  const write = (key: string): string => digitsOf(value, key) ?? stringifyExact(Reflect.get(value, key), replacer);
  if (Array.isArray(value)) return `[${Array.from(value, (_, index) => write(String(index))).join()}]`;
  const keys = [...new Set([...order, ...Object.keys(value)])];
  const present = keys.filter((key) => Object.hasOwn(value, key) && value[key] !== undefined);
  return `{${present.map((key) => `${JSON.stringify(key)}:${write(key)}`).join()}}`;
}

/** Whether a value, at any depth, has digits or a key order that {@link parseExact} noted. */
function isSpelt(value: unknown, depth = 0): value is Container {
  if (typeof value !== "object" || value === null) return false;
  if (SPELLING in value) return true;
  if (depth > 1024) throw new TypeError("The value is circular, or nested too deeply.");
  if (Array.isArray(value)) return value.some((each) => isSpelt(each, depth + 1));
  if (!isJsonObject(value)) return false;
  for (const key in value) if (isSpelt(value[key], depth + 1)) return true;
  return false;
}
