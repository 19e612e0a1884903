import { crc32, deflateRawSync, inflateRawSync, type ZlibOptions } from "node:zlib";
import { asBuffer } from "./bytes.ts";
import { decodePhrases, PHRASES } from "./phrases.ts";

// The first byte of a stored value says how the rest is coded.
const PLAIN = 0;
const DEFLATED = 1;
/** Release 0.1.0 wrote this. It is now only read. */
const PHRASED = 2;
/** A CRC-32 of the rest, then deflate with {@link DICTIONARY}. */
const WITH_DICTIONARY = 3;

const DICTIONARY = Buffer.from(PHRASES.join(""));
const CHECKSUM_BYTES = 4;

/** Less than this gains too little from deflate without a dictionary. */
const MIN_DEFLATE_BYTES = 256;
const SHORT_BYTES = 3072;

/** The bytes behind a one-byte tag, deflated when that makes them smaller. */
export function compress(bytes: Uint8Array): Buffer {
  if (bytes.length < MIN_DEFLATE_BYTES) return tagged(PLAIN, bytes);
  const level = bytes.length > 1024 * 1024 ? 1 : 4;
  return smaller(bytes, DEFLATED, deflateRawSync(bytes, bytes.length > SHORT_BYTES ? { level } : forShort(bytes)));
}

/** As {@link compress}, for JSON text. Short text is largely field names, which the dictionary holds. */
export function compressJson(bytes: Uint8Array): Buffer {
  // A value such as `null` is no longer than the checksum alone.
  if (bytes.length <= CHECKSUM_BYTES || bytes.length > SHORT_BYTES) return compress(bytes);
  const deflated = deflateRawSync(bytes, { ...forShort(bytes), dictionary: DICTIONARY });
  return smaller(bytes, WITH_DICTIONARY, Buffer.concat([checksumOf(deflated), deflated]));
}

/** For a short input, allocating zlib's default buffers costs more than compressing it. */
function forShort({ length }: Uint8Array): ZlibOptions {
  return { windowBits: 12, memLevel: 5, chunkSize: length + 64 };
}

function smaller(plain: Uint8Array, tag: number, coded: Uint8Array): Buffer {
  return coded.length < plain.length ? tagged(tag, coded) : tagged(PLAIN, plain);
}

function tagged(tag: number, body: Uint8Array): Buffer {
  return Buffer.concat([Buffer.of(tag), body]);
}

/** Deflate ignores its padding bits, so without a checksum some damage would inflate to the same text unnoticed. */
function checksumOf(deflated: Uint8Array): Buffer {
  const checksum = Buffer.allocUnsafe(CHECKSUM_BYTES);
  checksum.writeUInt32BE(crc32(deflated));
  return checksum;
}

/** Undoes {@link compress} and {@link compressJson}. Throws on damage, and on inflating to more than `maxBytes`. */
export function decompress(bytes: Uint8Array, maxBytes?: number): Buffer {
  const body = asBuffer(bytes.subarray(1));
  // zlib's default output buffer of 16 KiB would be garbage to collect after every short event.
  const options = { maxOutputLength: maxBytes, chunkSize: Math.min(1 << 20, 512 + 5 * bytes.length) };
  switch (bytes[0]) {
    case PLAIN:
      return body;
    case DEFLATED:
      return inflateRawSync(body, options);
    case PHRASED:
      return decodePhrases(body);
    case WITH_DICTIONARY: {
      const deflated = body.subarray(CHECKSUM_BYTES);
      if (!checksumOf(deflated).equals(body.subarray(0, CHECKSUM_BYTES))) throw new Error("malformed compressed bytes");
      return inflateRawSync(deflated, { ...options, dictionary: DICTIONARY });
    }
    default:
      throw new Error(`unknown compression tag ${bytes[0]}`);
  }
}
