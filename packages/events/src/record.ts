import { createHash } from "node:crypto";
import * as z from "zod";
import { asBuffer, pack, unpack } from "./bytes.ts";
import { hashHeader } from "./chain.ts";
import { compress, decompress } from "./compression.ts";
import { LedgerDamagedError, messageOf, quote, RunledgerError } from "./errors.ts";
import { FORMAT_VERSION, type Header, type RawEvent } from "./event.ts";
import { LIMITS } from "./limits.ts";

/** An event as a store holds it. The store may index the first three fields, and never looks into `bytes`. */
export interface StoredRecord {
  seq: number;
  type: string;
  hash: string;
  bytes: Uint8Array;
}

const binary = z.instanceof(Uint8Array);
const integer = z.number();
const frame = z.tuple([
  z.literal(FORMAT_VERSION),
  z.string(), // id
  integer, // version
  integer, // time
  integer, // events left in the batch
  binary, // prev
  binary, // digest
  binary.nullable(), // structure, compressed
  z.string().nullable(), // the optional fields, as JSON text
  binary, // salt
  binary, // the payload's JSON text, compressed
]);
const optionalFields = z.strictObject({
  actor: z.string().optional(),
  causedBy: z.string().optional(),
  key: z.string().optional(),
  imported: z.literal(true).optional(),
  sourceTime: integer.optional(),
  ignorable: z.literal(true).optional(),
});

/** Hashes a header and frames it with its payload. */
export function encodeRecord(header: Header, body: { salt: Uint8Array; compressed: Uint8Array }): StoredRecord {
  const { actor, causedBy, key, imported, sourceTime, ignorable } = header;
  const optional = JSON.stringify({ actor, causedBy, key, imported, sourceTime, ignorable });
  const bytes = pack([
    header.format,
    header.id,
    header.version,
    header.time,
    header.batchEnd - header.seq,
    Buffer.from(header.prev, "hex"),
    Buffer.from(header.digest, "hex"),
    header.structure === undefined ? null : compress(Buffer.from(header.structure)),
    optional === "{}" ? null : optional,
    body.salt,
    body.compressed,
  ]);
  return { seq: header.seq, type: header.type, hash: hashHeader(header), bytes };
}

/**
 * Unframes a record of the session with the given uid, and checks its header and payload against their hashes.
 * `name` is for errors.
 */
export function decodeRecord(record: StoredRecord, uid: string, name: string): RawEvent & { payloadBytes: number } {
  try {
    const fields = unpack(record.bytes);
    checkFormat(fields, record, uid, name);
    const parsed = frame.safeParse(fields);
    if (!parsed.success) throw new Error("its record is malformed");
    const [format, id, version, time, left, prev, digest, structure, optional, salt, compressed] = parsed.data;
    const header: Header = {
      format,
      id,
      session: uid,
      seq: record.seq,
      type: record.type,
      version,
      time,
      batchEnd: record.seq + left,
      prev: asBuffer(prev).toString("hex"),
      digest: asBuffer(digest).toString("hex"),
    };
    if (structure !== null) header.structure = decompress(structure, LIMITS.payloadBytes).toString();
    if (optional !== null) Object.assign(header, optionalFields.parse(JSON.parse(optional)));
    if (hashHeader(header) !== record.hash) throw new Error("its header does not match its hash");
    if (salt.length + compressed.length === 0)
      return Object.assign(header, { hash: record.hash, erased: true as const, payload: null, payloadBytes: 0 });
    const text = decompress(compressed, LIMITS.payloadBytes);
    if (saltedDigest(salt, text) !== header.digest) {
      throw new Error("its payload does not match its digest");
    }
    const payload: unknown = JSON.parse(text.toString());
    return Object.assign(header, { hash: record.hash, payload, payloadBytes: text.length });
  } catch (error) {
    if (error instanceof RunledgerError) throw error;
    const problem = messageOf(error);
    throw new LedgerDamagedError(name, record.seq, problem.startsWith("its ") ? problem : "its record cannot be read", {
      cause: error,
    });
  }
}

/** A header's `digest` for a payload's JSON text. */
export function saltedDigest(salt: Uint8Array, text: Buffer): string {
  return createHash("sha256").update(salt).update(text).digest("hex");
}

/** The body of a record whose payload is erased. Without the salt, its digest confirms no guess. */
export const ERASED_BODY = { salt: new Uint8Array(), compressed: new Uint8Array() };

function checkFormat(fields: unknown, record: StoredRecord, uid: string, name: string): void {
  const [format, ...rest]: unknown[] = Array.isArray(fields) ? fields : [];
  if (typeof format !== "number" || format <= FORMAT_VERSION) return;
  // If the record verifies as our format, its format number was damaged, and upgrading would not help.
  if (verifies({ ...record, bytes: pack([FORMAT_VERSION, ...rest]) }, uid)) throw new Error("its format was altered");
  throw new RunledgerError(
    "unsupported_format",
    `Event ${record.seq} of session ${quote(name)} has format ${format}, and this release reads up to ${FORMAT_VERSION}. Upgrade runledger.`,
  );
}

function verifies(record: StoredRecord, uid: string): boolean {
  try {
    decodeRecord(record, uid, uid);
    return true;
  } catch {
    return false;
  }
}

/** The salt and compressed payload of a record that {@link decodeRecord} accepts. Erasure leaves both empty. */
export function bodyOf(record: StoredRecord): { salt: Uint8Array; compressed: Uint8Array } {
  const [salt, compressed] = z.array(binary).parse(z.array(z.unknown()).parse(unpack(record.bytes)).slice(-2));
  return salt && compressed ? { salt, compressed } : ERASED_BODY;
}
