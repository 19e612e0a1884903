import {
  type CallPart,
  type Dialect,
  encodeText,
  type JsonObject,
  type Native,
  sha256,
  type ToolDefinition,
} from "@runledger/events";
import type { Capabilities } from "../capabilities.ts";
import type { RenderTarget } from "../target.ts";
import { PORTABLE_NAME, portable } from "./calls.ts";
import { cleanObject, cleanText, exactCopy } from "./text.ts";

const DOTTED_NAME = /^[A-Za-z_][\w.:-]*$/;

/** The name by which the model knows a tool. A digest keeps two illegal names from becoming one. */
export function wireToolName(name: string, { maxToolNameLength, dottedToolNames }: Capabilities): string {
  if (name.length <= maxToolNameLength && (dottedToolNames ? DOTTED_NAME : PORTABLE_NAME).test(name)) return name;
  const stem = dottedToolNames && /^[\d-]/.test(name) ? `_${name}` : name || "tool";
  return `${portable(stem, maxToolNameLength - 9)}_${sha256(encodeText(name)).slice(0, 8)}`;
}

/** The name under which a call goes out. */
export function calledName({ name }: CallPart, { fragment, capabilities }: RenderTarget): string {
  return fragment?.keepCallIds ? name : wireToolName(name, capabilities);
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
