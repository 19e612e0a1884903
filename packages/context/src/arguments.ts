import { type CallPart, isJsonObject, type JsonObject } from "@runledger/events";

/** A call's arguments, or no arguments if they are not a JSON object. */
export function argumentsOf(call: CallPart): JsonObject {
  try {
    const value: unknown = JSON.parse(call.arguments);
    return isJsonObject(value) ? value : {};
  } catch {
    return {};
  }
}
