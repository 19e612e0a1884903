import { isUtf8 } from "node:buffer";
import { hash } from "node:crypto";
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

/** MessagePack, for bytes, numbers and ASCII only. It alters some strings, so pass users' text as JSON bytes. */
export function pack(value: unknown): Buffer {
  // The result is a view on a buffer that the next call reuses.
  return Buffer.from(packr.pack(value));
}

export function unpack(bytes: Uint8Array): unknown {
  return unpackr.unpack(bytes);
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
