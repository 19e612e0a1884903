/** The first place in `0..length` whose seq is at least `seq`. */
export function placeOf(length: number, seqAt: (index: number) => number | undefined, seq: number): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((seqAt(middle) ?? Infinity) < seq) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The index to which a navigation key moves the selection, or `undefined` for any other key. */
export function movedBy(key: string, index: number, length: number, steps: Record<string, number>): number | undefined {
  const step = { Home: -Infinity, End: Infinity, ...steps }[key];
  return step === undefined ? undefined : Math.max(0, Math.min(length - 1, index + step));
}
