import type { CallPart, JsonObject, ToolDefinition } from "@runledger/events";
import type { Config } from "@runledger/projections";
import { argumentsOf } from "../arguments.ts";
import { parseRef, SCHEME } from "./refs.ts";

/** The name under which the Read tool is added, or `undefined` if one of the caller's tools takes its place. */
export function readToolName({ readTool, tools = [] }: Config): string | undefined {
  if (readTool === false || (readTool === undefined && tools.some(readsRefs))) return undefined;
  const taken = new Set(tools.map((tool) => tool.name));
  if (readTool !== undefined) return taken.has(readTool) ? undefined : readTool;
  let name = taken.has("Read") ? "LedgerRead" : "Read";
  while (taken.has(name)) name += "_";
  return name;
}

/** Whether the caller has registered our tool, or describes one of its own as taking our refs. */
function readsRefs(tool: ToolDefinition): boolean {
  return tool.type !== "opaque" && isNamedRead(tool.name) && (tool.description?.includes(SCHEME) ?? false);
}

/** The Read tool. It must never change, because tools come first in the cached prefix. */
export function readToolDefinition(name = "Read"): { name: string; description: string; parameters: JsonObject } {
  return {
    name,
    description:
      "Reads a ref, one page at a time. ledger://archive/<id> is a full tool result, " +
      "ledger://history/<from>-<to> is earlier messages, and ledger://search?q=<text> finds text in both.",
    parameters: {
      type: "object",
      properties: { ref: { type: "string", description: "A ref, exactly as it was given" } },
      required: ["ref"],
      additionalProperties: false,
    },
  };
}

/** The ref that a call read, whether through our tool or through an application's own that hands refs on. */
export function refReadBy(call: CallPart): string | undefined {
  if (!call.arguments.includes("ledger:") || !isNamedRead(call.name)) return undefined;
  return Object.values(argumentsOf(call)).find((value): value is string => typeof value === "string" && isRef(value));
}

/** "read" must be a word of the name: `post_to_thread` reads nothing. */
function isNamedRead(name: string): boolean {
  return /(?:(?<![a-z])read|Read)(?![a-z])|(?<![A-Z])READ(?![A-Z])/.test(name);
}

function isRef(text: string): boolean {
  try {
    parseRef(text);
    return true;
  } catch {
    return false;
  }
}
