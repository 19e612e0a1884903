import { findNonJson, isJsonObject, type Json } from "@runledger/events";
import { parseJson } from "../json.ts";

/** All that an error says, through every layer that wraps it. */
export interface Evidence {
  /** The provider's own words, or else the outermost error's. */
  message: string | undefined;
  /** Every message, one to a line. */
  text: string;
  /** Every code, type and class name, one to a line. */
  codes: string;
  status: number | undefined;
  raw: Json | undefined;
  /** The response is known to have had no body. */
  bodiless: boolean;
  /** The fields in `FACTS` and the headers in `HEADERS`, by name. The outermost of each counts. */
  facts: Map<string, string>;
  /** The quotas that Google says were exceeded. */
  quotas: { id: string; value: number }[];
}

const MAX_DEPTH = 24;
const MAX_VALUES = 500;
const MAX_MESSAGE_LENGTH = 8000;

const CODES = ["name", "type", "__type", "code", "status", "error_code", "lc_error_code", "stop_reason", "stopReason"];
const MESSAGES = ["message", "Message", "msg", "originalMessage"];
const FACTS = ["param", "retryDelay", "n_ctx", "n_prompt_tokens"];
const HEADERS = ["retry-after-ms", "retry-after", "x-should-retry"];
/** Where clients keep the body of a response. The whole of it comes before the part that some keep in `error`. */
const BODIES = ["responseBody", "text", "body"];
const INNER = ["error", "data", "detail", "details", "errorDetails", "violations", "metadata", "raw", "errors"];
const WRAPPED = ["response", "$response", "$metadata", "cause"];
/** Keys which show that an object is more than an error body. It may hold credentials, so it is not recorded. */
const PRIVATE =
  /^(\w*headers|url|request|requestBodyValues|config|\$?response|\$metadata|instructions|input|output|choices|stack)$/i;

/** A getter or a proxy may throw. */
function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function field(holder: unknown, key: string): unknown {
  return typeof holder === "object" && holder !== null ? attempt(() => Reflect.get(holder, key)) : undefined;
}

function header(headers: unknown, name: string): unknown {
  const get = field(headers, "get");
  if (typeof get === "function") return get.call(headers, name);
  return isJsonObject(headers) ? Object.entries(headers).find(([key]) => key.toLowerCase() === name)?.[1] : undefined;
}

