import { encodeText } from "@runledger/events";

const NOT_UTF8 = Buffer.of(0xff);

/** The first bytes of a stream, and all of it again. */
interface Peeked {
  head: Buffer;
  all: AsyncIterable<Buffer>;
}

/** Text in UTF-8 or UTF-16, as UTF-8 without a byte order mark. */
export async function* asUtf8(text: Peeked): AsyncGenerator<Buffer, void> {
  const [first, second, third] = text.head;
  if (first === 0xef && second === 0xbb && third === 0xbf) yield* drop(text.all, 3);
  else if (first === 0xff && second === 0xfe) yield* fromUtf16(drop(text.all, 2), false);
  else if (first === 0xfe && second === 0xff) yield* fromUtf16(drop(text.all, 2), true);
  // JSON starts with an ASCII character, so a zero byte beside it shows UTF-16 without a mark.
  else if ((first === 0) !== (second === 0)) yield* fromUtf16(text.all, first === 0);
  else yield* text.all;
}

export async function peek(chunks: AsyncGenerator<Buffer, void>): Promise<Peeked> {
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
