import type { JsonObject, ToolDefinition } from "@runledger/events";
import { camelKeys } from "../gemini/keys.ts";
import { fieldsUnder } from "../json.ts";
import type { RenderTarget } from "../target.ts";

/**
 * Whether the provider refuses a request with these parameters once it declares a function. `builtIn` is the provider's
 * own tools in the request.
 */
export function refusesFunctions(
  { capabilities, params }: Pick<RenderTarget, "capabilities" | "params">,
  builtIn: readonly ToolDefinition[],
): boolean {
  const holds = { always: true, json: asksForJson(params), "built-in-tools": builtIn.length > 0 };
  return capabilities.refusesFunctions?.some((condition) => holds[condition]) ?? false;
}

function asksForJson(written: JsonObject): boolean {
  const params = camelKeys(written);
  return [
    fieldsUnder(params, "responseFormat").type,
    fieldsUnder(fieldsUnder(params, "text"), "format").type,
    fieldsUnder(params, "generationConfig").responseMimeType,
  ].some((format) => typeof format === "string" && format.includes("json"));
}
