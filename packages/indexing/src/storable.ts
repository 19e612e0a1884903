import { onCodePoint } from "@runledger/context";
import { sha256 } from "@runledger/events";

/** Two of these fit one entry of a PostgreSQL index. */
const MAX_KEY_LENGTH = 400;
const HASH_LENGTH = 16;
const LAST_DATE = Date.UTC(9999, 11, 31);

/** Text that a column can hold. */
export function storable(text: string): string {
  return text.toWellFormed().replaceAll("\0", "\ufffd");
}

/** Text that an indexed column can hold. A long one is cut and ends in its hash, so that it still equals only itself. */
export function storableKey(text: string): string {
  if (text.length <= MAX_KEY_LENGTH) return storable(text);
  const start = text.slice(0, onCodePoint(text, MAX_KEY_LENGTH - HASH_LENGTH - 2));
  return `${storable(start)}…${sha256(text).slice(0, HASH_LENGTH)}`;
}

/** A transcript may give a time that no date can hold. */
export function storableTime(time: number): number {
  return Math.min(Math.max(0, Math.floor(time)), LAST_DATE);
}
