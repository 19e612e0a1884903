import { decodeText, encodeText, type NewContentPart, type NewMediaPart } from "@runledger/events";

/** Part of what a ref names. Following `next` to the end and joining the texts gives all of it. */
export interface Page {
  text: string;
  /** The ref of the next page. The last page has none. */
  next?: string;
  /** The media that `text` describes. */
  parts?: NewMediaPart[];
}

export const MAX_PAGE_BYTES = 64 * 1024;
export const MIN_PAGE_BYTES = 256;

/** Text that is fetched a range of its bytes at a time. */
export interface Bytes {
  length: number;
  slice(from: number, to: number): Promise<Buffer>;
}

export function bytesOf(text: string): Bytes {
  const bytes = encodeText(text);
  return { length: bytes.length, slice: async (from, to) => bytes.subarray(from, to) };
}

export function joinBytes(...parts: Bytes[]): Bytes {
  return {
    length: parts.reduce((sum, { length }) => sum + length, 0),
    async slice(from, to) {
      const slices: Buffer[] = [];
      let start = 0;
      for (const part of parts) {
        if (from < start + part.length && to > start)
          slices.push(await part.slice(Math.max(0, from - start), to - start));
        start += part.length;
      }
      return Buffer.concat(slices);
    },
  };
}

export function isInsideCharacter(byte: number | undefined): boolean {
  return byte !== undefined && (byte & 0xc0) === 0x80;
}

/**
 * At most `maxBytes` of text from byte `from`, with the bytes at which it starts and ends. It ends on a character,
 * and after a line break if there is one in its second half.
 */
export async function cutPage(
  source: Bytes,
  from: number,
  maxBytes: number,
): Promise<{ text: string; start: number; end: number }> {
  const bytes = await source.slice(from, from + maxBytes + 1);
  let skip = 0;
  while (isInsideCharacter(bytes[skip])) skip++;
  let length = Math.min(bytes.length, maxBytes);
  if (bytes.length > maxBytes) {
    const lineEnd = bytes.lastIndexOf(0x0a, maxBytes - 1) + 1;
    if (lineEnd > maxBytes / 2) length = lineEnd;
    while (isInsideCharacter(bytes[length])) length--;
  }
  return { text: decodeText(bytes.subarray(skip, length)), start: from + skip, end: from + length };
}

/** A page as a tool result: its text, the way to the next page, and its media. */
export function pageContent({ text, next, parts = [] }: Page): NewContentPart[] {
  return [{ type: "text", text: next === undefined ? text : `${text}\n[Continues at ${next}]` }, ...parts];
}
