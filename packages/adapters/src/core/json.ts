import { type Json, type JsonObject, setMember } from "@runledger/events";
import { objectOf } from "@runledger/formats";

/** A framework's value as JSON would keep it, with bytes as base64. Strings are shared, so a long history is cheap. */
export function jsonOf(value: object): JsonObject {
  return objectOf(copy(value));
}

function copy(value: unknown): Json | undefined {
  if (typeof value === "string" || typeof value === "boolean" || value === null) return value;
  if (typeof value === "number") return Number.isFinite(value) ? value : null;
  if (typeof value !== "object") return undefined;
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
  if ("toJSON" in value && typeof value.toJSON === "function") return copy(value.toJSON());
  if (Array.isArray(value)) return value.map((each) => copy(each) ?? null);
  const object: JsonObject = {};
  for (const key of Object.keys(value)) {
    const each = copy(Reflect.get(value, key));
    if (each !== undefined) setMember(object, key, each);
  }
  return object;
}

/** A member that a framework's types do not show, of an object of any class. */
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
