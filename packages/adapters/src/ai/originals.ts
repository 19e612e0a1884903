import type { JsonObject } from "@runledger/events";
import { plainJson } from "@runledger/formats";

/** A JSON copy of a caller's options, with a map from each copied object to its original. */
export class Originals {
  readonly json: JsonObject;
  readonly #byCopy = new Map<unknown, object>();

  constructor(options: object) {
    this.json = plainJson(options);
    this.#link(this.json, options);
  }

  /** The caller's own object, with its bytes and links, or `undefined` for one that an edit made. */
  of(copy: unknown): object | undefined {
    return this.#byCopy.get(copy);
  }

  #link(copy: unknown, original: unknown): void {
    if (typeof copy !== "object" || copy === null || typeof original !== "object" || original === null) return;
    this.#byCopy.set(copy, original);
    for (const [key, child] of Object.entries(copy)) this.#link(child, Reflect.get(original, key));
  }
}
