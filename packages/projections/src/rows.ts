import { nextTurn, shouldYield } from "@runledger/events";
import { decodeValue, projectionDamaged } from "./checked.ts";
import type { Owner, ProjectionStore, RowRange } from "./store.ts";

/** Reads a projection's rows, and throws `projection_damaged` if one is altered or lost. */
export class RowReader {
  readonly #store: ProjectionStore;
  readonly #owner: Owner;
  #counted = false;
  /** Set by a read whose answer rests on no row being missing: a scan, or a key that was not found. */
  needsAll = false;

  constructor(store: ProjectionStore, owner: Owner) {
    this.#store = store;
    this.#owner = owner;
  }

  async get<T>(key: string): Promise<T | undefined> {
    const [bytes] = await this.#store.values(this.#owner, [key]);
    if (bytes) return decodeValue<T>(this.#owner, key, bytes);
    this.needsAll = true;
    await this.checkCount();
    return undefined;
  }

  async *scan<T>(range: RowRange): AsyncGenerator<T, void> {
    this.needsAll = true;
    // Counting rows takes time in proportion to the session, so it is repeated only if a scan finds nothing.
    if (!this.#counted) await this.checkCount();
    for (let rest = range; ; ) {
      const page = await this.#store.rows(this.#owner, rest);
      if (page.length === 0) return rest === range ? this.checkCount() : undefined;
      for (const { key, value } of page) {
        if (shouldYield()) await nextTurn();
        yield decodeValue<T>(this.#owner, key, value);
        rest = range.descending ? { ...range, before: key } : { ...range, after: key };
      }
    }
  }

  async checkCount(): Promise<void> {
    this.#counted = await this.#store.isWhole(this.#owner);
    if (!this.#counted) throw projectionDamaged(`${this.#owner.projector} has lost rows`);
  }
}
