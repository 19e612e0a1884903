import { isJsonObject, type JsonObject } from "@runledger/events";

/** Which half of a provider-run tool a block is, and the id that pairs the two. New kinds keep to this naming. */
export function serverToolHalf(block: JsonObject): { tool: "call" | "result"; id: JsonObject[string] } | undefined {
  if (typeof block.type !== "string") return undefined;
  if (block.type.endsWith("_tool_use")) return { tool: "call", id: block.id };
  if (block.type.endsWith("_tool_result")) return { tool: "result", id: block.tool_use_id };
  return undefined;
}

/** The id of the provider-run call that made this call, if one did. */
export function callerOf(block: JsonObject): string | undefined {
  return isJsonObject(block.caller) && typeof block.caller.tool_id === "string" ? block.caller.tool_id : undefined;
}
