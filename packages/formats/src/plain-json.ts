import { type Json, type JsonObject, LIMITS, overLimit, setMember } from "@runledger/events";
import { malformed, objectAt } from "./parsing/fields.ts";

/** Shared references could make a small value into more than any request holds. */
const MAX_VALUES = LIMITS.textBytes / 16;

/**
 * A client's value as JSON would keep it, with bytes as base64. Strings are shared, so a long history is cheap.
 */
export function plainJson(value: unknown): JsonObject {
  const path = "body";
  let count = 0;
  const copy = (each: unknown, depth: number): Json | undefined => {
    if (++count > MAX_VALUES) throw overLimit(path, LIMITS.textBytes, "bytes");
    if (typeof each === "string" || typeof each === "boolean" || each === null) return each;
    if (typeof each === "number") return Number.isFinite(each) ? each : null;
    if (typeof each !== "object") return undefined;
    if (depth > LIMITS.textDepth) throw malformed(path, "it is circular, or nested too deeply");
    if (each instanceof Uint8Array || each instanceof ArrayBuffer)
      return Buffer.from(each as Uint8Array).toString("base64");
    if ("toJSON" in each && typeof each.toJSON === "function") return copy(each.toJSON(), depth + 1);
    if (Array.isArray(each)) return Array.from(each, (item) => copy(item, depth + 1) ?? null);
    const object: JsonObject = {};
    for (const key of Object.keys(each)) {
      const member = copy(Reflect.get(each, key), depth + 1);
      if (member !== undefined) setMember(object, key, member);
    }
    return object;
  };
  return objectAt(copy(value, 0), path);
}
