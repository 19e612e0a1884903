import { randomUUID } from "node:crypto";
import { type FileHandle, open, unlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { encodeText, messageOf, quote, RunledgerError } from "@runledger/events";

const CHUNK_BYTES = 64 * 1024;
const NOT_UTF8 = Buffer.of(0xff);

/** A transcript that can be read several times, always to the same end, even while its writer appends to it. */
export class Source {
  /** How messages name it. */
  readonly label: string;
  /** The file's name without its extensions. A stream has none. */
  readonly stem: string | undefined;
  readonly bytes: number;
  readonly #file: FileHandle;

  constructor(file: FileHandle, bytes: number, path?: string) {
    this.#file = file;
    this.bytes = bytes;
    this.label = path === undefined ? "The input" : quote(path);
    this.stem = path && basename(path).replace(/(?<=.)(\.(jsonl?|ndjson))?(\.gz)?$/i, "");
  }

  /** The text as UTF-8 without a byte order mark. `onRead` is told how many of the file's bytes are done. */
  async *chunks(onRead?: (bytes: number) => void): AsyncGenerator<Buffer, void> {
    const raw = await peek(this.#raw(onRead));
    const text = raw.head[0] === 0x1f && raw.head[1] === 0x8b ? await peek(this.#gunzip(raw.all)) : raw;
    const [first, second, third] = text.head;
    if (first === 0xef && second === 0xbb && third === 0xbf) yield* drop(text.all, 3);
    else if (first === 0xff && second === 0xfe) yield* fromUtf16(drop(text.all, 2), false);
    else if (first === 0xfe && second === 0xff) yield* fromUtf16(drop(text.all, 2), true);
    // JSON starts with an ASCII character, so a zero byte beside it shows UTF-16 without a mark.
    else if ((first === 0) !== (second === 0)) yield* fromUtf16(text.all, first === 0);
    else yield* text.all;
  }

  close(): Promise<void> {
    return this.#file.close();
  }

  async *#raw(onRead?: (bytes: number) => void): AsyncGenerator<Buffer, void> {
    for (let done = 0; done < this.bytes; ) {
      const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, this.bytes - done));
      const { bytesRead } = await this.#file.read(chunk, 0, chunk.length, done).catch((error: unknown) => {
        throw unreadable(this.label, error);
      });
      if (bytesRead === 0) throw new RunledgerError("invalid_transcript", `${this.label} shrank while it was read.`);
      done += bytesRead;
      onRead?.(done);
      yield chunk.subarray(0, bytesRead);
    }
  }

  async *#gunzip(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer, void> {
    try {
      // An error of either stream reaches the loop over the last one.
      yield* pipeline(Readable.from(chunks), createGunzip({ chunkSize: CHUNK_BYTES }), () => {});
    } catch (error) {
      if (error instanceof RunledgerError) throw error;
      const advice = "Unpack what is left with `gzip -dc`, and import that.";
      const message = `${this.label} is a damaged gzip file (${messageOf(error)}). ${advice}`;
      throw new RunledgerError("invalid_transcript", message, { cause: error });
    }
  }
}

export async function openSource(source: string | AsyncIterable<Uint8Array>): Promise<Source> {
  if (typeof source !== "string") return spool(source);
  const file = await open(source).catch((error: unknown) => {
    throw unreadable(quote(source), error);
  });
  const stats = await file.stat();
  if (stats.isFile()) return new Source(file, stats.size, source);
  try {
    if (stats.isDirectory()) throw new RunledgerError("invalid_input", `${quote(source)} is a folder, not a file.`);
    return await spool(file.createReadStream({ autoClose: false }));
  } finally {
    await file.close();
  }
}

/** An owner-only file that has no name, so that not even a crash leaves it behind. */
export async function openScratch(): Promise<FileHandle> {
  const path = join(tmpdir(), `runledger-import-${randomUUID()}`);
  const file = await open(path, "wx+", 0o600);
  await unlink(path).catch((error: unknown) => file.close().then(() => Promise.reject(error)));
  return file;
}

async function spool(stream: AsyncIterable<Uint8Array>): Promise<Source> {
  let file: FileHandle | undefined;
  try {
    file = await openScratch();
    for await (const chunk of stream) await file.appendFile(chunk);
    return new Source(file, (await file.stat()).size);
  } catch (error) {
    await file?.close();
    throw unreadable("The input", error);
  }
}

function unreadable(label: string, error: unknown): RunledgerError {
  const missing = error instanceof Error && "code" in error && error.code === "ENOENT" && label.startsWith('"');
  const problem = missing ? "does not exist" : `cannot be read (${messageOf(error)})`;
  return new RunledgerError("invalid_input", `${label} ${problem}.`, { cause: error });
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
