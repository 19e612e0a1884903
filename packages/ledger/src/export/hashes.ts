const HASH_BYTES = 32;
const PAGE_HASHES = 8192;

/** The chain hash at every seq, at 32 bytes each: a checkpoint may name any of them. */
export class Hashes {
  readonly #pages: Buffer[] = [];
  #count = 0;

  /** Adds the hash of the next seq. */
  push(hash: string): void {
    const slot = this.#count++ % PAGE_HASHES;
    if (slot === 0) this.#pages.push(Buffer.alloc(PAGE_HASHES * HASH_BYTES));
    this.#pages.at(-1)?.write(hash, slot * HASH_BYTES, "hex");
  }

  at(seq: number): string | undefined {
    const start = ((seq - 1) % PAGE_HASHES) * HASH_BYTES;
    const page = seq <= this.#count ? this.#pages[Math.floor((seq - 1) / PAGE_HASHES)] : undefined;
    return page?.toString("hex", start, start + HASH_BYTES);
  }
}
