import {
  type Dialect,
  findNonJson,
  isJsonObject,
  type Json,
  type JsonObject,
  LIMITS,
  type Native,
  overLimit,
  quote,
  RunledgerError,
  stringifyExact,
} from "@runledger/events";

/** The error for a malformed provider value. */
export function malformed(path: string, problem: string): RunledgerError {
  return new RunledgerError("invalid_input", `Invalid input at ${path}: ${problem}.`);
}

export function unknownRole(role: unknown, path: string, known: string): RunledgerError {
  const found = typeof role === "string" ? `${quote(role)} is not a role here` : "a role is required";
  return malformed(`${path}.role`, `${found}; use ${known}`);
}

export function objectAt(value: unknown, path: string): JsonObject {
  if (isJsonObject(value)) return value;
  throw malformed(path, "an object is required");
}

export function stringAt(value: unknown, path: string): string {
  if (typeof value === "string") return value;
  throw malformed(path, "a string is required");
}

/** A caller's value as JSON text, or "" if it has none. It guards against cycles and huge shared references. */
export function jsonTextAt(value: unknown, path: string, replacer?: (key: string, value: Json) => Json): string {
  if (findNonJson(value)?.tooLarge) throw overLimit(path, LIMITS.payloadBytes, "bytes");
  try {
    return value === undefined ? "" : stringifyExact(value, replacer);
  } catch {
    throw malformed(path, "it is circular, nested too deeply, or holds what JSON cannot");
  }
}

/** Providers write an absent field as `null` as often as they leave it out. */
export function optionalStringAt(value: unknown, path: string): string | undefined {
  return value === undefined || value === null ? undefined : stringAt(value, path);
}

/** Parses each object of an array. An absent array is an empty one. */
export function eachAt<T>(value: unknown, path: string, parse: (item: JsonObject, path: string) => T): T[] {
  if (value === undefined || value === null) return [];
  if (!Array.isArray(value)) throw malformed(path, "an array is required");
  // The spread turns a hole into an item, which is then refused.
  return [...value].map((item, index) => {
    const at = `${path}[${index}]`;
    return parse(objectAt(item, at), at);
  });
}

/** Content that is a string, an array of blocks, or absent. */
export function contentAt<P>(
  value: unknown,
  path: string,
  parse: (block: JsonObject, path: string) => P,
): string | P[] {
  if (typeof value === "string") return value;
  if (value === undefined || value === null || Array.isArray(value)) return eachAt(value, path, parse);
  throw malformed(path, "a string or an array of blocks is required");
}

/** A token count. One that is absent counts as zero. */
export function countAt(value: unknown, path: string): number {
  if (value === undefined || value === null) return 0;
  // Some proxies send estimates, numbers as text or -1 for "unknown", and an answer is not worth losing over that.
  const count = typeof value === "number" || typeof value === "string" ? Math.round(Number(value)) : Number.NaN;
  if (Number.isSafeInteger(count)) return Math.max(0, count);
  throw malformed(path, "a number is required");
}

function hasFields(fields: JsonObject): boolean {
  return Object.values(fields).some((value) => value !== undefined);
}

/** `{ native }` to spread into a part, or nothing when no field is left over. */
export function keep(dialect: Dialect, fields: JsonObject): { native?: Native } {
  return hasFields(fields) ? { native: { dialect, fields } } : {};
}

/** What is left of a nested object, under the key that it came from. */
export function nested(key: string, fields: JsonObject): JsonObject {
  return hasFields(fields) ? { [key]: fields } : {};
}

/** An object that a client library may have built from a class of its own. */
export function instanceAt(value: unknown, path: string): JsonObject {
  if (typeof value !== "object" || value === null || Array.isArray(value))
    throw malformed(path, "an object is required");
  return value as JsonObject;
}
