import { isJsonObject, type JsonObject } from "@runledger/events";

/** Objects whose keys are the API's. Arguments, results and schemas hold the user's, which stay as they are. */
const NESTED =
  /^(function(Call|Response)|(inline|file)Data|(generation|thinking|tool|functionCalling)Config|usageMetadata|promptFeedback)$/;

/** An object with its keys in camel case. The API takes snake case too, and Python's client also writes nulls. */
export function camelKeys(fields: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(fields).flatMap(([written, value]) => {
      const key = written.replace(/(?<=[a-z\d])_([a-z])/g, (_, letter: string) => letter.toUpperCase());
      if (value === null || value === undefined) return [];
      return [[key, NESTED.test(key) && isJsonObject(value) ? camelKeys(value) : value]];
    }),
  );
}
