/** Counts the tokens of a text. */
export type Tokenizer = (text: string) => number;

// Kinds of character. The ASCII letters come first, so that `kind <= UPPER` finds them.
const VOWEL = 0;
const CONSONANT = 1;
const RARE = 2;
const UPPER = 3;
const DIGIT = 4;
const SPACE = 5;
const NEWLINE = 6;
const JOINER = 7;
const QUOTE = 8;
const MARK = 9;
const SCRIPT = 10;
const CJK = 11;
const SYMBOL = 12;
const LONG_RUN = 15;

/** By UTF-16 unit: its kind, its own price in tokens, and its price deep in a run of itself. Later lines win. */
const KIND = new Uint8Array(0x10000).fill(SYMBOL);
const OWN = new Float32Array(0x10000).fill(1);
const REPEATED = new Float32Array(0x10000).fill(1);

function range(first: number, last: number, kind: number, price: number): void {
  KIND.fill(kind, first, last + 1);
  OWN.fill(price, first, last + 1);
  REPEATED.fill(Math.max(1, price), first, last + 1);
}

function assign(table: Uint8Array | Float32Array, characters: string, value: number): void {
  for (const character of characters) table[character.charCodeAt(0)] = value;
}

range(0x20, 0x7e, MARK, 0);
range(0x30, 0x39, DIGIT, 0);
range(0x41, 0x5a, UPPER, 0);
range(0x61, 0x7a, CONSONANT, 0);
range(0xc0, 0x36f, SCRIPT, 0.95); // accented Latin
range(0x370, 0x3ff, SCRIPT, 0.42); // Greek
range(0x400, 0x52f, SCRIPT, 0.27); // Cyrillic
range(0x530, 0x6ff, SCRIPT, 0.39); // Armenian, Hebrew, Arabic
range(0x900, 0xe7f, SCRIPT, 0.4); // scripts of India, Thai
range(0x1200, 0x1dff, SYMBOL, 2); // scripts that are spelt in bytes
range(0x1e00, 0x1eff, SCRIPT, 0.22); // Vietnamese
range(0x2190, 0x2bff, SYMBOL, 1.71); // arrows, mathematics, box drawing, dingbats
range(0x3000, 0x303f, SYMBOL, 1.03); // CJK punctuation
range(0x3040, 0x309f, CJK, 0.66); // hiragana
range(0x30a0, 0x30ff, CJK, 0.77); // katakana
range(0x3400, 0x4dff, CJK, 3); // rare Han
range(0x4e00, 0x9fff, CJK, 0.73); // Han
// Han is ordered by radical. The first radicals make the commonest words, and those for nature make rare ones.
range(0x4e00, 0x53ff, CJK, 0.57);
range(0x6840, 0x73af, CJK, 1.61); // wood, water, fire, beasts
range(0x7f8a, 0x884b, CJK, 1.61); // feathers, flesh, plants, insects
range(0x98a8, 0x9fff, CJK, 1.61); // food, horses, fish, birds
// Radicals with a simplified twin mark traditional text, which takes more tokens.
range(0x7cf9, 0x7e9e, CJK, 1.52); // 糹
range(0x8a01, 0x8b9f, CJK, 1.52); // 訁
range(0x8c9e, 0x8d1c, CJK, 1.52); // 貝
range(0x8ecb, 0x8f65, CJK, 1.52); // 車
range(0x91d2, 0x9484, CJK, 1.52); // 釒
range(0x9580, 0x95e7, CJK, 1.52); // 門
range(0x9801, 0x9874, CJK, 1.52); // 頁
range(0xac00, 0xd7a3, SCRIPT, 0.7); // Hangul
range(0xd800, 0xdfff, SYMBOL, 1.03); // half an emoji
assign(KIND, "aeiouy", VOWEL);
assign(KIND, "jkqxz", RARE);
assign(KIND, " \t", SPACE);
assign(KIND, "\n\r", NEWLINE);
assign(KIND, "._-/(\\'<", JOINER);
assign(KIND, '",:', QUOTE);
assign(OWN, "\n\r", 0);
assign(OWN, "\t", 0.23);
assign(OWN, "\\", 0.25);
assign(OWN, "─━═│█", 0.8);
assign(REPEATED, "\0\r&[]`{}DGHJKNPQRSTUVWZgjnpqtuwz", 0.5);
assign(REPEATED, "\"$'(),<>?@\\^|ABCEFILMOYabcdefhiklmorsvxy━═█★ー\u00a0\ufffd", 0.22);
assign(REPEATED, "\t\n!%+:;X~─…—\u3000", 0.055);
assign(REPEATED, " #*-./=_", 0.0145);

