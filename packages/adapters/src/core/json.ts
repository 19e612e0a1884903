/** Reads a property that a framework's types do not declare, from any value. */
export function field(holder: unknown, name: string): unknown {
  return typeof holder === "object" && holder !== null ? Reflect.get(holder, name) : undefined;
}

/** The value of JSON text. Anything else stays as it is. */
export function parsedIfJson(input: unknown): unknown {
  try {
    return typeof input === "string" ? JSON.parse(input) : input;
  } catch {
    return input;
  }
}

/** Adds up token counts by name. */
export function sumCounts(counts: object | object[] = []): Record<string, number> {
  const sums = new Map<string, number>();
  for (const [name, count] of [counts].flat().flatMap((each) => Object.entries(each)))
    if (typeof count === "number") sums.set(name, (sums.get(name) ?? 0) + count);
  return Object.fromEntries(sums);
}
