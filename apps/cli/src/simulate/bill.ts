import type { Prices } from "@runledger/events";
import { argumentTexts, termsOf } from "./terms.ts";

// Simulates a provider's billing. It sees only request bodies, and shares no estimate with the planner.

/** The totals of a replay. `cost` is in plain input tokens. */
export interface Totals {
  cost: number;
  requests: number;
  /** Requests that did not extend the one before. */
  breaks: number;
  summaries: number;
  /** Terms that the agent used again, and those of them that its prompt still held. */
  used: number;
  inView: number;
}

export function noTotals(): Totals {
  return { cost: 0, requests: 0, breaks: 0, summaries: 0, used: 0, inView: 0 };
}

export const BYTES_PER_TOKEN = 4;
const MEDIA_TOKENS = 1600;
/** In the order of a provider's cache. Each dialect has some of them. */
const PROMPT_FIELDS = ["tools", "system", "instructions", "systemInstruction", "messages", "input", "contents"];
/** Cache markers move from one request to the next, and a signature is not billed. */
const UNBILLED = new Set(["cache_control", "cacheControl", "signature", "thoughtSignature"]);
/** The fixed cost of a message's role, ids and tags, which is the same in every dialect. */
const MESSAGE_TOKENS = 4;
const FRAME_FIELDS = new Set(["type", "status", "id", "tool_use_id", "tool_call_id", "call_id", "toolCallId"]);
const MEDIA_FIELDS = new Set(["data", "image", "url", "image_url", "file_data"]);
const MEDIA_BYTES = /^(?:data:[\w/+.-]+;base64,)?[\w+/]{200}/;

/** One string of a prompt. */
interface Piece {
  text: string;
  /** The size of the prompt up to its end. */
  end: number;
  terms: readonly string[];
}

function tokensOf(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

/** Prices one session's requests under a cache that holds the last of them. */
export class Bill {
  readonly #totals: Totals;
  readonly #prices: Prices;
  readonly #pieces: Piece[] = [];
  /** How often each term occurs in the last prompt. */
  readonly #terms = new Map<string, number>();

  constructor(totals: Totals, prices: Prices) {
    this.#totals = totals;
    this.#prices = prices;
  }

  /** Prices a request whose answer went on to use the terms in `used`, and gives its size. */
  request(body: object, used: readonly string[], cold: boolean): number {
    const [totals, pieces] = [this.#totals, this.#pieces];
    const before = pieces.length;
    let shared = 0;
    let diverged = false;
    eachString(body, (text, key) => {
      if (!diverged && pieces[shared]?.text === text) return void shared++;
      if (!diverged) this.#dropFrom(shared);
      diverged = true;
      this.#add(text, key);
    });
    if (!diverged) this.#dropFrom(shared);

    const [cached, size] = [cold ? 0 : (pieces[shared - 1]?.end ?? 0), pieces.at(-1)?.end ?? 0];
    totals.cost += this.#prices.cacheRead * cached + this.#prices.cacheWrite * (size - cached);
    totals.requests++;
    if (shared < before) totals.breaks++;
    totals.used += used.length;
    totals.inView += used.filter((term) => this.#terms.get(term)).length;
    return size;
  }

  /** Prices a request for a summary, none of which is cached. */
  summary(prompt: string, answer: string): void {
    this.#totals.cost += tokensOf(prompt) + this.#prices.output * tokensOf(answer);
  }

  #add(text: string, key: string): void {
    const media = MEDIA_FIELDS.has(key) && MEDIA_BYTES.test(text);
    const frame = key === "role" ? MESSAGE_TOKENS : FRAME_FIELDS.has(key) && text.length < 100 ? 0 : undefined;
    const readable = media || key === "encrypted_content" ? [] : key === "arguments" ? argumentTexts(text) : [text];
    const terms = readable.flatMap(termsOf);
    for (const term of terms) this.#terms.set(term, (this.#terms.get(term) ?? 0) + 1);
    const end = (this.#pieces.at(-1)?.end ?? 0) + (frame ?? (media ? MEDIA_TOKENS : tokensOf(text)));
    this.#pieces.push({ text, end, terms });
  }

  #dropFrom(index: number): void {
    for (const { terms } of this.#pieces.splice(index))
      for (const term of terms) this.#terms.set(term, (this.#terms.get(term) ?? 0) - 1);
  }
}

function eachString(body: object, visit: (text: string, key: string) => void): void {
  const walk = (value: unknown, key: string): void => {
    if (typeof value === "string") visit(value, key);
    else if (Array.isArray(value)) for (const each of value) walk(each, key);
    else if (typeof value === "object" && value !== null) {
      for (const name in value) if (!UNBILLED.has(name)) walk(Reflect.get(value, name), name);
    }
  };
  for (const field of PROMPT_FIELDS) walk(Reflect.get(body, field), field);
}