const isLower = (kind: number): boolean => kind < UPPER;
const isLetter = (kind: number): boolean => kind <= UPPER;
const isConsonant = (kind: number): boolean => kind === CONSONANT || kind === RARE;
const isMark = (kind: number): boolean => kind >= JOINER && kind <= MARK;

/** Whether a tokenizer keeps two neighbours in one piece. A capital after lower case starts a new word. */
function joins(previous: number, kind: number): boolean {
  if (isLower(kind)) return isLetter(previous);
  return isMark(kind) ? isMark(previous) : kind === previous;
}

/** The price of a character that starts a piece. */
function opening(earlier: number, previous: number, kind: number): number {
  if (isLetter(kind)) {
    if (previous === DIGIT) return 1.12;
    if (isLetter(previous)) return 0.95;
    // A lone mark before a word belongs to that word, and is paid for already.
    if (!isMark(previous) || isMark(earlier) || earlier === SPACE) return 0.99;
    return previous === JOINER ? 0.03 : 0.58;
  }
  if (kind === DIGIT) return previous === SPACE ? 2 : 1.21;
  if (kind === NEWLINE) return isMark(previous) ? 0.27 : 1;
  if (kind === SPACE) return 0;
  if (kind === SCRIPT) return isLetter(previous) ? 0 : 0.27;
  if (kind === CJK) return previous === SPACE ? 0.6 : 0.17;
  if (kind === SYMBOL) return 0.21;
  return 1.07;
}

/** The price of a character inside a piece, by how unlikely a vocabulary is to hold that spelling. */
function inner(earlier: number, previous: number, kind: number): number {
  if (kind === UPPER) return earlier === UPPER ? 0.2 : earlier <= DIGIT ? 0.69 : 0.03;
  if (isLower(kind)) {
    if (previous === UPPER) return earlier === UPPER ? 0.92 : isConsonant(kind) ? 0.32 : 0.01;
    if (kind === RARE || previous === RARE) return isConsonant(kind) && isConsonant(previous) ? 1.01 : 0.22;
    if (earlier === DIGIT) return 0.12;
    return isConsonant(earlier) && isConsonant(previous) && isConsonant(kind) ? 0.49 : 0;
  }
  if (kind === SPACE) return earlier === SPACE ? 0.32 : 0.7;
  if (kind === NEWLINE) return earlier === NEWLINE ? 0.15 : 0;
  if (!isMark(kind)) return 0;
  if (!isMark(earlier)) return 0.06;
  return kind === QUOTE || previous === QUOTE ? 0.15 : 0.4;
}

/** The price of reaching a length within a piece. Numbers are cut every three digits. */
function lengthening(kind: number, run: number): number {
  if (kind === DIGIT) return run === LONG_RUN ? 0.35 : run > 0 && run % 3 === 0 ? 1 : 0;
  if (isMark(kind)) return run > 3 ? 0.29 : 0;
  if (!isLetter(kind)) return 0;
  return run === LONG_RUN ? 0.29 : run > 8 ? 0.14 : run > 4 ? 0.02 : 0;
}

// The rules are tabulated, four bits to a kind, because branching on them is what makes a scan slow.
const JOINS = Uint8Array.from({ length: 0x100 }, (_, key) => Number(joins(key >> 4, key & 15)));
const BY_LENGTH = Float32Array.from({ length: 0x100 }, (_, key) => lengthening(key >> 4, key & 15));
const BY_KINDS = new Float32Array(0x1000).map((_, key) =>
  (JOINS[key & 0xff] ? inner : opening)(key >> 8, (key >> 4) & 15, key & 15),
);

/**
 * Estimates tokens in one pass, with no vocabulary. Tokenizers first split text where its kind of character changes,
 * so most of the count is the number of pieces; the rest prices pieces that no vocabulary holds whole.
 * The prices are fitted to o200k and lean high, since a low estimate overflows a window.
 */
export function estimateTokens(text: string): number {
  let tokens = 0;
  let kinds = NEWLINE;
  let run = 0;
  let previous = -1;
  let earlier = -1;
  for (let at = 0, end = text.length; at < end; at++) {
    const code = text.charCodeAt(at);
    const kind = KIND[code] ?? SYMBOL;
    kinds = ((kinds << 4) | kind) & 0xfff;
    run = (run < LONG_RUN ? run + 1 : run) * (JOINS[kinds & 0xff] ?? 0);
    if (((code ^ previous) | (code ^ earlier)) === 0 && kind !== DIGIT) tokens += REPEATED[code] ?? 0;
    else tokens += (OWN[code] ?? 0) + (BY_KINDS[kinds] ?? 0) + (BY_LENGTH[(kind << 4) | run] ?? 0);
    earlier = previous;
    previous = code;
  }
  // A lone space has no price of its own, yet only empty text is free.
  return text === "" ? 0 : Math.max(1, Math.ceil(tokens));
}
