import { deflateRawSync, inflateRawSync } from "node:zlib";
import { asBuffer } from "./bytes.ts";
import { lengthen, MAX_PHRASED_BYTES, shorten } from "./phrases.ts";

const PLAIN = 0;
const DEFLATED = 1;
const PHRASED = 2;

/** Less than this gains too little from deflate. */
const MIN_DEFLATE_BYTES = 256;
const SHORT_BYTES = 3072;

/** The bytes behind a one-byte tag, deflated when that makes them smaller. */
export function compress(bytes: Uint8Array): Buffer {
  return smaller(bytes, DEFLATED, bytes.length < MIN_DEFLATE_BYTES ? bytes : deflate(bytes));
}

/** As {@link compress}, for JSON text. Short text gets phrases instead: deflating it would cost a third of an append. */
export function compressJson(bytes: Uint8Array): Buffer {
  return bytes.length > MAX_PHRASED_BYTES ? compress(bytes) : smaller(bytes, PHRASED, shorten(asBuffer(bytes)));
}

function smaller(plain: Uint8Array, tag: number, coded: Uint8Array): Buffer {
  const body = coded.length < plain.length ? coded : plain;
  const tagged = Buffer.allocUnsafe(1 + body.length);
  tagged[0] = body === plain ? PLAIN : tag;
  tagged.set(body, 1);
  return tagged;
}

/** For a short input, setting zlib up costs more than running it, and a higher level gains nothing. */
function deflate(bytes: Uint8Array): Buffer {
  const { length } = bytes;
  if (length > SHORT_BYTES) return deflateRawSync(bytes, { level: length > 1024 * 1024 ? 1 : 4 });
  return deflateRawSync(bytes, { level: 1, windowBits: 12, memLevel: 5, chunkSize: length + 64 });
}

/** Undoes {@link compress} and {@link compressJson}. Throws on damage, and on inflating to more than `maxBytes`. */
export function decompress(bytes: Uint8Array, maxBytes?: number): Buffer {
  switch (bytes[0]) {
    case PLAIN:
      return asBuffer(bytes.subarray(1));
    case PHRASED:
      return lengthen(bytes.subarray(1));
    case DEFLATED:
      return inflate(bytes, maxBytes);
    default:
      throw new Error(`unknown compression tag ${bytes[0]}`);
  }
}

function inflate(bytes: Uint8Array, maxOutputLength: number | undefined): Buffer {
  // The default output buffer of 16 KiB is garbage to collect after every short event.
  return inflateRawSync(bytes.subarray(1), { maxOutputLength, chunkSize: Math.min(1 << 20, 64 + 5 * bytes.length) });
}
