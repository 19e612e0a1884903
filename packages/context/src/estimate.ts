/** Counts the tokens of a text. */
export type Tokenizer = (text: string) => number;

const OTHER = 0;
const LOWER = 1;
const UPPER = 2;
const DIGIT = 3;
const SPACE = 4;
const NEWLINE = 5;
const MARK = 6;

const CLASSES = Uint8Array.from({ length: 128 }, (_, code) => {
  const patterns = [/[^\t\n\r -~]/, /[a-z]/, /[A-Z]/, /\d/, /[ \t]/, /[\n\r]/, /./];
  return patterns.findIndex((pattern) => pattern.test(String.fromCharCode(code)));
});
const VOWELS = Uint8Array.from({ length: 128 }, (_, code) => Number(/[aeiouy]/i.test(String.fromCharCode(code))));

/**
 * Estimates tokens in one pass, with no vocabulary. Tokenizers first split text where its character class changes,
 * so most of the count is the number of runs; the rest prices runs that no vocabulary holds whole.
 */
export function estimateTokens(text: string): number {
  let tokens = 0;
  let previous = NEWLINE;
  let run = 0;
  let consonants = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    const kind = code < 128 ? (CLASSES[code] ?? OTHER) : OTHER;
    // A capital starts a word, and the lower case after it goes on with that word.
    const continues = kind === previous || (kind === LOWER && previous === UPPER);
    const before = run;
    run = continues ? run + 1 : 1;
    if (kind === LOWER || kind === UPPER) {
      consonants = VOWELS[code] ? 0 : (continues ? consonants : 0) + 1;
      // One space or mark before a word is part of it.
      if (!continues) tokens += previous === MARK && before === 1 ? 0.45 : 1;
      else if (kind === UPPER || (previous === UPPER && run > 2)) tokens += 0.38;
      else if (consonants > 2) tokens += 0.4;
      else if (run > 6) tokens += 0.14;
    } else if (kind === DIGIT) tokens += (run % 3 === 1 ? 1 : 0) + (previous === SPACE ? 1 : 0);
    else if (kind === MARK) tokens += continues ? (text.charCodeAt(at - 1) === code ? 0.1 : run > 2 ? 0.4 : 0.1) : 1;
    else if (kind === SPACE) tokens += run === 2 ? 1 : run > 16 ? 0.03 : 0;
    else if (kind === NEWLINE) tokens += continues ? 0.1 : previous === MARK ? 0.1 : 1;
    else tokens += otherCost(code);
    previous = kind;
  }
  return Math.ceil(tokens);
}

function otherCost(code: number): number {
  if (code < 0x80) return 1.5; // control characters, which are sent as escapes
  if (code < 0x370) return 0.7; // accented Latin
  if (code < 0x800) return 0.38; // Greek, Cyrillic, Hebrew, Arabic
  if (code < 0x1100) return 0.5; // scripts of India and Thailand
  if (code >= 0x3040 && code < 0x3100) return 0.68; // kana
  if (code >= 0x4e00 && code < 0xa000) return 0.88; // Han
  if (code >= 0xac00 && code < 0xd800) return 0.75; // Hangul
  return 1;
}
