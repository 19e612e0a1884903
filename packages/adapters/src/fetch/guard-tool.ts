import { isJsonObject, type JsonObject, RunledgerError } from "@runledger/events";
import { parseRequest } from "@runledger/formats";
import type { Session, Tool } from "@runledger/runtime";
import { asOutput, guarded, type LedgerToolOptions } from "../core/guard.ts";
import { field, parsedIfJson } from "../core/json.ts";
import { checkSession, checkToolOptions } from "../core/options.ts";

const ANTHROPIC_BLOCKS = new Set<unknown>(["text", "image", "document", "search_result", "tool_reference"]);
const RESPONSES_PARTS = new Set<unknown>(["input_text", "input_image", "input_file"]);

/**
 * Wraps a tool so that its start is durable before it runs, and no call runs twice. `tool` gets its input, then
 * `{ idempotencyKey, signal }`, then whatever else the client passed. A call that is over gives its recorded text,
 * and one with `approval: true` waits for `session.resolveApproval`.
 *
 * In a loop of your own, pass the model's call as the second argument, so that it is found by its id. Without an id it
 * is found by its name and input.
 */
export function guardTool<Input, Output, Rest extends unknown[] = []>(
  session: Session,
  name: string,
  tool: (input: Input, context: Parameters<Tool>[1], ...rest: Rest) => Output | PromiseLike<Output>,
  options: LedgerToolOptions = {},
): (input: Input, ...rest: [...Rest, ...unknown[]]) => Promise<Output | string> {
  checkSession("guardTool", session);
  if (typeof name !== "string" || typeof tool !== "function")
    throw new RunledgerError("invalid_input", "guardTool needs the tool's name, and then its function.");
  checkToolOptions(name, options);
  session.noteGuarded(name);
  return async (input, ...rest) => {
    const [given] = rest;
    const id = field(field(given, "toolUse"), "id") ?? field(given, "call_id") ?? field(given, "id");
    const signal = field(given, "signal") ?? field(field(given, "controller"), "signal");
    return guarded<Output>(
      session,
      // OpenAI's runner gives the arguments as text unless the tool has a `parse`.
      { name, id: typeof id === "string" ? id : undefined, input: parsedIfJson(input) },
      (context) => tool(input, context, ...(rest as unknown[] as Rest)),
      {
        ...options,
        awaitsApproval: true,
        unparsed: input,
        toContent,
        signal: signal instanceof AbortSignal ? signal : undefined,
      },
    );
  };
}

/** The model is shown what is recorded, so an image in an API's own blocks must not be recorded as JSON text. */
function toContent(value: unknown): unknown {
  if (!Array.isArray(value) || value.length === 0 || !value.every(isJsonObject)) return value;
  const content: JsonObject[] = value;
  const allIn = (types: Set<unknown>): boolean => content.every(({ type }) => types.has(type));
  try {
    const message = { role: "user", content };
    const [parsed] = allIn(ANTHROPIC_BLOCKS)
      ? parseRequest("anthropic", { messages: [message] }).messages
      : allIn(RESPONSES_PARTS)
        ? parseRequest("openai-responses", { input: [message] }).messages
        : [];
    return parsed?.role === "user" ? asOutput(parsed.content) : value;
  } catch {
    // It only looked like blocks.
    return JSON.stringify(value);
  }
}
