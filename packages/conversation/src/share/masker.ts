import { mapLiterals, parsedJson } from "../json-strings.ts";
import { type Finding, loadScanner, type Scanner } from "./rules.ts";

/** Replaces well-known kinds of key, token and password in text, each with `[masked: KIND]`. */
export interface Masker {
  /** The text without its secrets. Those inside the strings of JSON text are found too. */
  mask(text: string): string;
  /** How many different secrets it has masked so far. */
  readonly count: number;
}

/** No rule matches anything shorter. */
const MIN_LENGTH = 8;
/** Escapes and colour codes. One that stands before a key ends in a letter, and would pass for part of a longer word. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colour codes start with ESC
const SEPARATORS = /(?:\u001b|\\{1,8}u001b)\[[\d;]{0,20}m|\\{1,8}(?:[nrt]|u[\da-f]{4}|(?="))|%(?:20|22|3D|0A)/gi;

/** Loads the rules, which are secretlint's recommended ones and a few more. */
export async function createMasker(): Promise<Masker> {
  const scan = await loadScanner();
  const secrets = new Set<string>();
  const mask = (text: string): string => {
    if (text.length < MIN_LENGTH) return text;
    // A key may be spelt with escapes, so the strings of JSON are decoded first. The whole then gives each its name.
    const decoded = text.includes("\\") && parsedJson(text) ? mapLiterals(text, maskLiteral) : text;
    let [result, done] = ["", 0];
    for (const { from, to, kind } of findingsIn(decoded, scan)) {
      secrets.add(decoded.slice(from, to));
      result += `${decoded.slice(done, from)}[masked: ${kind}]`;
      done = to;
    }
    return result + decoded.slice(done);
  };
  const maskLiteral = (value: string, written: string): string => {
    const masked = mask(value);
    return masked === value ? written : JSON.stringify(masked);
  };
  return {
    mask,
    get count() {
      return secrets.size;
    },
  };
}

/** In order, with those that overlap joined. */
function findingsIn(text: string, scan: Scanner): Finding[] {
  const spaced = text.replace(SEPARATORS, (separator) => " ".repeat(separator.length));
  const all = spaced === text ? scan(text) : [...scan(text), ...scan(spaced)];
  const joined: Finding[] = [];
  for (const finding of all.sort((a, b) => a.from - b.from)) {
    const last = joined.at(-1);
    if (last && finding.from < last.to) last.to = Math.max(last.to, finding.to);
    else joined.push(finding);
  }
  return joined;
}
