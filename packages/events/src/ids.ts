import { randomFillSync } from "node:crypto";
import { ulid } from "ulid";

// Random bytes are drawn in bulk: one call per byte makes an id some seventy times slower.
const pool = Buffer.alloc(4096);
let used = pool.length;

function draw(count: number): number {
  if (used + count > pool.length) {
    randomFillSync(pool);
    used = 0;
  }
  used += count;
  return used - count;
}

/** A new ULID. Ids identify; only `seq` orders. */
export function newId(timeMs: number): string {
  // ulid() takes a time of 0 to mean "now", which is harmless here.
  return ulid(timeMs, () => pool.readUInt8(draw(1)) / 256);
}

/** Sixteen random bytes, which keep a payload's digest from confirming a guess once it is erased. */
export function newSalt(): Buffer {
  const start = draw(16);
  return Buffer.from(pool.subarray(start, start + 16));
}

export const ID_PATTERN = /^[0-7][0-9A-HJKMNP-TV-Z]{25}$/;

/** The `prev` of a session's first event. */
export const GENESIS_HASH = "0".repeat(64);
