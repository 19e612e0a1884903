import { isUtf8 } from "node:buffer";
import { asBuffer, isNestedTooDeeply, type Json, LIMITS, messageOf, parseExact } from "@runledger/events";

/** One JSON value of a transcript file, or why it cannot be read. `whole` means that it was not merely cut short. */
export type SourceRecord = {
  /** The line on which it starts, or on which its syntax fails, from 1. */
  line: number;
  /** How many records come before it. */
  index: number;
  bytes: number;
  /** Set for a field of a request body, as opposed to one of its messages. */
  field?: string;
} & ({ value: Json; damage?: undefined } | { damage: string; value?: undefined; whole?: true; lost?: Lost });

/** What damage costs, where that is not simply one record: some lines, the rest of the file, or nothing. */
export type Lost = { from: number; to: number } | "rest" | "nothing";

export const LF = 0x0a;
const OPEN_OBJECT = 0x7b;
const BYTE_ORDER_MARK = Buffer.from("\ufeff");

export const TOO_LARGE = `the record is over the limit of ${LIMITS.textBytes} bytes`;

export function isSpace(byte: number | undefined): boolean {
  return byte === 0x20 || byte === LF || byte === 0x0d || byte === 0x09;
}

/** The bytes of one record, gathered across chunks. */
export class RecordBuffer {
  #pieces: Buffer[] = [];
  #bytes = 0;
  /** Whether {@link reportOverflow} has said that this record is too large. */
  isReported = false;

  add(piece: Buffer): void {
    this.#bytes += piece.length;
    if (this.#bytes > LIMITS.textBytes) this.#pieces = [];
    else if (piece.length > 0) this.#pieces.push(piece);
  }

  /** True once for a record that is too large, so that it is refused without waiting for an end that may never come. */
  reportOverflow(): boolean {
    if (this.isReported || this.#bytes <= LIMITS.textBytes) return false;
    this.isReported = true;
    return true;
  }

  /** Empties the buffer. Gives `undefined` where the record was too large to keep. */
  take(): Buffer | undefined {
    const [only, ...more] = this.#pieces;
    const whole = only && more.length === 0 ? only : Buffer.concat(this.#pieces);
    const fits = this.#bytes <= LIMITS.textBytes;
    this.#pieces = [];
    this.#bytes = 0;
    this.isReported = false;
    return fits ? whole : undefined;
  }
}

export function parseRecord(bytes: Buffer | undefined, line: number, index: number): SourceRecord {
  if (!bytes) return { line, index, bytes: 0, damage: TOO_LARGE, whole: true };
  const text = bytes.toString();
  if (isNestedTooDeeply(text)) {
    const damage = `it is nested too deeply, over ${LIMITS.textDepth} levels`;
    return { line, index, bytes: bytes.length, damage, whole: true };
  }
  const notUtf8 = isUtf8(bytes) ? undefined : { line, index, bytes: bytes.length, damage: "it is not valid UTF-8" };
  try {
    const value = parseExact(text) as Json;
    return notUtf8 ? { ...notUtf8, whole: true } : { line, index, bytes: bytes.length, value };
  } catch (error) {
    const { problem, linesDown } = syntaxFault(messageOf(error), text);
    return (
      notUtf8 ?? { line: line + linesDown, index, bytes: bytes.length, damage: `it is not valid JSON (${problem})` }
    );
  }
}

/** The parser's own message quotes the input raw, terminal escapes included, so only its first words are kept. */
function syntaxFault(message: string, text: string): { problem: string; linesDown: number } {
  const words = message.replace(/(, (\.\.\.)?"| in JSON| at position| is not valid JSON).*/s, "");
  const problem = words.replace(/^[A-Z]/, (first) => first.toLowerCase()).replace(/\p{C}/gu, codePointOf);
  const position = Math.min(Number(/ at position (\d+)[^"]*$/.exec(message)?.[1] ?? 0), text.trimEnd().length);
  let linesDown = 0;
  for (let at = text.indexOf("\n"); at !== -1 && at < position; at = text.indexOf("\n", at + 1)) linesDown++;
  return { problem, linesDown };
}

function codePointOf(character: string): string {
  return `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
}

/**
 * The records of a JSON Lines file. Only LF ends one: U+2028 and its kin are text. Where they are `indented`, as `jq`
 * leaves them, each runs up to the next line that starts with a brace.
 */
export async function* splitLines(
  chunks: AsyncIterable<Uint8Array>,
  indented = false,
): AsyncGenerator<SourceRecord, void> {
  const buffer = new RecordBuffer();
  let line = 1;
  let firstLine = 1;
  let index = 0;
  let atLineStart = false;
  function* finish(): Generator<SourceRecord, void> {
    const { isReported } = buffer;
    const bytes = withoutMark(buffer.take());
    if (!isReported && !bytes?.every(isSpace)) yield parseRecord(bytes, firstLine, index++);
    firstLine = line;
  }
  for await (const each of chunks) {
    const chunk = asBuffer(each);
    for (let start = 0; start < chunk.length; ) {
      if (atLineStart && chunk[start] === OPEN_OBJECT) yield* finish();
      const end = chunk.indexOf(LF, start);
      buffer.add(chunk.subarray(start, end === -1 ? undefined : end + Number(indented)));
      atLineStart = indented && end !== -1;
      if (end === -1) break;
      start = end + 1;
      line++;
      if (!indented) yield* finish();
    }
    if (buffer.reportOverflow()) yield parseRecord(undefined, firstLine, index++);
  }
  yield* finish();
}

/** Files that were joined keep the byte order mark that each began with. */
function withoutMark(bytes: Buffer | undefined): Buffer | undefined {
  const { length } = BYTE_ORDER_MARK;
  return bytes?.subarray(0, length).equals(BYTE_ORDER_MARK) ? bytes.subarray(length) : bytes;
}
