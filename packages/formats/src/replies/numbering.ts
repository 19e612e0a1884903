import type { Json } from "@runledger/events";

/** Numbers the blocks, items or calls of several rounds as one list, with no gaps where some are hidden. */
export class Numbering {
  readonly #shown = new Map<Json | undefined, number | undefined>();
  #offset = 0;
  #length = 0;

  has(index: Json | undefined): boolean {
    return this.#shown.has(index);
  }

  add(index: Json | undefined, hidden: boolean): void {
    // Some servers give every call the same index, or none.
    const shown = Math.max(this.#length, typeof index === "number" ? index + this.#offset : 0);
    if (hidden) this.#offset--;
    else this.#length = shown + 1;
    this.#shown.set(index, hidden ? undefined : shown);
  }

  /** Withdraws the latest entry, so that the next one reuses its index. */
  retract(index: Json | undefined): void {
    if (this.#shown.get(index) === undefined) this.#offset++;
    else this.#length--;
    this.#shown.delete(index);
  }

  /** The index that the caller sees, or `undefined` if it is hidden. */
  shown(index: Json | undefined): number | undefined {
    return this.#shown.get(index);
  }

  endRound(): void {
    this.#shown.clear();
    this.#offset = this.#length;
  }
}
