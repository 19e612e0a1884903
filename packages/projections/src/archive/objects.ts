import { decompress, sha256 } from "@runledger/events";
import { projectionDamaged } from "../checked.ts";
import type { Fold } from "../projector.ts";
import type { ArchiveStore } from "../store.ts";

const CHUNK_BYTES = 64 * 1024;
const DIGEST_BYTES = 32;

/** Archived bytes. Those that fit one chunk are found by their own hash; larger ones through a list of chunks. */
export interface StoredObject {
  sha256: string;
  bytes: number;
  /** The digest of the chunk that lists the others' digests. */
  list?: string;
}

export function writeObject(bytes: Uint8Array, fold: Pick<Fold, "putChunk">): StoredObject {
  const put = (chunk: Uint8Array): string => {
    const digest = sha256(chunk);
    fold.putChunk(digest, chunk);
    return digest;
  };
  if (bytes.length <= CHUNK_BYTES) return { sha256: put(bytes), bytes: bytes.length };
  let digests = "";
  for (let at = 0; at < bytes.length; at += CHUNK_BYTES) digests += put(bytes.subarray(at, at + CHUNK_BYTES));
  return { sha256: sha256(bytes), bytes: bytes.length, list: put(Buffer.from(digests, "hex")) };
}

/** Bytes `from` up to `to` of an object. Only the chunks that hold them are fetched, and each is checked. */
export async function readObject(
  store: ArchiveStore,
  object: StoredObject,
  from = 0,
  to = object.bytes,
): Promise<Buffer> {
  const end = Math.min(to, object.bytes);
  if (object.list === undefined) return (await readChunk(store, object.sha256)).subarray(from, end);
  const list = await readChunk(store, object.list);
  const first = Math.floor(from / CHUNK_BYTES);
  const chunks: Buffer[] = [];
  for (let index = first; index * CHUNK_BYTES < end; index++) {
    chunks.push(await readChunk(store, list.toString("hex", index * DIGEST_BYTES, (index + 1) * DIGEST_BYTES)));
  }
  return Buffer.concat(chunks).subarray(from - first * CHUNK_BYTES, end - first * CHUNK_BYTES);
}

/** Whether a stored chunk gives these bytes. */
export function holds(data: Uint8Array, bytes: Uint8Array): boolean {
  try {
    return decompress(data, CHUNK_BYTES).equals(bytes);
  } catch {
    return false;
  }
}

async function readChunk(store: ArchiveStore, digest: string): Promise<Buffer> {
  const [data] = await store.get([digest]);
  if (!data) throw projectionDamaged(`archive chunk ${digest} is missing`);
  try {
    const bytes = decompress(data, CHUNK_BYTES);
    if (sha256(bytes) !== digest) throw new Error("wrong hash");
    return bytes;
  } catch (error) {
    throw projectionDamaged(`archive chunk ${digest} was altered`, error);
  }
}
