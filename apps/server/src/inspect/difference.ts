import type { Whole } from "./blocks.ts";
import { clip } from "./clip.ts";
import type { Block, Difference } from "./types.ts";

/** A block, and how it differs from the previous prompt's. */
export interface Compared {
  block: Whole;
  change?: Block["change"];
  before?: Whole;
}

const PAGE_LENGTH = 512 * 1024;
/** Roughly what a block's other fields take. */
const FIELDS_LENGTH = 150;

export const tokensIn = (blocks: readonly Whole[]): number => blocks.reduce((sum, { tokens }) => sum + tokens, 0);

/** Every block of both prompts. One that was removed comes where it used to be. */
export function compare(old: readonly Whole[], now: readonly Whole[]): { entries: Compared[]; difference: Difference } {
  const parted = now.findIndex(({ key, text }, index) => key !== old[index]?.key || text !== old[index].text);
  const shared = parted < 0 ? now : now.slice(0, parted);
  const rest = merge(old.slice(shared.length), now.slice(shared.length));
  const count = (kind: Block["change"]): number => rest.filter(({ change }) => change === kind).length;
  return {
    entries: [...shared.map((block) => ({ block })), ...rest],
    difference: {
      added: count("added"),
      changed: count("changed"),
      removed: count("removed"),
      tokensBefore: tokensIn(old),
      sharedBlocks: shared.length,
      sharedTokens: tokensIn(shared),
    },
  };
}

function merge(old: readonly Whole[], now: readonly Whole[]): Compared[] {
  const places = new Map(old.map(({ key }, index) => [key, index]));
  const stays = new Set(now.map(({ key }) => key));
  const entries: Compared[] = [];
  let passed = 0;
  const passTo = (end: number): void => {
    for (const block of old.slice(passed, end)) if (!stays.has(block.key)) entries.push({ block, change: "removed" });
    passed = Math.max(passed, end);
  };
  const lastShared = now.findLastIndex(({ key }) => places.has(key));
  for (const [index, block] of now.entries()) {
    const place = places.get(block.key);
    passTo(index > lastShared ? old.length : (place ?? 0));
    const before = place === undefined ? undefined : old[place];
    if (!before) entries.push({ block, change: "added" });
    else entries.push(before.text === block.text ? { block } : { block, change: "changed", before });
  }
  passTo(old.length);
  return entries;
}

export function shown({ block, change, before }: Compared): Block {
  return { ...block, ...clip(block.text), change, before: before && { ...clip(before.text), tokens: before.tokens } };
}

/** Whether a page has grown long enough, given each block as it is added. */
export function pageMeter(): (block: Block) => boolean {
  let length = 0;
  return ({ text, before }) => {
    length += text.length + (before?.text.length ?? 0) + FIELDS_LENGTH;
    return length >= PAGE_LENGTH;
  };
}
