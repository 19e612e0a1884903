import {
  compressJson,
  decompress,
  hasCode,
  type Position,
  pack,
  RunledgerError,
  sha256,
  unpack,
} from "@runledger/events";
import type { Cursor, Owner } from "./store.ts";

// Stores do not notice altered bytes, so everything that is put in one carries a checksum.

export const SNAPSHOT_KEY = "snapshot";

export interface Snapshot<State> extends Position {
  state: State;
  /** The ledger's head when the fold began. */
  since: number;
}

export function projectionDamaged(what: string, cause?: unknown): RunledgerError {
  return new RunledgerError("projection_damaged", `A projection is damaged (${what}). Run \`rebuild\`.`, { cause });
}

export function fencedOut({ projector }: Owner): RunledgerError {
  return new RunledgerError("fenced", `This worker no longer holds the session for the ${projector} projector.`);
}

function checksum(owner: Owner, key: string, body: Uint8Array): Buffer {
  const place = Buffer.from(`${owner.projector}/${owner.version}/${owner.session}/${key}/`);
  return Buffer.from(sha256(Buffer.concat([place, body])).slice(0, 16), "hex");
}

/** A value as bytes that are valid only under this owner and key. */
export function encodeValue(owner: Owner, key: string, value: unknown): Uint8Array {
  const body = compressJson(Buffer.from(JSON.stringify(value)));
  return pack([checksum(owner, key, body), body]);
}

/** The checksum shows that this projector version wrote the value, so its type is the one that it wrote. */
export function decodeValue<T>(owner: Owner, key: string, bytes: Uint8Array): T {
  try {
    const [sum, body] = unpack(bytes) as [Uint8Array, Uint8Array];
    if (!checksum(owner, key, body).equals(sum)) throw new Error("wrong checksum");
    return JSON.parse(decompress(body).toString()) as T;
  } catch (error) {
    throw projectionDamaged(`${owner.projector} row ${key}`, error);
  }
}

export function makeCursor({ seq, hash, rows }: Omit<Cursor, "check">): Cursor {
  return { seq, hash, rows, check: sha256(`${seq}/${hash}/${rows}`).slice(0, 16) };
}

export function isSound(cursor: Cursor): boolean {
  return makeCursor(cursor).check === cursor.check;
}

/** A handler for `catch`. A store that found itself damaged has started afresh, so it holds nothing: `empty`. */
export function ifDamaged<T>(empty: T): (error: unknown) => T {
  return (error) => {
    if (hasCode(error, "projection_damaged")) return empty;
    throw error;
  };
}
