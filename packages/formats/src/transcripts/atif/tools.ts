import { isJsonObject, type JsonObject, PAYLOADS, type ToolDefinition } from "@runledger/events";
import { objectOf } from "../../json.ts";
import { eachAt, nested, objectAt } from "../../parsing/fields.ts";
import { functionTool } from "../../parsing/parts.ts";
import { presentFields } from "./format.ts";

/** An agent's tools, and what is left of the agent without them. */
export function parseTools(
  agent: JsonObject,
  path: string,
  skip: (kind: string) => void,
): { tools: ToolDefinition[]; rest: JsonObject } {
  const { tool_definitions, ...fields } = agent;
  const others: JsonObject[] = [];
  const tools = eachAt(tool_definitions, `${path}.tool_definitions`, (definition, at): ToolDefinition[] => {
    const { type = "function", function: wrapped, ...around } = definition;
    const declare = (declared: JsonObject, outer: JsonObject): ToolDefinition[] => {
      const schemaKey = ["input_schema", "inputSchema"].find((key) => key in declared) ?? "parameters";
      return [
        functionTool("openai-chat", declared, at, schemaKey, (rest) => ({ ...outer, ...nested("function", rest) })),
      ];
    };
    if (wrapped !== undefined) return declare(objectAt(wrapped, `${at}.function`), around);
    // Some producers copy a provider's own form, without the `function` around it.
    if (type === "function" && typeof around.name === "string") return declare(around, {});
    skip("tool definition");
    others.push(definition);
    return [];
  }).flat();
  const { runledger, ...extra } = objectOf(fields.extra);
  const own = PAYLOADS["session.configured"].shape.tools.safeParse(objectOf(runledger).tools).data;
  const rest = {
    ...fields,
    extra: own && isJsonObject(fields.extra) ? extra : fields.extra,
    tool_definitions: others.length > 0 ? others : undefined,
  };
  return { tools: [...tools, ...(own ?? [])], rest: presentFields(rest) ?? {} };
}
