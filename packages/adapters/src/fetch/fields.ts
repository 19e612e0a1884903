import { isJsonObject, type Json, type JsonObject } from "@runledger/events";

export function objectIn(value: unknown): JsonObject {
  return isJsonObject(value) ? value : {};
}

export function objectsIn(value: Json | undefined): JsonObject[] {
  return Array.isArray(value) ? value.filter(isJsonObject) : [];
}
