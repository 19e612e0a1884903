import type { CallPart, JsonObject } from "@runledger/events";
import { objectOf } from "@runledger/formats";

/** A call's arguments, or no arguments if they are not a JSON object. */
export function argumentsOf(call: CallPart): JsonObject {
  try {
    return objectOf(JSON.parse(call.arguments));
  } catch {
    return {};
  }
}
