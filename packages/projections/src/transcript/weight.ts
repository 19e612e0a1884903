import type { View } from "./view.ts";

/** A heavier tail is far past any window, so only a reader that asks for it holds it. Snapshots depend on this. */
const MAX_TAIL_BYTES = 20 * 1024 * 1024;
const OBJECT_BYTES = 64;

function weigh(value: unknown): number {
  if (typeof value === "string") return value.length;
  if (typeof value !== "object" || value === null) return 0;
  let bytes = OBJECT_BYTES;
  for (const member of Array.isArray(value) ? value : Object.values(value)) bytes += weigh(member);
  return bytes;
}

export function isOversized({ items }: View): boolean {
  return weigh(items) > MAX_TAIL_BYTES;
}
