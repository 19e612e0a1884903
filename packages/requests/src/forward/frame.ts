// A caller's body without its pieces: the parameters in their order, and where the prompt, tools and history stand.
import { type Dialect, type JsonObject, parseExact, type Shape, stringifyExact } from "@runledger/events";
import { fillShape, historyKeyOf, objectOf, type SourceText, shapeOf, textsOf } from "@runledger/formats";

function paramTexts(params: JsonObject): SourceText[] {
  return textsOf(
    Object.values(params).map((data) => [{ data }]),
    () => new Uint8Array(),
  );
}

export function frameOfBody(dialect: Dialect, body: JsonObject, fields: readonly string[], params: JsonObject): Shape {
  const key = historyKeyOf(dialect, body);
  const bare = {
    ...body,
    ...Object.fromEntries(fields.map((field) => [field, null])),
    [key]: Array.isArray(body[key]) ? [] : null,
  };
  // The parameters as they will be read back.
  return shapeOf(stringifyExact(bare), paramTexts(JSON.parse(JSON.stringify(params))));
}

export function bodyOfFrame(frame: Shape, params: JsonObject): JsonObject {
  return objectOf(parseExact(fillShape(frame, paramTexts(params))));
}
