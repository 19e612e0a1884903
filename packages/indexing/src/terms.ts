// The index keeps no text, only which terms each event has. A search reads the events that have all of its own terms.

/** From here on, a character is a word or a syllable, and texts have no spaces. */
const FIRST_IDEOGRAPH = 0x2e80;
const HASH_FACTOR = 0x9e3779b1;
/** Enough to tell one number from the thousands that have its trigrams. */
const DIGITS = 5;

/** The commonest trigrams of agents' sessions and of source code. They would be a quarter of the index, and rule out little. */
const COMMON = `abl ace act add age ain ali all als ame and ang app are art ase ass ate ati ble cal can cat cce ces cha che cla
  cod com con cre cti cto cur dat der des din ead ear eat eck eco ect emp enc end ent epa era ere err ers ese ess
  est ete etu eve exp ext fer fil fin for fro get han has hat hec hen her his ide ifi ile imp ina ind ine ing ini
  ins int ion ire ist ite ith iti ive jec kin lat lea les let lin low mat men met mit mod mpl nal nam nce nde new
  nge nin not nst nte nti nts ode oin oke omp one onl ons ont ore orm ort ory oun our out ove par per ple por pre
  pro pti ran rat rea rec red ree ref ren res ret rin rit rom ror rre rro sed ser set sin sio ssi sta ste sti str
  tar tat tch ted tem ten ter tes tex tha the thi tin tio tor tra tre tri tru tte tur typ ull ult unc und ure use
  val ver wit ype`;
const isCommon = new Uint8Array(1 << 16);
for (const trigram of COMMON.split(/\s+/))
  isCommon[hashOf(trigramOf(trigram.charCodeAt(0), trigram.charCodeAt(1), trigram.charCodeAt(2)))] = 1;

/** Reused, because most texts are far shorter than it. */
const seen = new Uint8Array(1 << 16);

/** Lower case, with every character in its place. `toLowerCase` alone lengthens "İ", and treats a last "Σ" apart. */
export function foldCase(text: string): string {
  return text.replaceAll("İ", "i").toLowerCase().replaceAll("ς", "σ");
}

function isDigit(code: number): boolean {
  return code >= 0x30 && code <= 0x39;
}

function isInWord(code: number): boolean {
  return (code >= 0x61 && code <= 0x7a) || isDigit(code) || code >= 0xc0;
}

function trigramOf(first: number, second: number, third: number): number {
  return (first * 1021 + second) * 1021 + third;
}

function hashOf(value: number): number {
  return Math.imul(value, HASH_FACTOR) >>> 16;
}

/**
 * The 16-bit hashes of each three letters or digits in a row, each five digits, and each ideograph, in order. A text has
 * every term of any part of it.
 */
export function termsOf(texts: readonly string[]): Int16Array {
  const terms: number[] = [];
  const add = (value: number): void => {
    const term = hashOf(value);
    if (seen[term] || isCommon[term]) return;
    seen[term] = 1;
    terms.push(term);
  };
  for (const text of texts.map(foldCase)) {
    let [first, second, digits] = [0, 0, 0];
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code >= FIRST_IDEOGRAPH) add(code);
      const third = code < FIRST_IDEOGRAPH && isInWord(code) ? code : 0;
      if (first && second && third) add(trigramOf(first, second, third));
      first = second;
      second = third;
      digits = isDigit(code) ? digits + 1 : 0;
      if (digits >= DIGITS) add(~Number(text.slice(at + 1 - DIGITS, at + 1)));
    }
  }
  for (const term of terms) seen[term] = 0;
  return Int16Array.from(terms).sort();
}
