import { sha256 } from "@runledger/events";

/**
 * Whole numbers by text. A long log has a million ids, which a Map would hold in over 100 MB, so this keeps
 * 64 bits of each one's hash, in 12 bytes a slot.
 */
export class IdTable {
  #keys = new BigUint64Array(64);
  #values = new Uint32Array(64);
  #size = 0;

  get(id: string): number | undefined {
    const slot = this.#slot(keyOf(id));
    return this.#keys[slot] === 0n ? undefined : this.#values[slot];
  }

  set(id: string, value: number): void {
    if (this.#size * 4 >= this.#keys.length * 3) this.#grow();
    this.#put(keyOf(id), value);
  }

  #put(key: bigint, value: number): void {
    const slot = this.#slot(key);
    if (this.#keys[slot] === 0n) this.#size++;
    this.#keys[slot] = key;
    this.#values[slot] = value;
  }

  #slot(key: bigint): number {
    const mask = this.#keys.length - 1;
    let slot = Number(key & BigInt(mask));
    while (this.#keys[slot] !== 0n && this.#keys[slot] !== key) slot = (slot + 1) & mask;
    return slot;
  }

  #grow(): void {
    const keys = this.#keys;
    const values = this.#values;
    this.#keys = new BigUint64Array(keys.length * 2);
    this.#values = new Uint32Array(keys.length * 2);
    this.#size = 0;
    for (const [slot, value] of values.entries()) {
      const key = keys[slot];
      if (key) this.#put(key, value);
    }
  }
}

/** Never 0, which marks an empty slot. */
function keyOf(id: string): bigint {
  return BigInt(`0x${sha256(id).slice(0, 16)}`) || 1n;
}
