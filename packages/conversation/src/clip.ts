import type { Block, TextBlock } from "./schemas.ts";

/** A stretch of a block's text. It splits no surrogate pair or CRLF, whose half would show as a hidden character. */
export function clip(block: TextBlock, from: number, length: number): TextBlock {
  const edge = (at: number): number =>
    /^(?:\r\n|[\ud800-\udbff][\udc00-\udfff])$/.test(block.text.slice(Math.max(0, at - 1), at + 1)) ? at + 1 : at;
  const at = edge(Math.min(from, block.length));
  return { ...block, at, text: block.text.slice(at, edge(from + length)) };
}

export function startsOf(blocks: readonly Block[], length: number): Block[] {
  return blocks.map((block) => (block.type === "text" ? clip(block, 0, length) : block));
}
