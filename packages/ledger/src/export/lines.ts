import { isUtf8 } from "node:buffer";
import { closingQuote, firstProblem, formatPath, isJsonObject, LIMITS, parseJsonText } from "@runledger/events";
import { EXPORT_FORMAT, type ExportRecord, exportRecord, lineOf } from "./records.ts";

/** An escape makes six bytes of one. */
export const MAX_LINE_BYTES = 6 * LIMITS.payloadBytes + 1024 * 1024;
const LF = 0x0a;
const CR = 0x0d;
const BLANK = [0x20, 0x09, CR];

/** A line of an export, counted from 1. `newer` is the format of a file that this release cannot read. */
export type Line = { line: number } & (
  | { record: ExportRecord; problem?: undefined }
  | { record?: undefined; problem: string; newer?: number }
);

/** The records of a file, without its blank lines. Only LF ends a line. */
export async function* linesOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<Line, void> {
  let pieces: Buffer[] = [];
  let bytes = 0;
  let line = 1;
  let records = 0;
  function* take(): Generator<Line, void> {
    const whole = (pieces.length === 1 && pieces[0]) || Buffer.concat(pieces);
    pieces = [];
    bytes = 0;
    const content = whole.at(-1) === CR ? whole.subarray(0, -1) : whole;
    if (!content.every((byte) => BLANK.includes(byte))) yield parseLine(content, line, records++ === 0);
    line++;
  }
  for await (const chunk of chunks) {
    let start = 0;
    for (let end = chunk.indexOf(LF); end !== -1; end = chunk.indexOf(LF, start)) {
      pieces.push(chunk.subarray(start, end));
      start = end + 1;
      yield* take();
    }
    pieces.push(chunk.subarray(start));
    bytes += chunk.length - start;
    if (bytes > MAX_LINE_BYTES) return yield { line, problem: "the line is longer than any event" };
  }
  yield* take();
}

function parseLine(bytes: Buffer, line: number, isFirst: boolean): Line {
  if (!isUtf8(bytes)) return { line, problem: "the line is not valid UTF-8" };
  const text = bytes.toString();
  const value = parseJson(text);
  if (!isJsonObject(value)) return { line, problem: "the line is cut short, or is not a JSON object" };
  const parsed = exportRecord.safeParse(value);
  if (!parsed.success) {
    const { format } = value;
    const newer = isFirst && typeof format === "number" && format > EXPORT_FORMAT ? format : undefined;
    const field = formatPath("", firstProblem(parsed.error.issues).path).slice(0, 80);
    return { line, newer, problem: `the field ${field} is missing, unknown or not valid` };
  }
  // A schema overlooks this key.
  const hasProto = [value, value.threads].flat().some((each) => isJsonObject(each) && Object.hasOwn(each, "__proto__"));
  if (!text.startsWith('{"runledger":') || hasProto || lineOf(value) !== text)
    return { line, problem: "the line repeats a field, or has been reformatted" };
  return { line, record: parsed.data };
}

/** The parser's own errors quote the input, so they are dropped. */
export function parseJson(text: string): unknown {
  try {
    return parseJsonText(text, "The line");
  } catch {
    return undefined;
  }
}

/** Whether some object in `text`, which parses to `value`, has a key twice. Parsers differ on which one counts. */
export function repeatsKey(text: string, value: unknown): boolean {
  let colons = 0;
  for (let at = 0; at < text.length; at++) {
    if (text[at] === ":") colons++;
    else if (text[at] === '"') at = closingQuote(text, at);
  }
  return colons !== countKeys(value);
}

function countKeys(value: unknown): number {
  if (typeof value !== "object" || value === null) return 0;
  const children = Object.values(value);
  return children.reduce<number>((sum, child) => sum + countKeys(child), Array.isArray(value) ? 0 : children.length);
}
