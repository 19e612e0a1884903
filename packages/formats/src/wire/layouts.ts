import type { Dialect, JsonObject } from "@runledger/events";
import { objectOf } from "../json.ts";
import { lookUp } from "../look-up.ts";

/** Where a dialect's request keeps what a context edit may touch. */
export interface Layout {
  /** The names that the history and the system prompt may go by. */
  historyKeys: readonly [string, ...string[]];
  systemKeys: readonly string[];
  /** Where an item holds its blocks. */
  contentKey: "content" | "parts";
  /** Whether a result is a block of an item. Otherwise it is an item itself. */
  resultsAreBlocks: boolean;
  isResult(piece: JsonObject): boolean;
  /** `result` with what `rendered` says, and its own ids and other fields. */
  withOutput(result: JsonObject, rendered: JsonObject): JsonObject;
  /** Whether an entry of `tools` declares a tool that the application runs. */
  isFunction(tool: JsonObject): boolean;
}

const copying =
  (key: string): Layout["withOutput"] =>
  (result, rendered) => ({ ...result, [key]: rendered[key] });

const geminiResultKey = (part: JsonObject): string =>
  part.function_response ? "function_response" : "functionResponse";

const LAYOUTS: Record<Dialect, Layout> = {
  anthropic: {
    historyKeys: ["messages"],
    systemKeys: ["system"],
    contentKey: "content",
    resultsAreBlocks: true,
    isResult: ({ type }) => type === "tool_result",
    withOutput: copying("content"),
    isFunction: ({ type }) => (type ?? "custom") === "custom",
  },
  "openai-chat": {
    historyKeys: ["messages"],
    systemKeys: [],
    contentKey: "content",
    resultsAreBlocks: false,
    isResult: ({ role }) => role === "tool" || role === "function",
    withOutput: copying("content"),
    isFunction: ({ type = "function" }) => type === "function" || type === "custom",
  },
  "openai-responses": {
    historyKeys: ["input"],
    systemKeys: ["instructions"],
    contentKey: "content",
    resultsAreBlocks: false,
    isResult: ({ type }) => type === "function_call_output" || type === "custom_tool_call_output",
    withOutput: copying("output"),
    isFunction: ({ type }) => type === "function" || type === "custom" || type === "namespace",
  },
  gemini: {
    historyKeys: ["contents"],
    systemKeys: ["systemInstruction", "system_instruction"],
    contentKey: "parts",
    resultsAreBlocks: true,
    isResult: (part) => Boolean(part[geminiResultKey(part)]),
    withOutput(result, rendered) {
      const { response, parts } = objectOf(rendered.functionResponse);
      return {
        ...result,
        [geminiResultKey(result)]: { ...objectOf(result[geminiResultKey(result)]), response, parts },
      };
    },
    isFunction: (tool) => [tool.functionDeclarations ?? tool.function_declarations ?? []].flat().length > 0,
  },
  "ai-sdk": {
    historyKeys: ["messages", "prompt"],
    systemKeys: ["system", "instructions"],
    contentKey: "content",
    resultsAreBlocks: true,
    isResult: ({ type }) => type === "tool-result",
    withOutput: copying("output"),
    isFunction: ({ type = "function" }) => type === "function",
  },
};

export function layoutOf(dialect: Dialect): Layout {
  return lookUp(LAYOUTS, dialect, "parse");
}

export function historyKeyOf(dialect: Dialect, body: JsonObject): string {
  const { historyKeys } = layoutOf(dialect);
  return historyKeys.find((key) => body[key] !== undefined) ?? historyKeys[0];
}
