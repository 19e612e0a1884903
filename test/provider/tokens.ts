import { createHash } from "node:crypto";
import { countTokens as countExactly } from "gpt-tokenizer/encoding/o200k_base";
import { LRUCache } from "lru-cache";

// Merging is quadratic in the length of a word, so the tokenizer never sees more than this at once.
const SLICE_CHARS = 1024;
const AS_PLAIN_TEXT = { disallowedSpecial: new Set<string>() };
// Keyed by digest: V8 hashes a long string by its length alone, and the keys would keep every text alive.
const counts = new LRUCache<string, number>({ max: 200_000 });

export function digest(...texts: string[]): string {
  const hash = createHash("sha256");
  for (const text of texts) hash.update(`${text.length}:`).update(text);
  return hash.digest("base64");
}

/** Tokens by o200k. */
export function countTokens(text: string, key: string = digest(text)): number {
  let total = counts.get(key);
  if (total !== undefined) return total;
  total = 0;
  for (let start = 0; start < text.length; ) {
    const slice = nextSlice(text, start);
    total += countExactly(slice, AS_PLAIN_TEXT);
    start += slice.length;
  }
  counts.set(key, total);
  return total;
}

/** Ends before a space where it can, because a token starts there anyway. */
function nextSlice(text: string, start: number): string {
  const slice = text.slice(start, start + SLICE_CHARS);
  if (start + SLICE_CHARS >= text.length) return slice;
  const space = slice.lastIndexOf(" ");
  if (space > 0) return slice.slice(0, space);
  return /[\ud800-\udbff]$/.test(slice) ? slice.slice(0, -1) : slice;
}
