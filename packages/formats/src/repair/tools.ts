import { type Dialect, encodeText, type JsonObject, type Native, sha256, type ToolDefinition } from "@runledger/events";
import type { Capabilities } from "../capabilities.ts";
import { PORTABLE_NAME, portable } from "./calls.ts";
import { cleanObject, cleanText, exactCopy } from "./text.ts";

/** The name by which the model knows a tool. A digest keeps two illegal names from becoming one. */
export function wireToolName(name: string, { maxToolNameLength }: Capabilities): string {
  if (name.length <= maxToolNameLength && PORTABLE_NAME.test(name)) return name;
  return `${portable(name || "tool", maxToolNameLength - 9)}_${sha256(encodeText(name)).slice(0, 8)}`;
}

/** A function that can be declared: its name is legal, and its schema describes an object. */
export interface FunctionTool {
  name: string;
  description?: string;
  parameters?: JsonObject & { type: "object" };
  native?: Native;
}

/** The tools that a dialect can declare, each name once. */
export function renderTools(
  dialect: Dialect,
  tools: readonly ToolDefinition[],
  capabilities: Capabilities,
  declare: (tool: FunctionTool) => JsonObject,
): JsonObject[] {
  const names = new Set<string>();
  const isNew = (name: string | undefined): boolean => name === undefined || names.size < names.add(name).size;
  return tools.flatMap((tool): JsonObject[] => {
    if (tool.type === "opaque") {
      const data = tool.dialect === dialect && exactCopy(tool.data);
      return data && isNew(tool.name) ? [data] : [];
    }
    const name = wireToolName(tool.name, capabilities);
    if (!isNew(name)) return [];
    return [
      declare({
        name,
        ...(tool.description !== undefined && { description: cleanText(tool.description) }),
        ...(tool.parameters && { parameters: { ...cleanObject(tool.parameters), type: "object" } }),
        ...(tool.native && { native: tool.native }),
      }),
    ];
  });
}
