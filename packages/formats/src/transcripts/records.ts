import { isUtf8 } from "node:buffer";
import { asBuffer, type Json, LIMITS } from "@runledger/events";

/** One JSON value of a transcript file, or the reason why it cannot be read. */
export type SourceRecord = {
  /** The line on which it starts, from 1. */
  line: number;
  /** How many records come before it. */
  index: number;
  bytes: number;
  /** Set for a field of a request body, as opposed to one of its messages. */
  field?: string;
} & ({ value: Json; damage?: undefined } | { damage: string; value?: undefined });

export const LF = 0x0a;

/** A log can repeat a result beside the message that holds it, so a record may be larger than its event. */
const RECORD_BYTES = 3 * LIMITS.payloadBytes;

export function isSpace(byte: number | undefined): boolean {
  return byte === 0x20 || byte === LF || byte === 0x0d || byte === 0x09;
}

/** The bytes of one record, gathered across chunks. */
export class RecordBuffer {
  #pieces: Buffer[] = [];
  #bytes = 0;

  add(piece: Buffer): void {
    this.#bytes += piece.length;
    if (this.#bytes > RECORD_BYTES) this.#pieces = [];
    else if (piece.length > 0) this.#pieces.push(piece);
  }

  /** Empties the buffer. Gives `undefined` where the record was too large to keep. */
  take(): Buffer | undefined {
    const [only, ...more] = this.#pieces;
    const whole = only && more.length === 0 ? only : Buffer.concat(this.#pieces);
    const fits = this.#bytes <= RECORD_BYTES;
    this.#pieces = [];
    this.#bytes = 0;
    return fits ? whole : undefined;
  }
}

export function parseRecord(bytes: Buffer | undefined, line: number, index: number): SourceRecord {
  if (!bytes) return { line, index, bytes: 0, damage: `the record is over the limit of ${RECORD_BYTES} bytes` };
  if (!isUtf8(bytes)) return { line, index, bytes: bytes.length, damage: "it is not valid UTF-8" };
  try {
    return { line, index, bytes: bytes.length, value: JSON.parse(bytes.toString()) };
  } catch {
    // The parser's own message quotes the input raw, terminal escapes included.
    return { line, index, bytes: bytes.length, damage: "it is not valid JSON" };
  }
}

/** The records of a JSON Lines file. Only LF ends one: U+2028 and its kin are text. */
export async function* splitLines(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<SourceRecord, void> {
  const buffer = new RecordBuffer();
  let line = 0;
  let index = 0;
  function* finish(): Generator<SourceRecord, void> {
    line++;
    const bytes = buffer.take();
    if (!bytes?.every(isSpace)) yield parseRecord(bytes, line, index++);
  }
  for await (const each of chunks) {
    const chunk = asBuffer(each);
    let start = 0;
    for (let end = chunk.indexOf(LF); end !== -1; end = chunk.indexOf(LF, start)) {
      buffer.add(chunk.subarray(start, end));
      start = end + 1;
      yield* finish();
    }
    buffer.add(chunk.subarray(start));
  }
  yield* finish();
}
