const HASH_BYTES = 32;
/** Small, because each of many threads has a page. */
const PAGE_HASHES = 64;

/** The chain hash at every seq, at 32 bytes each: a checkpoint may name any of them. */
export class Hashes {
  readonly #pages: Buffer[] = [];
  readonly #parent: Hashes | undefined;
  readonly #inherited: number;
  #count = 0;

  /** A fork shares the hashes that `parent` has by now. */
  constructor(parent?: Hashes) {
    this.#parent = parent;
    this.#inherited = parent ? parent.#inherited + parent.#count : 0;
  }

  /** Adds the hash of the next seq. */
  push(hash: string): void {
    const slot = this.#count++ % PAGE_HASHES;
    if (slot === 0) this.#pages.push(Buffer.alloc(PAGE_HASHES * HASH_BYTES));
    this.#pages.at(-1)?.write(hash, slot * HASH_BYTES, "hex");
  }

  at(seq: number): string | undefined {
    let owner: Hashes = this;
    while (owner.#parent && seq <= owner.#inherited) owner = owner.#parent;
    const index = seq - owner.#inherited - 1;
    const start = (index % PAGE_HASHES) * HASH_BYTES;
    const page = index < owner.#count ? owner.#pages[Math.floor(index / PAGE_HASHES)] : undefined;
    return page?.toString("hex", start, start + HASH_BYTES);
  }
}
