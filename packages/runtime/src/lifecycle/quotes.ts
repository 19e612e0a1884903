/** How many words in a row make a quotation. */
const RUN_WORDS = 6;
/** Of a longer text, only every so many runs are kept, which still finds a long quotation. */
const MAX_RUNS = 1_000_000;
const MIN_PHRASE_LENGTH = 4;

// Scripts without spaces count a character as a word.
const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}";
const LETTER = `(?![${UNSPACED}])[\\p{L}\\p{N}_]`;
const WORD = new RegExp(`[${UNSPACED}]|${LETTER}(?:[-.@+]?${LETTER}){0,200}`, "gu");
const SPACED_NUMBER = /\d(?:[ -]?\d){8,24}/g;
/** These hold identities and kinds, which many events share, and not what anyone said. */
const STRUCTURAL = new Set([
  "type",
  "id",
  "call",
  "dialect",
  "origin",
  "native",
  "outcome",
  "name",
  "mediaType",
  "stopReason",
  "purpose",
  "capabilities",
  "kind",
  "method",
]);

function* textsOf(value: unknown, top = true): Generator<string> {
  if (typeof value === "string") yield value.replace(/\\[nrt]/g, " ");
  else if (typeof value === "number" && !top) yield String(value);
  else if (typeof value === "object" && value !== null) {
    for (const [key, child] of Object.entries(value))
      if (!top || !STRUCTURAL.has(key)) yield* textsOf(child, top && key !== "data" && key !== "metadata");
  }
}

/** A word that is worth finding alone: a key, an address, a hash. */
function isDistinct(word: string): boolean {
  return word.length >= 32 || (word.length >= 8 && /@|\d.*\d/.test(word));
}

/** Finds what repeats a payload: a run of its words, one of its distinctive words, or all of it if it is short. */
export class Quotes {
  readonly #marks = new Set<string>();
  readonly #phrases: string[] = [];

  constructor(payload: unknown) {
    for (const text of textsOf(payload)) {
      const words = text.match(WORD) ?? [];
      const phrase = words.join(" ");
      if (words.length < RUN_WORDS && phrase.length >= MIN_PHRASE_LENGTH && this.#phrases.length < 100)
        this.#phrases.push(` ${phrase} `);
      const stride = Math.ceil(words.length / MAX_RUNS);
      let count = 0;
      for (const mark of marksOf(text, words))
        if (count++ % stride === 0 && this.#marks.size < 4 * MAX_RUNS) this.#marks.add(mark);
    }
  }

  foundIn(payload: unknown): boolean {
    for (const text of textsOf(payload)) {
      const words = text.match(WORD) ?? [];
      for (const mark of marksOf(text, words)) if (this.#marks.has(mark)) return true;
      const whole = this.#phrases.length > 0 ? ` ${words.join(" ")} ` : "";
      if (this.#phrases.some((phrase) => whole.includes(phrase))) return true;
    }
    return false;
  }
}

function* marksOf(text: string, words: readonly string[]): Generator<string> {
  for (const [number] of text.matchAll(SPACED_NUMBER)) yield number.replace(/\D/g, "");
  for (const [at, word] of words.entries()) {
    if (isDistinct(word)) yield word;
    if (at + RUN_WORDS <= words.length) yield words.slice(at, at + RUN_WORDS).join(" ");
  }
}
