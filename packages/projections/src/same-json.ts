/** Whether two values are the same as JSON, whatever the order of their keys. It copies neither. */
export function sameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return false;
  if (Array.isArray(a) || Array.isArray(b)) {
    if (!Array.isArray(a) || !Array.isArray(b) || a.length !== b.length) return false;
    return a.every((each, index) => sameJson(each ?? null, b[index] ?? null));
  }
  return isWithin(a, b, sameJson) && isWithin(b, a, (_, other) => other !== undefined);
}

function isWithin(a: object, b: object, same: (ours: unknown, theirs: unknown) => boolean): boolean {
  return Object.keys(a).every((key) => {
    const ours: unknown = Reflect.get(a, key);
    return ours === undefined || (Object.hasOwn(b, key) && same(ours, Reflect.get(b, key)));
  });
}
