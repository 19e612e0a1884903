import { findNonJson, isJsonObject, type Json, type JsonObject, parseExact } from "@runledger/events";

// Lenient reading of JSON whose shape a provider decides.

export function objectOf(value: unknown): JsonObject {
  return isJsonObject(value) ? value : {};
}

/** The fields of a nested object, if `fields` has one under `key`. */
export function fieldsUnder(fields: JsonObject, key: string): JsonObject {
  return objectOf(fields[key]);
}

export function objectsOf(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isJsonObject) : [];
}

export function pick(fields: JsonObject, keys: readonly string[]): JsonObject {
  const picked: JsonObject = {};
  for (const key of keys) if (fields[key] !== undefined) picked[key] = fields[key];
  return picked;
}

/** The value of JSON text, if it is that and can be copied. */
export function parseJson(text: string): Json | undefined {
  try {
    const value = parseExact(text, "A call") as Json;
    return findNonJson(value) ? undefined : value;
  } catch {
    return undefined;
  }
}
