import type { JsonObject } from "@runledger/events";

/** The types of item that answer a call or a request of the model's. */
const OUTPUT = /_(output|response)$/;
const MODEL_ITEM = /_call$|^(mcp_list_tools|mcp_approval_request|program|compaction(_summary)?|item_reference)$/;

export function isOutput(item: JsonObject): boolean {
  return OUTPUT.test(String(item.type));
}

/**
 * Who wrote an item of a history that is no message, reasoning, or function's call or output. One that is not known
 * counts as a setting of the application's, because that is never summarised away.
 */
export function authorOf(item: JsonObject, type: string): "user" | "system" | "assistant" {
  if (type === "agent_message" || type === "compaction_trigger") return "user";
  // The provider writes the output of a tool that it ran.
  if (isOutput(item)) return item.execution === "server" || type === "program_output" ? "assistant" : "user";
  return MODEL_ITEM.test(type) || typeof item.call_id === "string" ? "assistant" : "system";
}
