import { sha256, stringifyExact } from "@runledger/events";

/** The JSON text that was hashed for a body, so that the same text is sent. */
const texts = new WeakMap<object, string>();

/** Notes a body's JSON text for {@link bodyText}. The body must not change afterwards. */
export function noteBodyText(body: object, text: string): void {
  texts.set(body, text);
}

export function bodyText(body: object): string {
  return texts.get(body) ?? stringifyExact(body);
}

/** The length and SHA-256 of a rendered body's JSON text, which {@link bodyText} gives from then on. */
export function bodyDigest(body: object): { bytes: number; hash: string } {
  const text = JSON.stringify(body);
  noteBodyText(body, text);
  return { bytes: Buffer.byteLength(text), hash: sha256(text) };
}
