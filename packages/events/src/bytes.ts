import { isUtf8 } from "node:buffer";
import { hash } from "node:crypto";
import { deflateRawSync, inflateRawSync, type ZlibOptions } from "node:zlib";
import { Packr } from "msgpackr/pack";
import { Unpackr } from "msgpackr/unpack";

/** SHA-256 as lower-case hex. */
export function sha256(data: Uint8Array | string): string {
  return hash("sha256", data, "hex");
}

/** A Buffer over the same memory. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

const packr = new Packr({ useRecords: false, variableMapSize: true });
const unpackr = new Unpackr({ useRecords: false });

/** MessagePack frames bytes, numbers and ASCII only: it alters some strings, so users' text goes in as JSON bytes. */
export function pack(value: unknown): Buffer {
  // The result is a view on a buffer that the next call reuses.
  return Buffer.from(packr.pack(value));
}

export function unpack(bytes: Uint8Array): unknown {
  return unpackr.unpack(bytes);
}

const STORED = 0;
const DEFLATED = 1;
/** Deflating less than this takes longer than all the rest of an append, to save a few hundred bytes. */
const MIN_DEFLATE_BYTES = 1024;
const SHORT_BYTES = 3072;

/** The bytes behind a one-byte tag, deflated when that makes them smaller. */
export function compress(bytes: Uint8Array): Buffer {
  if (bytes.length >= MIN_DEFLATE_BYTES) {
    const deflated = deflateRawSync(bytes, deflateOptions(bytes.length));
    if (deflated.length < bytes.length) return Buffer.concat([Buffer.of(DEFLATED), deflated]);
  }
  return Buffer.concat([Buffer.of(STORED), bytes]);
}

/** For a short input, setting zlib up costs more than running it, and a higher level gains nothing. */
function deflateOptions(length: number): ZlibOptions {
  if (length > SHORT_BYTES) return { level: length > 1024 * 1024 ? 1 : 4 };
  return { level: 1, windowBits: 12, memLevel: 5, chunkSize: length + 64 };
}

/** Undoes {@link compress}. Throws on damage, and on output larger than `maxBytes`. */
export function decompress(bytes: Uint8Array, maxBytes?: number): Buffer {
  if (bytes[0] === STORED) return asBuffer(bytes.subarray(1));
  if (bytes[0] === DEFLATED)
    return inflateRawSync(bytes.subarray(1), {
      maxOutputLength: maxBytes,
      // The default output buffer of 16 KiB is garbage to collect after every short event.
      chunkSize: Math.min(64 * 1024, 64 + 4 * bytes.length),
    });
  throw new Error(`unknown compression tag ${bytes[0]}`);
}

/** UTF-8, extended to keep lone surrogates (WTF-8), so that any JavaScript string comes back exactly. */
export function encodeText(text: string): Buffer {
  if (text.isWellFormed()) return Buffer.from(text);
  // A lone surrogate and its replacement character both take three bytes, so it can be patched in place.
  const bytes = Buffer.from(text);
  let offset = 0;
  let done = 0;
  for (const { index } of text.matchAll(/\p{Surrogate}/gu)) {
    offset += Buffer.byteLength(text.slice(done, index));
    const unit = text.charCodeAt(index);
    bytes.set([0xed, 0x80 | ((unit >> 6) & 0x3f), 0x80 | (unit & 0x3f)], offset);
    offset += 3;
    done = index + 1;
  }
  return bytes;
}

/** Undoes {@link encodeText}. */
export function decodeText(bytes: Uint8Array): string {
  const buffer = asBuffer(bytes);
  if (isUtf8(buffer)) return buffer.toString();
  let text = "";
  let done = 0;
  for (let at = buffer.indexOf(0xed); at !== -1 && at + 2 < buffer.length; at = buffer.indexOf(0xed, at + 1)) {
    const second = buffer.readUInt8(at + 1);
    if (second < 0xa0) continue;
    const unit = 0xd000 | ((second & 0x3f) << 6) | (buffer.readUInt8(at + 2) & 0x3f);
    text += buffer.toString("utf8", done, at) + String.fromCharCode(unit);
    done = at + 3;
  }
  return text + buffer.toString("utf8", done);
}
