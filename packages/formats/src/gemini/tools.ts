import { isJsonObject, type Json, type JsonObject, type ToolDefinition } from "@runledger/events";
import { eachAt, objectAt } from "../parsing/fields.ts";
import { functionTool, opaqueTool } from "../parsing/parts.ts";
import { nativeFields } from "../repair/native.ts";
import type { FunctionTool } from "../repair/tools.ts";
import { camelKeys } from "./keys.ts";

const DIALECT = "gemini";

/** One element of `tools` declares any number of functions, and may switch on tools of the provider's too. */
export function parseTools(tool: JsonObject, path: string): ToolDefinition[] {
  const { functionDeclarations, ...others } = camelKeys(tool);
  const functions = eachAt(functionDeclarations, `${path}.functionDeclarations`, (declared, at) => {
    const fields = camelKeys(declared);
    // `parameters` is in the API's own notation. It stays among the native fields, and others get a translation.
    const translated = fields.parameters && toJsonSchema(objectAt(fields.parameters, `${at}.parameters`));
    return functionTool(DIALECT, { parametersJsonSchema: translated, ...fields }, at, "parametersJsonSchema");
  });
  return Object.keys(others).length > 0 ? [...functions, opaqueTool(DIALECT, others, undefined)] : functions;
}

export function declare(tool: FunctionTool): JsonObject {
  const { native: _, parameters, ...named } = tool;
  const fields = nativeFields(DIALECT, tool);
  return { ...fields, ...named, ...(parameters && !fields.parameters && { parametersJsonSchema: parameters }) };
}

function toJsonSchema(value: Json | undefined): Json | undefined {
  if (!isJsonObject(value)) return value;
  const { type, nullable, propertyOrdering: _, ...schema } = camelKeys(value);
  const name = typeof type === "string" && type !== "TYPE_UNSPECIFIED" ? type.toLowerCase() : undefined;
  const entries = Object.entries(schema).map(([key, child]) => [key, translate(key, child)]);
  return { ...(name && { type: nullable ? [name, "null"] : name }), ...Object.fromEntries(entries) };
}

function translate(key: string, value: Json | undefined): unknown {
  if (key === "items") return toJsonSchema(value);
  if (key === "anyOf" && Array.isArray(value)) return value.map(toJsonSchema);
  if (key === "properties" && isJsonObject(value)) {
    return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, toJsonSchema(each)]));
  }
  // The API writes its 64-bit counts as text.
  return /^(min|max)[A-Z]/.test(key) && typeof value === "string" && /^\d+$/.test(value) ? Number(value) : value;
}
