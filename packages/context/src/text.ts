import type { Tokenizer } from "./estimate.ts";

/** `index`, or the one before it if it falls inside a surrogate pair. */
export function onCodePoint(text: string, index: number): number {
  const at = Math.max(0, Math.min(index, text.length));
  return at > 0 && (text.codePointAt(at - 1) ?? 0) > 0xffff ? at - 1 : at;
}

/** The start of `text` on one line. */
export function preview(text: string, length: number): string {
  const line = text
    .slice(0, onCodePoint(text, length * 4))
    .replace(/\s\s*/g, " ")
    .trim();
  return line.length <= length && text.length <= length * 4 ? line : `${line.slice(0, onCodePoint(line, length))}…`;
}

/** How much of the start, or of the end, of `text` fits in `tokens`, in UTF-16 units. It splits no character. */
export function lengthWithin(text: string, tokens: number, count: Tokenizer, side: "start" | "end" = "start"): number {
  // No tokenizer packs more than this into a token, except in runs that are not worth keeping.
  for (let length = Math.min(text.length, Math.floor(tokens * 8)); length > 0; ) {
    const piece =
      side === "start" ? text.slice(0, onCodePoint(text, length)) : text.slice(onCodePoint(text, text.length - length));
    const used = count(piece);
    if (used <= tokens) return piece.length;
    length = Math.floor(length * Math.min(0.95, tokens / used));
  }
  return 0;
}

/** The last of `lines` that fit in `tokens`. */
export function lastWithin(lines: readonly string[], tokens: number, count: Tokenizer): string[] {
  let left = tokens;
  const overflow = lines.findLastIndex((line) => {
    left -= count(line) + 1;
    return left < 0;
  });
  return lines.slice(overflow + 1);
}

/** The first of `lines` that fit in `tokens`. */
export function firstWithin(lines: readonly string[], tokens: number, count: Tokenizer): string[] {
  return lastWithin(lines.toReversed(), tokens, count).reverse();
}

/** What `lines` take, with their line ends. */
export function tokensOfLines(lines: readonly string[], count: Tokenizer): number {
  return lines.reduce((total, line) => total + count(line) + 1, 0);
}

/** The highest cap that brings the total of `sizes` within `total`, so that the small ones stay whole. */
export function fairShare(sizes: readonly number[], total: number): number {
  let left = total;
  for (const [index, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = left / (sizes.length - index);
    if (size > share) return Math.max(0, Math.floor(share));
    left -= size;
  }
  return Infinity;
}
