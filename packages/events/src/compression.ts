import { deflateRawSync, inflateRawSync, type ZlibOptions } from "node:zlib";
import { asBuffer } from "./bytes.ts";
import { lengthen, MAX_PHRASED_BYTES, shorten } from "./phrases.ts";

// The first byte says which steps were taken. Phrases come before deflate.
const DEFLATED = 1;
const PHRASED = 2;

/** Deflating less than this takes as long as all the rest of an append, to save a hundred bytes. */
const MIN_DEFLATE_BYTES = 512;
const SHORT_BYTES = 3072;

/** The bytes behind a one-byte tag, deflated when that makes them smaller. */
export function compress(bytes: Uint8Array, tag = 0): Buffer {
  const deflated = bytes.length >= MIN_DEFLATE_BYTES ? deflateRawSync(bytes, deflateOptions(bytes.length)) : bytes;
  const body = deflated.length < bytes.length ? deflated : bytes;
  const tagged = Buffer.allocUnsafe(1 + body.length);
  tagged[0] = body === bytes ? tag : tag | DEFLATED;
  tagged.set(body, 1);
  return tagged;
}

/** As {@link compress}, and smaller for the JSON text of an event or a row. */
export function compressJson(bytes: Uint8Array): Buffer {
  const short = bytes.length <= MAX_PHRASED_BYTES ? shorten(asBuffer(bytes)) : bytes;
  return short.length < bytes.length ? compress(short, PHRASED) : compress(bytes);
}

/** For a short input, setting zlib up costs more than running it, and a higher level gains nothing. */
function deflateOptions(length: number): ZlibOptions {
  if (length > SHORT_BYTES) return { level: length > 1024 * 1024 ? 1 : 4 };
  return { level: 1, windowBits: 12, memLevel: 5, chunkSize: length + 64 };
}

/** Undoes {@link compress} and {@link compressJson}. Throws on damage, and on inflating to more than `maxBytes`. */
export function decompress(bytes: Uint8Array, maxBytes?: number): Buffer {
  switch (bytes[0]) {
    case 0:
      return asBuffer(bytes.subarray(1));
    case PHRASED:
      return lengthen(bytes, 1);
    case DEFLATED:
      return inflate(bytes, maxBytes);
    case PHRASED | DEFLATED:
      return lengthen(inflate(bytes, MAX_PHRASED_BYTES), 0);
    default:
      throw new Error(`unknown compression tag ${bytes[0]}`);
  }
}

function inflate(bytes: Uint8Array, maxOutputLength: number | undefined): Buffer {
  // The default output buffer of 16 KiB is garbage to collect after every short event.
  return inflateRawSync(bytes.subarray(1), { maxOutputLength, chunkSize: Math.min(1 << 20, 64 + 5 * bytes.length) });
}
