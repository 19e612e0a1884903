import type { Prices } from "@runledger/events";
import { type Piece, tokensOf } from "./sizes.ts";

/** The totals of a replay. `cost` is in plain input tokens. */
export interface Totals {
  cost: number;
  /** The agent's recorded requests. Re-reads and summaries come on top. */
  requests: number;
  /** Requests that did not extend the one before. */
  breaks: number;
  summaries: number;
  /** Requests that had to wait for a summary. */
  waits: number;
  rereads: number;
  /** Terms that the agent used again, and those of them that its prompt still held. */
  used: number;
  inView: number;
}

function noTotals(): Totals {
  return { cost: 0, requests: 0, breaks: 0, summaries: 0, waits: 0, rereads: 0, used: 0, inView: 0 };
}

/** Prices one session's requests under a cache that holds the last of them. */
export class Bill {
  readonly totals = noTotals();
  readonly #prices: Prices;
  #cached: readonly Piece[] = [];
  /** How many pieces of the last prompt hold each term. */
  readonly #terms = new Map<string, number>();

  constructor(prices: Prices) {
    this.#prices = prices;
  }

  /** Prices a request, of which the cache gives at most `retained` tokens. Pieces are compared by identity. */
  request(prompt: readonly Piece[], retained = Infinity): void {
    const shared = this.#sharedWith(prompt);
    if (shared < this.#cached.length) this.totals.breaks++;
    this.#count(this.#cached.slice(shared), -1);
    this.#count(prompt.slice(shared), 1);
    this.#cached = prompt;
    this.#charge(prompt, Math.min(retained, tokensOf(prompt.slice(0, shared))));
  }

  /** Prices a summary request that starts like the last prompt, without changing what the cache holds. */
  extension(prompt: readonly Piece[]): void {
    this.#charge(prompt, tokensOf(prompt.slice(0, this.#sharedWith(prompt))));
  }

  /** Prices input that no cache holds or takes, and output. */
  plain(inputTokens: number, outputTokens: number): void {
    this.totals.cost += inputTokens + this.#prices.output * outputTokens;
  }

  /** Whether the last prompt held the term. */
  holds(term: string): boolean {
    return (this.#terms.get(term) ?? 0) > 0;
  }

  #sharedWith(prompt: readonly Piece[]): number {
    const differs = prompt.findIndex((piece, at) => piece !== this.#cached[at]);
    return differs === -1 ? prompt.length : differs;
  }

  #charge(prompt: readonly Piece[], cachedTokens: number): void {
    const { cacheRead, cacheWrite } = this.#prices;
    this.totals.cost += cacheRead * cachedTokens + cacheWrite * (tokensOf(prompt) - cachedTokens);
  }

  #count(pieces: readonly Piece[], by: number): void {
    for (const { terms } of pieces) for (const term of terms) this.#terms.set(term, (this.#terms.get(term) ?? 0) + by);
  }
}
