import { createHash } from "node:crypto";
import { stringifyExact } from "@runledger/events";
import { deepCopy } from "./deep-copy.ts";
import { kept } from "./render-cache.ts";

/** One string of a whole body would get pages of its own from the system each time, which costs as much as hashing it. */
const CHUNKS_PER_RUN = 256;
const LONG_TEXT = 1024;
const NOT_PLAIN_ASCII = /[^ !#-[\]-~]/;

/** What each body that was handed out is a copy of. */
const drafts = new WeakMap<object, object>();

/** A copy of a renderer's draft that is the caller's to change. The draft shares its pieces with other requests. */
export function handOut<Body extends object>(draft: Body): Body {
  const body = deepCopy(draft);
  drafts.set(body, draft);
  return body;
}

const texts = new WeakMap<object, string>();

/** Spares {@link bodyBytes} writing a body whose JSON text is known. */
export function noteBodyText(body: object, text: string): void {
  texts.set(body, text);
}

/** The body's JSON text as UTF-8. It must be as it was rendered or noted, because its draft or its text stands in for it. */
export function bodyBytes(body: object): Buffer {
  if (!drafts.has(body)) return Buffer.from(texts.get(body) ?? stringifyExact(body));
  const runs = serialise(body);
  const bytes = Buffer.allocUnsafe(lengthOf(runs));
  let end = 0;
  for (const run of runs) end += bytes.write(run, end, "latin1");
  return bytes;
}

/** The length and SHA-256 of `bodyBytes(body)`. */
export function bodyDigest(body: object): { bytes: number; hash: string } {
  const runs = serialise(body);
  const hash = createHash("sha256");
  for (const run of runs) hash.update(run, "latin1");
  return { bytes: lengthOf(runs), hash: hash.digest("hex") };
}

function lengthOf(runs: readonly string[]): number {
  return runs.reduce((sum, run) => sum + run.length, 0);
}

// JSON is held as strings of one character for each UTF-8 byte. They join at the speed of a copy, and thousands of
// small buffers would each cost an allocation, or keep a pool alive.
function serialise(body: object): string[] {
  const draft = drafts.get(body);
  if (!draft) return [jsonOf(body)];
  const chunks: string[] = [];
  write(draft, chunks);
  const runs: string[] = [];
  for (let at = 0; at < chunks.length; at += CHUNKS_PER_RUN) runs.push(chunks.slice(at, at + CHUNKS_PER_RUN).join(""));
  return runs;
}

function write(value: unknown, chunks: string[]): void {
  if (typeof value !== "object" || value === null) {
    // This is for base64, which is long and is not kept.
    if (typeof value === "string" && value.length > LONG_TEXT && !NOT_PLAIN_ASCII.test(value))
      chunks.push('"', value, '"');
    else chunks.push(jsonOf(value));
    return;
  }
  const json = keptJson(value);
  if (json !== undefined) chunks.push(json);
  else if (Array.isArray(value)) {
    chunks.push("[");
    for (let at = 0; at < value.length; at++) {
      if (at > 0) chunks.push(",");
      write(value[at], chunks);
    }
    chunks.push("]");
  } else {
    let separator = "";
    chunks.push("{");
    for (const [key, child] of Object.entries(value)) {
      if (child === undefined) continue;
      chunks.push(separator, jsonOf(key), ":");
      separator = ",";
      write(child, chunks);
    }
    chunks.push("}");
  }
}

function keptJson(piece: object): string | undefined {
  const known = kept.json.get(piece);
  if (known !== null) return known;
  const json = jsonOf(piece);
  kept.json.set(piece, json);
  kept.bytes += json.length;
  return json;
}

function jsonOf(value: unknown): string {
  const json = JSON.stringify(value) ?? "null";
  return Buffer.byteLength(json) === json.length ? json : Buffer.from(json).toString("latin1");
}
