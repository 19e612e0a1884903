import type { FileHandle } from "node:fs/promises";
import { openScratch } from "../import/source.ts";

/**
 * Keeps media that several events name in a temporary file: an export holds them once, but a store needs them with each
 * event.
 */
export class SharedMedia {
  readonly #places = new Map<string, { at: number; bytes: number }>();
  #file: FileHandle | undefined;
  #end = 0;

  async keep(digest: string, bytes: Uint8Array): Promise<void> {
    this.#file ??= await openScratch();
    await this.#file.appendFile(bytes);
    this.#places.set(digest, { at: this.#end, bytes: bytes.length });
    this.#end += bytes.length;
  }

  async get(digest: string): Promise<Uint8Array> {
    const place = this.#places.get(digest);
    const read = place && (await this.#file?.read(Buffer.alloc(place.bytes), 0, place.bytes, place.at));
    if (!read || read.bytesRead !== place.bytes) throw new Error(`the media ${digest} was not kept`);
    return read.buffer;
  }

  async close(): Promise<void> {
    await this.#file?.close();
  }
}
