import { sha256, stringifyExact } from "@runledger/events";

/**
 * A hidden property with the JSON text that was hashed for a body, so that the same text is sent. In a WeakMap, every
 * request's text would outlive its body until a full garbage collection.
 */
const TEXT = Symbol("text");

/** Notes a body's JSON text for {@link bodyText}. The body must not change afterwards. */
export function noteBodyText(body: object, text: string): void {
  Object.defineProperty(body, TEXT, { value: text, configurable: true });
}

export function bodyText(body: object): string {
  return Reflect.get(body, TEXT) ?? stringifyExact(body);
}

/** The length and SHA-256 of a rendered body's JSON text, which {@link bodyText} gives from then on. */
export function bodyDigest(body: object): { bytes: number; hash: string } {
  const text = JSON.stringify(body);
  noteBodyText(body, text);
  return { bytes: Buffer.byteLength(text), hash: sha256(text) };
}
