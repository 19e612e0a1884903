/** Whether two values are the same as JSON, whatever the order of their keys. It copies neither. */
export function sameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return false;
  if (Array.isArray(a) || Array.isArray(b)) {
    if (!Array.isArray(a) || !Array.isArray(b) || a.length !== b.length) return false;
    return a.every((each, index) => sameJson(each ?? null, b[index] ?? null));
  }
  const [ours, theirs] = [membersOf(a), new Map(membersOf(b))];
  return ours.length === theirs.size && ours.every(([key, value]) => sameJson(value, theirs.get(key)));
}

function membersOf(object: object): [string, unknown][] {
  return Object.entries(object).filter(([, value]) => value !== undefined);
}
