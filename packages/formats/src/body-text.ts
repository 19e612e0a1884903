const texts = new WeakMap<object, string>();

/** A rendered body as JSON text. The hash and the wire both need it, so it is made once; the body must not change after. */
export function bodyText(body: object): string {
  const text = texts.get(body) ?? JSON.stringify(body);
  texts.set(body, text);
  return text;
}
