import { sha256 } from "@runledger/events";
import * as z from "zod";
import { STREAM, tagOf } from "./layout.ts";
import type { Existing } from "./sessions.ts";
import { inParallel, parse, type Streams } from "./streams.ts";

/** Half of what a server takes in one append by default. */
export const CHUNK_BYTES = 512 * 1024;

const chunk = z.instanceof(Uint8Array);
const mediaIndex = z.object({ chunks: z.array(z.int()) });

/**
 * Stores what is too large for a session's own stream: media, large records and large batches. Chunks go to one other
 * stream before the append that refers to them, so freeing that stream also frees what a failed append left.
 */
export class Chunks {
  readonly stream: string;
  readonly #streams: Streams;
  readonly #salt: string;
  readonly #written = new Map<string, number>();

  constructor(streams: Streams, { uid, state }: Pick<Existing, "uid" | "state">) {
    this.stream = STREAM.chunks(uid, state.life);
    this.#streams = streams;
    this.#salt = state.salt;
  }

  get used(): boolean {
    return this.#written.size > 0;
  }

  /** Stores one chunk, unless this object has stored the same before, and gives its revision. */
  async putOne(data: Uint8Array): Promise<number> {
    const digest = sha256(data);
    const revision = this.#written.get(digest) ?? (await this.#streams.add(this.stream, { type: "chunk", data }));
    this.#written.set(digest, revision);
    return revision;
  }

  /** Splits from the end, to reuse chunks: a record that is resealed after a lost race differs only at its start. */
  async put(bytes: Uint8Array): Promise<number[]> {
    const revisions: number[] = [];
    for (let end = bytes.length; end > 0; end -= CHUNK_BYTES) {
      revisions.unshift(await this.putOne(bytes.subarray(Math.max(0, end - CHUNK_BYTES), end)));
    }
    return revisions;
  }

  async get(revisions: readonly number[]): Promise<Buffer> {
    const parts: Uint8Array[] = [];
    // One at a time, so that on a slow link each has a whole deadline to itself.
    for (const revision of revisions) parts.push(parse(chunk, await this.#streams.at(this.stream, revision)));
    return Buffer.concat(parts);
  }

  async putMedia(blobs: ReadonlyMap<string, Uint8Array>): Promise<void> {
    const found = await inParallel([...blobs.keys()], (digest) => this.#streams.last(this.#indexOf(digest)));
    for (const [digest, bytes] of [...blobs].filter((_, at) => !found[at])) {
      await this.#streams.add(this.#indexOf(digest), { type: "media", data: { chunks: await this.put(bytes) } });
    }
  }

  async getMedia(digest: string): Promise<Buffer | undefined> {
    const index = await this.#streams.last(this.#indexOf(digest));
    return index && this.get(parse(mediaIndex, index).chunks);
  }

  #indexOf(digest: string): string {
    return STREAM.media(tagOf(this.#salt, digest));
  }
}

/** Truncates a stream of chunks. A scavenge always keeps a stream's last event, so an empty one is appended first. */
export async function freeChunks(streams: Streams, stream: string): Promise<void> {
  const last = await streams.last(stream);
  if (!last) return;
  const end = last.type === "freed" ? last.revision : await streams.add(stream, { type: "freed", data: {} });
  await streams.dropBefore(stream, end);
}
