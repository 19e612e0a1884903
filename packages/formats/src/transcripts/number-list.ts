/** A list of whole numbers outside the JavaScript heap, which reserves several times what it holds. */
export class NumberList {
  /** Lower it to drop the last numbers. */
  length = 0;
  #numbers = new Uint32Array(16);

  constructor(first: number) {
    this.push(first);
  }

  get(index: number): number | undefined {
    return index < this.length ? this.#numbers[index] : undefined;
  }

  push(value: number): void {
    if (this.length === this.#numbers.length) {
      const full = this.#numbers;
      this.#numbers = new Uint32Array(full.length * 2);
      this.#numbers.set(full);
    }
    this.#numbers[this.length++] = value;
  }
}
