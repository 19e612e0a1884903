// A shape is a caller's JSON text with holes for what the ledger already holds. Filling it is plain concatenation, so
// it gives the same text back however many holes were found. The order of `textsOf` is part of the stored format.
import { asBuffer, closingQuote, isJsonObject, parseExact, type Shape, stringifyExact } from "@runledger/events";

/** What an event holds, as it would stand in JSON text: the inside of a string, or a whole value. */
export interface SourceText {
  text: string;
  isValue?: true;
}

/** A shorter text would be found by chance, and its hole would save nothing. */
const MIN_PARTIAL_LENGTH = 8;
/** Looking for part of a text costs its length, so a message of very many parts is searched only so far. */
const MAX_SEARCHED = 64;

const inside = (text: string): string => JSON.stringify(text).slice(1, -1);

/** The texts of a stored payload. `media` gives the bytes of its media. */
export function textsOf(payload: unknown, media: (digest: string) => Uint8Array): SourceText[] {
  const texts: SourceText[] = [];
  const visit = (value: unknown, key: string, depth: number): void => {
    if (typeof value === "string") {
      if (key !== "type" && key !== "dialect") texts.push({ text: inside(value) }, ...asJson(value));
    } else if (Array.isArray(value)) for (const each of value) visit(each, key, depth + 1);
    else if (isJsonObject(value) && value.type === "media" && "digest" in value && depth === 2) {
      const base64 = asBuffer(media(String(value.digest))).toString("base64");
      texts.push({ text: base64 }, { text: base64.replaceAll("+", "-").replaceAll("/", "_") });
      visit(value.native, "native", depth + 1);
    } else if (isJsonObject(value)) {
      if (key === "data" || key === "parameters") texts.push({ text: JSON.stringify(value), isValue: true });
      for (const [name, each] of Object.entries(value)) visit(each, name, depth + 1);
    }
  };
  visit(payload, "", 0);
  return texts;
}

/** Arguments and results are stored as text. A dialect may send them as JSON, and a client may write them afresh. */
function asJson(text: string): SourceText[] {
  if (!/^\s*[{[]/.test(text)) return [];
  try {
    const compact = stringifyExact(parseExact(text));
    return [{ text: compact, isValue: true }, { text: inside(compact) }];
  } catch {
    return [];
  }
}

export function shapeOf(text: string, sources: readonly SourceText[]): Shape {
  const numbered = sources
    .map((source, number) => ({ ...source, number }))
    .sort((a, b) => b.text.length - a.text.length);
  const strings = numbered.filter((source) => !source.isValue && source.text !== "");
  const whole = new Map(strings.map((source) => [source.text, source.number]));
  const long = strings.filter((source) => source.text.length >= MIN_PARTIAL_LENGTH).slice(0, MAX_SEARCHED);

  const ofString = (said: string): Shape => {
    const number = whole.get(said);
    if (number !== undefined) return [number];
    if (said.length < MIN_PARTIAL_LENGTH) return [said];
    for (const source of long) {
      const from = source.text.indexOf(said);
      if (from !== -1) return [[source.number, from, from + said.length]];
    }
    return long.reduce(cutOut, [said]);
  };
  const values = numbered.filter((source) => source.isValue && source.text.length >= MIN_PARTIAL_LENGTH);
  const shape = values
    .reduce(cutOut, [text])
    .flatMap((each) => (typeof each === "string" ? byStrings(each, ofString) : [each]));
  return joinLiterals(shape);
}

function cutOut(shape: Shape, { text, number }: { text: string; number: number }): Shape {
  if (!shape.some((each) => typeof each === "string" && each.includes(text))) return shape;
  return shape.flatMap(
    (each): Shape =>
      typeof each === "string"
        ? each.split(text).flatMap((between, at) => (at === 0 ? [between] : [number, between]))
        : [each],
  );
}

function byStrings(text: string, ofString: (said: string) => Shape): Shape {
  const shape: Shape = [];
  let done = 0;
  for (let start = text.indexOf('"'); start !== -1; start = text.indexOf('"', done + 1)) {
    const end = closingQuote(text, start);
    const said = text.slice(start + 1, end);
    shape.push(text.slice(done, start + 1), ...(text[end + 1] === ":" ? [said] : ofString(said)));
    done = end;
  }
  shape.push(text.slice(done));
  return shape;
}

function joinLiterals(shape: Shape): Shape {
  const joined: Shape = [];
  for (const each of shape) {
    const last = joined.at(-1);
    if (typeof each === "string" && typeof last === "string") joined[joined.length - 1] = last + each;
    else if (each !== "") joined.push(each);
  }
  return joined;
}

export function fillShape(shape: Shape, sources: readonly SourceText[]): string {
  const fill = (each: Shape[number]): string => {
    if (typeof each === "string") return each;
    const [number, from, to] = typeof each === "number" ? [each] : each;
    return sources[number]?.text.slice(from, to) ?? "";
  };
  return shape.map(fill).join("");
}
