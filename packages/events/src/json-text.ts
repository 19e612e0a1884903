import { LIMITS, overLimit } from "./limits.ts";

/** `JSON.parse` for text from outside. The parser takes tens of bytes for each level, so nesting is checked first. */
export function parseJsonText(text: string, what: string): unknown {
  if (isNestedTooDeeply(text)) throw overLimit(what, LIMITS.textDepth, "levels of nesting");
  return JSON.parse(text);
}

/** `text` need not be valid JSON. */
export function isNestedTooDeeply(text: string): boolean {
  if (text.length <= LIMITS.textDepth) return false;
  for (let at = 0, depth = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') at = closingQuote(text, at);
    else if (character === "]" || character === "}") depth--;
    else if ((character === "[" || character === "{") && ++depth > LIMITS.textDepth) return true;
  }
  return false;
}

/** Where the string that starts at `opening` ends, or the text's length if it does not. */
export function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let slashes = 0;
    while (text[at - 1 - slashes] === "\\") slashes++;
    if (slashes % 2 === 0) return at;
  }
  return text.length;
}
