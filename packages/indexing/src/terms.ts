// The index keeps no text, only which terms each event has. A search reads the events that have all of its own terms.

/** From here on, a character is a word or a syllable, and texts have no spaces. */
const FIRST_IDEOGRAPH = 0x2e80;
const HASH_FACTOR = 0x9e3779b1;

/** Reused, because most texts are far shorter than it. */
const seen = new Uint8Array(1 << 16);

/** Lower case, with every character in its place. `toLowerCase` alone lengthens "İ", and treats a last "Σ" apart. */
export function foldCase(text: string): string {
  return text.replaceAll("İ", "i").toLowerCase().replaceAll("ς", "σ");
}

function isInWord(code: number): boolean {
  return (code >= 0x61 && code <= 0x7a) || (code >= 0x30 && code <= 0x39) || code >= 0xc0;
}

/**
 * The 16-bit hashes of each three letters or digits in a row, and of each ideograph, in order. A text has every term of
 * any part of it.
 */
export function termsOf(texts: readonly string[]): Int16Array {
  const terms: number[] = [];
  const add = (value: number): void => {
    const term = Math.imul(value, HASH_FACTOR) >>> 16;
    if (seen[term] === 0) terms.push(term);
    seen[term] = 1;
  };
  for (const text of texts.map(foldCase)) {
    let [first, second] = [0, 0];
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code >= FIRST_IDEOGRAPH) add(code);
      const third = code < FIRST_IDEOGRAPH && isInWord(code) ? code : 0;
      if (first && second && third) add((first * 1021 + second) * 1021 + third);
      first = second;
      second = third;
    }
  }
  for (const term of terms) seen[term] = 0;
  return Int16Array.from(terms).sort();
}
