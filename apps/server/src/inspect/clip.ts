import { onCodePoint } from "@runledger/context";
import type { Clipped } from "./types.ts";

const DEFAULT_LENGTH = 4000;

export function clip(text: string, from = 0, most = DEFAULT_LENGTH): Clipped {
  return { text: text.slice(from, onCodePoint(text, from + most)), length: text.length };
}
