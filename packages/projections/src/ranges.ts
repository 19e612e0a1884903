import type { SeqRanges } from "@runledger/events";

/** `ranges` are in order, and do not overlap. */
export function inRanges(ranges: SeqRanges | undefined = [], seq: number): boolean {
  let [low, high] = [0, ranges.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((ranges[middle]?.[1] ?? 0) < seq) low = middle + 1;
    else high = middle;
  }
  return (ranges[low]?.[0] ?? Infinity) <= seq;
}

export function joinRanges(...all: (SeqRanges | undefined)[]): SeqRanges {
  const joined: SeqRanges = [];
  for (const [from, to] of all.flatMap((ranges) => ranges ?? []).sort(([a], [b]) => a - b)) {
    const last = joined.at(-1);
    if (last && from <= last[1] + 1) last[1] = Math.max(last[1], to);
    else joined.push([from, to]);
  }
  return joined;
}

export function withoutRanges(ranges: SeqRanges, taken: SeqRanges = []): SeqRanges {
  return taken.reduce(
    (left, [start, end]) =>
      left.flatMap(([from, to]): SeqRanges => {
        const sides: SeqRanges = [
          [from, Math.min(to, start - 1)],
          [Math.max(from, end + 1), to],
        ];
        return sides.filter(([low, high]) => low <= high);
      }),
    ranges,
  );
}

/** The fewest ranges that hold all the `chosen` seqs, and none of the others of `all`. */
export function rangesOf(chosen: ReadonlySet<number>, all: readonly number[]): SeqRanges {
  const ranges: SeqRanges = [];
  let open: [number, number] | undefined;
  for (const seq of all.toSorted((a, b) => a - b)) {
    if (!chosen.has(seq)) open = undefined;
    else if (open) open[1] = seq;
    else {
      open = [seq, seq];
      ranges.push(open);
    }
  }
  return ranges;
}
