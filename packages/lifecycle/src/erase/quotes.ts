import { isJsonObject } from "@runledger/events";

/** How many words in a row make a quotation. */
const RUN_WORDS = 6;
/** Of a longer text, only every so many runs are kept, which still finds a long quotation. */
const MAX_RUNS = 1_000_000;
const MIN_PHRASE_LENGTH = 4;
const MIN_KEY_LENGTH = 12;

// Scripts without spaces count a character as a word.
const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}";
const LETTER = `(?![${UNSPACED}])[\\p{L}\\p{N}_]`;
// A path is one word, or any two files of a deep folder would quote each other.
const WORD = new RegExp(`[${UNSPACED}]|${LETTER}(?:[-.@+/]?${LETTER}){0,200}`, "gu");
const SPACED_NUMBER = /\d(?:[ -]?\d){8,24}/g;
/** These hold identities and kinds, which many events share, and not what anyone said. */
const STRUCTURAL = new Set([
  "type",
  "id",
  "call",
  "dialect",
  "origin",
  "outcome",
  "name",
  "mediaType",
  "stopReason",
  "purpose",
  "capabilities",
  "kind",
  "method",
]);

/** A provider's own fields hold citations, but their short values are settings and ids. */
function* textsOf(value: unknown, top = true, native = false): Generator<{ text: string; native: boolean }> {
  if (typeof value === "string") yield { text: value.replace(/\\[nrt]/g, " ").toLowerCase(), native };
  else if (typeof value === "number" && !top) yield { text: String(value), native };
  else if (typeof value === "object" && value !== null) {
    for (const [key, child] of Object.entries(value))
      if (!top || !STRUCTURAL.has(key))
        yield* textsOf(child, top && key !== "data" && key !== "metadata", native || key === "native");
  }
}

/** A word that is worth finding alone: a key, an address, a hash. */
function isDistinct(word: string): boolean {
  return word.length >= 32 || (word.length >= 16 && /\d/.test(word)) || (word.length >= 8 && /@|\d.*\d/.test(word));
}

/** The keys that a word may have inside it, as part of a URL or a file's name. */
function keysIn(word: string): string[] {
  if (word.length <= MIN_KEY_LENGTH) return [];
  const parts = [...word.split("/"), ...word.split(/[-.@+/_]/)];
  return parts.filter((part) => part !== word && part.length >= MIN_KEY_LENGTH && /\d/.test(part) && isDistinct(part));
}

/** Finds what repeats a payload: a run of its words, one of its distinctive words, or all of it if it is short. */
export class Quotes {
  readonly #marks = new Set<string>();
  readonly #phrases: string[] = [];
  readonly #content: string | undefined;

  constructor(payload: unknown) {
    this.#content = contentOf(payload);
    for (const { text, native } of textsOf(payload)) {
      const words = text.match(WORD) ?? [];
      if (native && words.length < RUN_WORDS) continue;
      const phrase = words.join(" ");
      if (words.length < RUN_WORDS && phrase.length >= MIN_PHRASE_LENGTH && this.#phrases.length < 100)
        this.#phrases.push(` ${phrase} `);
      const stride = Math.ceil(words.length / MAX_RUNS);
      let count = 0;
      for (const mark of marksOf(text, words))
        if (count++ % stride === 0 && this.#marks.size < 4 * MAX_RUNS) this.#marks.add(mark);
    }
  }

  /** Whether a payload has the very same content. */
  copiedIn(payload: unknown): boolean {
    return this.#content !== undefined && contentOf(payload) === this.#content && this.foundIn(payload);
  }

  foundIn(payload: unknown): boolean {
    for (const { text } of textsOf(payload)) {
      const words = text.match(WORD) ?? [];
      for (const mark of marksOf(text, words)) if (this.#marks.has(mark)) return true;
      const whole = this.#phrases.length > 0 ? ` ${words.join(" ")} ` : "";
      if (this.#phrases.some((phrase) => whole.includes(phrase))) return true;
    }
    return false;
  }
}

/** What a message or a prompt says, however it is cut into parts. */
function contentOf(payload: unknown): string | undefined {
  const content = isJsonObject(payload) ? (payload.content ?? payload.system ?? payload.tools) : undefined;
  return content === undefined
    ? undefined
    : Array.from(textsOf(content), ({ text, native }) => (native ? "" : text)).join("");
}

function* marksOf(text: string, words: readonly string[]): Generator<string> {
  for (const [number] of text.matchAll(SPACED_NUMBER)) yield number.replace(/\D/g, "");
  for (const [at, word] of words.entries()) {
    if (isDistinct(word)) yield word;
    yield* keysIn(word);
    if (at + RUN_WORDS <= words.length) yield words.slice(at, at + RUN_WORDS).join(" ");
  }
}
