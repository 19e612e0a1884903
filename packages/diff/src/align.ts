// The longest common subsequence of two lists, by Hunt and Szymanski's method. Its work grows with the pairs of equal
// items, and not with the differences as that of the `diff` package does, so it can be bounded without giving up.
import { nextTurn, shouldYield } from "@runledger/events";
import type { Pair } from "./schemas.ts";

/** How many pairs of equal items are looked at. Lists of up to a thousand items never have more. */
const MAX_PAIRS = 1_000_000;

interface Link extends Pair<number> {
  previous: Link | undefined;
}

export interface Alignment {
  /** The indexes of equal items, rising on both sides. */
  matches: Pair<number>[];
  /** Not every pair was looked at, so a longer alignment may exist. */
  approximate: boolean;
}

export async function align(a: readonly string[], b: readonly string[], maxPairs = MAX_PAIRS): Promise<Alignment> {
  const places = new Map<string, { inB: number[]; seen: number }>();
  for (const [at, key] of b.entries()) {
    if (shouldYield()) await nextTurn();
    if (!places.get(key)?.inB.push(at)) places.set(key, { inB: [at], seen: 0 });
  }
  const pairs = a.reduce((sum, key) => sum + (places.get(key)?.inB.length ?? 0), 0);
  const reach = pairs > maxPairs ? Math.max(1, Math.floor(maxPairs / a.length)) : b.length;
  // For each length, the subsequence of that length which ends earliest in B.
  const ends: Link[] = [];
  for (const [at, key] of a.entries()) {
    if (shouldYield()) await nextTurn();
    const place = places.get(key);
    if (!place) continue;
    // Within the bound, the nth time that an item comes in A is tried with the times around the nth in B.
    const from = Math.max(0, Math.min(place.seen++ - (reach >> 1), place.inB.length - reach));
    for (const to of place.inB.slice(from, from + reach).reverse()) {
      const length = firstEndingFrom(ends, to);
      if (ends[length]?.b !== to) ends[length] = { a: at, b: to, previous: ends[length - 1] };
    }
  }
  const matches: Pair<number>[] = [];
  for (let link = ends.at(-1); link; link = link.previous) matches.push({ a: link.a, b: link.b });
  const most = [...places.values()].reduce((sum, { inB, seen }) => sum + Math.min(inB.length, seen), 0);
  return { matches: matches.reverse(), approximate: pairs > maxPairs && ends.length < most };
}

function firstEndingFrom(ends: readonly Link[], to: number): number {
  let [low, high] = [0, ends.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((ends[middle]?.b ?? to) < to) low = middle + 1;
    else high = middle;
  }
  return low;
}
