import { memoize } from "../memoize.ts";
import type { Item } from "./items.ts";
import type { View } from "./view.ts";

/** A larger tail fits no window, so it is kept only for a reader. Changing this changes what snapshots hold. */
const MAX_TAIL_BYTES = 20 * 1024 * 1024;
/** A snapshot in the middle of a replay is soon replaced, so it is not worth the memory that a large one takes. */
const MAX_MIDWAY_BYTES = 2 * 1024 * 1024;
const OBJECT_BYTES = 64;

function weigh(value: unknown): number {
  if (typeof value === "string") return value.length;
  if (typeof value !== "object" || value === null) return 0;
  let bytes = OBJECT_BYTES;
  for (const member of Array.isArray(value) ? value : Object.values(value)) bytes += weigh(member);
  return bytes;
}

/** Every snapshot asks about the whole tail, most of which has not changed since the last one. */
const weighItem = memoize<Item, number>(weigh);

export function isOversized({ items }: View, midway = false): boolean {
  let left = (midway ? MAX_MIDWAY_BYTES : MAX_TAIL_BYTES) - OBJECT_BYTES;
  for (const item of items) {
    left -= weighItem(item);
    if (left < 0) return true;
  }
  return false;
}
