import { randomUUID } from "node:crypto";
import { type FileHandle, open, unlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline, Readable } from "node:stream";
import { constants, crc32, createGunzip } from "node:zlib";
import { encodeText, messageOf, quote, RunledgerError } from "@runledger/events";
import type { TranscriptText } from "@runledger/formats";

const CHUNK_BYTES = 64 * 1024;
const NOT_UTF8 = Buffer.of(0xff);

/** A file that can be read several times, always to the same end, even while its writer appends to it. */
export class Source {
  /** How messages name it. */
  readonly label: string;
  readonly bytes: number;
  readonly #file: FileHandle;
  /** The checksum of each chunk that has been read, by its offset. What was checked must be what is stored. */
  readonly #checksums = new Map<number, number>();

  constructor(file: FileHandle, bytes: number, label: string) {
    this.#file = file;
    this.bytes = bytes;
    this.label = label;
  }

  /** The text as UTF-8 without a byte order mark. `onRead` is told how many of the file's bytes are done. */
  chunks(onRead?: (bytes: number) => void): AsyncGenerator<Buffer, void> {
    return this.#decode(onRead, constants.Z_FINISH);
  }

  /** The same text, but a gzip that is cut short gives what it holds, like a log that is still being written. */
  text(onRead?: (bytes: number) => void): TranscriptText {
    return { label: this.label, chunks: () => this.#decode(onRead, constants.Z_SYNC_FLUSH) };
  }

  /** Whether it is a gzip that lacks its end. Any other fault of the gzip is thrown. */
  async isCut(): Promise<boolean> {
    const { head, all } = await peek(this.#raw());
    if (!isGzip(head)) return false;
    try {
      for await (const _ of this.#gunzip(all, constants.Z_FINISH));
      return false;
    } catch (error) {
      if (error instanceof Error && codeOf(error.cause) === "Z_BUF_ERROR") return true;
      throw error;
    }
  }

  close(): Promise<void> {
    return this.#file.close();
  }

  async *#decode(onRead: ((bytes: number) => void) | undefined, finishFlush: number): AsyncGenerator<Buffer, void> {
    const raw = await peek(this.#raw(onRead));
    const text = isGzip(raw.head) ? await peek(this.#gunzip(raw.all, finishFlush)) : raw;
    const [first, second, third] = text.head;
    if (first === 0xef && second === 0xbb && third === 0xbf) yield* drop(text.all, 3);
    else if (first === 0xff && second === 0xfe) yield* fromUtf16(drop(text.all, 2), false);
    else if (first === 0xfe && second === 0xff) yield* fromUtf16(drop(text.all, 2), true);
    // JSON starts with an ASCII character, so a zero byte beside it shows UTF-16 without a mark.
    else if ((first === 0) !== (second === 0)) yield* fromUtf16(text.all, first === 0);
    else yield* text.all;
  }

  async *#raw(onRead?: (bytes: number) => void): AsyncGenerator<Buffer, void> {
    for (let done = 0; done < this.bytes; done += CHUNK_BYTES) {
      const chunk = await this.#chunkAt(done);
      const checksum = crc32(chunk);
      if (checksum !== (this.#checksums.get(done) ?? checksum)) throw this.#changed();
      this.#checksums.set(done, checksum);
      onRead?.(done + chunk.length);
      yield chunk;
    }
  }

  async #chunkAt(offset: number): Promise<Buffer> {
    const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, this.bytes - offset));
    for (let at = 0; at < chunk.length; ) {
      const { bytesRead } = await this.#file.read(chunk, at, chunk.length - at, offset + at).catch((error: unknown) => {
        throw unreadable(this.label, error);
      });
      if (bytesRead === 0) throw this.#changed();
      at += bytesRead;
    }
    return chunk;
  }

  #changed(): RunledgerError {
    return new RunledgerError("invalid_transcript", `${this.label} shrank or was rewritten while it was read.`);
  }

  async *#gunzip(chunks: AsyncIterable<Buffer>, finishFlush: number): AsyncGenerator<Buffer, void> {
    try {
      // An error of either stream reaches the loop over the last one.
      yield* pipeline(Readable.from(chunks), createGunzip({ chunkSize: CHUNK_BYTES, finishFlush }), () => {});
    } catch (error) {
      if (error instanceof RunledgerError) throw error;
      const advice = "Unpack what is left with `gzip -dc`, and import that.";
      const message = `${this.label} is a damaged gzip file (${messageOf(error)}). ${advice}`;
      throw new RunledgerError("invalid_transcript", message, { cause: error });
    }
  }
}