/** The JSON object or array in a message, and the words around it. */
function embeddedJson(text: string): { json: Json; words: string } | undefined {
  if (text.startsWith('"')) {
    const json = parseJson(text);
    if (json !== undefined) return { json, words: "" };
  }
  for (const [opening, closing] of [
    [/\[\s*\{/, "]"],
    [/\{\s*"/, "}"],
  ] as const) {
    const start = text.search(opening);
    const end = text.lastIndexOf(closing) + 1;
    const json = start >= 0 && start <= text.indexOf("{") ? parseJson(text.slice(start, end)) : undefined;
    if (json !== undefined) return { json, words: text.slice(0, start) + text.slice(end) };
  }
  return undefined;
}

function isBody(value: object): boolean {
  const plain = Array.isArray(value) || isJsonObject(value);
  return plain && !Object.keys(value).some((key) => PRIVATE.test(key)) && !findNonJson(value);
}

class Collector {
  readonly found: Evidence = {
    message: undefined,
    text: "",
    codes: "",
    status: undefined,
    raw: undefined,
    bodiless: false,
    facts: new Map(),
    quotas: [],
  };
  readonly #seen = new Set<unknown>();
  /** Whether `message` came from a body. */
  #quoted = false;

  visit(value: unknown, depth: number, inBody: boolean): void {
    if (depth > MAX_DEPTH || this.#seen.size > MAX_VALUES || this.#seen.has(value)) return;
    if (typeof value === "string") this.#text(value, depth, inBody);
    if (typeof value !== "object" || value === null) return;
    this.#seen.add(value);
    const isFirstBody = this.found.raw === undefined && attempt(() => isBody(value) && Object.keys(value).length > 0);
    if (isFirstBody)
      this.found.raw = parseJson(JSON.stringify(value, (key, each) => (PRIVATE.test(key) ? undefined : each)));
    const inner = (each: unknown, body = inBody || isFirstBody === true): void => this.visit(each, depth + 1, body);
    attempt(() => {
      if (!Array.isArray(value)) this.#object(value, inner);
      else for (const each of value.slice(0, MAX_VALUES)) inner(each);
    });
  }

  #text(text: string, depth: number, inBody: boolean): void {
    const nested = embeddedJson(text);
    const words = (nested?.words ?? text).slice(0, MAX_MESSAGE_LENGTH).trim();
    if (words) {
      this.found.text += `${words}\n`;
      // A gateway's words wrap those of the provider behind it, so of a body's messages the last is kept.
      if (inBody && !nested) this.found.message = words;
      else if (!this.#quoted) this.found.message ??= text.slice(0, MAX_MESSAGE_LENGTH);
      this.#quoted ||= inBody && !nested;
    }
    if (nested) this.visit(nested.json, depth + 1, true);
  }

  #object(value: object, inner: (each: unknown, inBody?: boolean) => void): void {
    // Of a series of retries, only the last says how things stand.
    const last = field(value, "lastError");
    if (last) {
      inner(last);
      return;
    }
    this.#scalars(value);
    for (const key of BODIES) {
      const body = field(value, key);
      if (body === "") this.found.bodiless = true;
      // A Responses object has its output settings under `text`.
      if (key === "text" && typeof body !== "string") continue;
      inner(body, true);
      if (body && typeof body === "string") this.found.raw ??= body.slice(0, MAX_MESSAGE_LENGTH);
    }
    for (const key of MESSAGES) inner(field(value, key));
    for (const key of INNER) inner(field(value, key));
    for (const key of Object.keys(value).filter(isExceptionKey)) {
      this.found.codes += `${key}\n`;
      inner(field(value, key));
    }
    for (const key of WRAPPED) {
      // These fields wrap the request or the response, so they are searched but never taken as the error body.
      const wrapped = field(value, key);
      if (key === "cause" || typeof wrapped !== "object" || wrapped === null) inner(wrapped);
      else if (!this.#seen.has(wrapped)) {
        this.#seen.add(wrapped);
        this.#object(wrapped, inner);
      }
    }
  }

  #scalars(value: object): void {
    const { found } = this;
    for (const code of [attempt(() => value.constructor.name), ...CODES.map((key) => field(value, key))]) {
      if (typeof code === "string") found.codes += `${code.slice(0, 200)}\n`;
    }
    for (const key of ["status", "statusCode", "status_code", "httpStatusCode", "code"]) {
      const status = field(value, key);
      if (isScalar(status) && /^[45]\d\d$/.test(String(status))) found.status ??= Number(status);
    }
    const note = (name: string, fact: unknown): void => {
      if (isScalar(fact) && !found.facts.has(name)) found.facts.set(name, String(fact));
    };
    for (const name of FACTS) note(name, field(value, name));
    const location = field(value, "loc");
    if (Array.isArray(location)) note("param", location.at(-1));
    const headers = field(value, "headers") ?? field(value, "responseHeaders");
    for (const name of HEADERS)
      note(
        name,
        attempt(() => header(headers, name)),
      );
    const id = field(value, "quotaId");
    if (typeof id === "string") found.quotas.push({ id, value: Number(field(value, "quotaValue")) });
  }
}

function isScalar(value: unknown): value is string | number {
  return typeof value === "string" || typeof value === "number";
}

/** Bedrock names an error in a stream by the key that holds it. */
export function isExceptionKey(key: string): boolean {
  return /^[a-z]\w*Exception$/.test(key);
}

export function gatherEvidence(error: unknown): Evidence {
  const collector = new Collector();
  attempt(() => collector.visit(error, 0, false));
  return collector.found;
}

/** The number that the first matching pattern captures. In a pattern, `#` stands for it. */
export function numberIn(text: string, ...patterns: RegExp[]): number | undefined {
  for (const { source } of patterns) {
    const digits = new RegExp(source.replace("#", "(?<![\\d,.])(\\d{1,3}(?:,\\d{3})+|\\d+)"), "i").exec(text)?.[1];
    const number = Number(digits?.replaceAll(",", ""));
    if (Number.isSafeInteger(number)) return number;
  }
  return undefined;
}
