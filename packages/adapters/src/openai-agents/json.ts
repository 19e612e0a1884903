import { isJsonObject, type Json, type JsonObject } from "@runledger/events";

/** A copy of one of the SDK's values, with bytes as base64 and without functions or undefined fields. */
export function jsonOf(value: object): JsonObject {
  return fieldsOf(JSON.parse(JSON.stringify(value, bytesAsBase64)));
}

function bytesAsBase64(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const original = this[key];
  return original instanceof Uint8Array ? Buffer.from(original).toString("base64") : value;
}

export function fieldsOf(value: unknown): JsonObject {
  return isJsonObject(value) ? value : {};
}

export function objectsOf(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isJsonObject) : [];
}

export function omit(object: JsonObject, keys: readonly string[]): JsonObject {
  return Object.fromEntries(
    Object.entries(object).filter(([key, value]) => value !== undefined && !keys.includes(key)),
  );
}

/** Fields that the SDK has no place for, in the place that it keeps for those. */
export function asProviderData(rest: JsonObject): { providerData?: Json } {
  return Object.keys(rest).length > 0 ? { providerData: rest } : {};
}
