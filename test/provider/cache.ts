import { LRUCache } from "lru-cache";
import type { Prefix } from "./prompt.ts";
import type { Usage } from "./types.ts";

export const CACHE_MS = 5 * 60_000;
const LOOK_BACK_BLOCKS = 20;

/** An exact-prefix cache, by whole blocks. */
export class PrefixCache {
  readonly #expiries = new LRUCache<string, number>({ max: 50_000 });

  /** With `byMarker`, only marked prefixes are written, and only those near a marker are found. */
  use(prefixes: Prefix[], byMarker: boolean, minTokens: number, now: number): Pick<Usage, "cacheRead" | "cacheWrite"> {
    let cacheRead = 0;
    let stored = 0;
    let marker = Number.POSITIVE_INFINITY;
    for (const [index, { key, tokens, cacheMs }] of [...prefixes.entries()].reverse()) {
      if (tokens < minTokens) break;
      const marked = !byMarker || cacheMs !== undefined;
      if (marked) marker = index;
      const hit = marker - index <= LOOK_BACK_BLOCKS && (this.#expiries.get(key) ?? now) > now;
      if (hit) cacheRead ||= tokens;
      if (!marked) continue;
      stored ||= tokens;
      this.#expiries.set(key, now + (cacheMs ?? CACHE_MS));
    }
    return { cacheRead, cacheWrite: byMarker ? stored - cacheRead : 0 };
  }
}
