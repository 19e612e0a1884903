/** Far deeper than a request goes, and far short of the stack's end. */
const MAX_DEPTH = 64;

/**
 * Copies an argument that will wait in a session's queue, where its owner may change it. It has not been validated, so
 * it may hold cycles, and instances that `structuredClone` would refuse.
 */
export function copyArgument(value: unknown, copies = new Map<object, object>(), depth = MAX_DEPTH): unknown {
  if (typeof value !== "object" || value === null || depth === 0) return value;
  if (!Array.isArray(value) && Object.getPrototypeOf(value) !== Object.prototype) return value;
  const known = copies.get(value);
  if (known) return known;
  const copy = Array.isArray(value) ? value.slice() : { ...value };
  copies.set(value, copy);
  for (const [key, child] of Object.entries(copy)) Reflect.set(copy, key, copyArgument(child, copies, depth - 1));
  return copy;
}