function isGzip([first, second]: Buffer): boolean {
  return first === 0x1f && second === 0x8b;
}

export async function openSource(source: string | AsyncIterable<Uint8Array>): Promise<Source> {
  if (typeof source !== "string") return spool(source, "The input");
  const label = labelOf(source);
  const file = await open(source).catch((error: unknown) => {
    throw unopenable(source, error);
  });
  const stats = await file.stat();
  if (stats.isFile()) return new Source(file, stats.size, label);
  try {
    if (stats.isDirectory()) throw new RunledgerError("invalid_input", `${label} is a folder, not a file.`);
    return await spool(file.createReadStream({ autoClose: false }), label);
  } finally {
    await file.close();
  }
}

/** A path in a message. Of a long one, the end says most. */
export function labelOf(path: string): string {
  return quote(path.length > 200 ? `…${path.slice(-199)}` : path);
}

/** An owner-only file that has no name, so that not even a crash leaves it behind. */
export async function openScratch(): Promise<FileHandle> {
  const path = join(tmpdir(), `runledger-import-${randomUUID()}`);
  const file = await open(path, "wx+", 0o600);
  await unlink(path).catch((error: unknown) => file.close().then(() => Promise.reject(error)));
  return file;
}

async function spool(stream: AsyncIterable<Uint8Array>, label: string): Promise<Source> {
  let file: FileHandle | undefined;
  try {
    file = await openScratch();
    for await (const chunk of stream) await file.appendFile(chunk);
    return new Source(file, (await file.stat()).size, label);
  } catch (error) {
    await file?.close();
    throw unreadable(label, error);
  }
}

export function unopenable(path: string, error: unknown): RunledgerError {
  if (codeOf(error) !== "ENOENT") return unreadable(labelOf(path), error);
  return new RunledgerError("invalid_input", `${labelOf(path)} does not exist.`, { cause: error });
}

function unreadable(label: string, error: unknown): RunledgerError {
  return new RunledgerError("invalid_input", `${label} cannot be read (${messageOf(error)}).`, { cause: error });
}

function codeOf(error: unknown): unknown {
  return error instanceof Error && "code" in error ? error.code : undefined;
}

/** The first bytes of `chunks`, and all of them again. */
async function peek(chunks: AsyncGenerator<Buffer, void>): Promise<{ head: Buffer; all: AsyncIterable<Buffer> }> {
  let head = Buffer.alloc(0);
  while (head.length < 3) {
    const { value } = await chunks.next();
    if (!value) break;
    head = Buffer.concat([head, value]);
  }
  async function* all(): AsyncGenerator<Buffer, void> {
    try {
      yield head;
      yield* chunks;
    } finally {
      await chunks.return();
    }
  }
  return { head, all: all() };
}

async function* drop(chunks: AsyncIterable<Buffer>, bytes: number): AsyncGenerator<Buffer, void> {
  let left = bytes;
  for await (const chunk of chunks) {
    yield chunk.subarray(left);
    left = Math.max(0, left - chunk.length);
  }
}

/** Half a character becomes bytes that are not UTF-8, so that it is reported as damage on its own line. */
async function* fromUtf16(chunks: AsyncIterable<Buffer>, bigEndian: boolean): AsyncGenerator<Buffer, void> {
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    const bytes = Buffer.concat([rest, chunk]);
    let end = bytes.length - (bytes.length % 2);
    const endsInHighSurrogate = ((bytes[end - (bigEndian ? 2 : 1)] ?? 0) & 0xfc) === 0xd8;
    if (endsInHighSurrogate) end -= 2;
    rest = bytes.subarray(end);
    const whole = bytes.subarray(0, end);
    yield encodeText((bigEndian ? whole.swap16() : whole).toString("utf16le"));
  }
  if (rest.length > 0) yield NOT_UTF8;
}
