import type { JsonObject, ToolDefinition } from "@runledger/events";
import { camelKeys } from "../gemini/keys.ts";
import { fieldsUnder } from "../json.ts";
import type { RenderTarget } from "../target.ts";

/** Whether a request with these parameters, and no tools but the provider's `builtIn`, is refused once it declares a function. */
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
