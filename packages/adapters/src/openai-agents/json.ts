import type { Json, JsonObject } from "@runledger/events";

export function omit(object: JsonObject, keys: readonly string[]): JsonObject {
  return Object.fromEntries(
    Object.entries(object).filter(([key, value]) => value !== undefined && !keys.includes(key)),
  );
}

/** Fields that the SDK has no place for, in the place that it keeps for those. */
export function asProviderData(rest: JsonObject): { providerData?: Json } {
  return Object.keys(rest).length > 0 ? { providerData: rest } : {};
}
