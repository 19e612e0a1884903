import type { CallPart, JsonObject } from "@runledger/events";
import { objectOf } from "@runledger/formats";

/** The strings in a call's arguments, without the escapes of JSON. */
export function argumentTexts(call: CallPart): string[] {
  const texts: string[] = [];
  try {
    JSON.parse(call.arguments, (_key, value: unknown) => {
      if (typeof value === "string") texts.push(value);
      return value;
    });
    return texts;
  } catch {
    return [call.arguments];
  }
}

/** A call's arguments, or no arguments if they are not a JSON object. */
export function argumentsOf(call: CallPart): JsonObject {
  try {
    return objectOf(JSON.parse(call.arguments));
  } catch {
    return {};
  }
}
