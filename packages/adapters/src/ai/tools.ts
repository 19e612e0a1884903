import { isAsyncFunction, isGeneratorFunction } from "node:util/types";
import { messageOf, type NewContentPart } from "@runledger/events";
import { parseMessage } from "@runledger/formats";
import type { Session, ToolResult } from "@runledger/runtime";
import type { Tool, ToolExecutionOptions } from "ai";
import { guarded, type LedgerToolOptions } from "../core/guard.ts";
import { checkSession, checkToolNames, toolOptionsByName } from "../core/options.ts";
import { relay } from "../core/relay.ts";
import { noteGuarded } from "./resume.ts";

/**
 * The same tools, each run at most once and with its start durable first. `execute` also gets an `idempotencyKey` among
 * its options. A tool without `execute` is left as it is, and its result is recorded from the next request.
 */
export function ledgerTools<Tools extends Record<string, object>>(
  session: Session,
  tools: Tools,
  options: { [Name in keyof NoInfer<Tools>]?: LedgerToolOptions } = {},
): Tools {
  checkSession("ledgerTools", session);
  const guards = toolOptionsByName(options);
  const all = Object.entries(tools as Record<string, Tool>);
  checkToolNames(
    guards,
    all.flatMap(([name, tool]) => (tool.execute ? name : [])),
    "tool with `execute`",
  );
  const wrapped = all.map(([name, tool]) => [
    name,
    tool.execute ? wrap(session, name, tool, guards.get(name) ?? {}) : tool,
  ]);
  return Object.fromEntries(wrapped);
}

function wrap(session: Session, name: string, tool: Tool, guard: LedgerToolOptions): Tool {
  noteGuarded(session, name);
  /** What was given in place of an output, for calls that had finished. It is in the model's form already. */
  const replayed = new Map<string, string>();

  async function execute(input: unknown, call: ToolExecutionOptions, emit?: (each: unknown) => void): Promise<unknown> {
    const { toolCallId, abortSignal: signal } = call;
    return guarded<unknown>(
      session,
      { name, id: toolCallId, input },
      ({ idempotencyKey, signal: abortSignal }) => {
        const context = { ...call, abortSignal, idempotencyKey };
        return lastOf(tool.execute?.(input, context), emit);
      },
      {
        ...guard,
        signal,
        awaitsApproval: true,
        toContent: (output) => contentOf(tool, { toolCallId, input, output }),
        recorded({ outcome, text, error }: ToolResult): unknown {
          if (outcome !== "ok") throw error ?? new Error(text);
          replayed.set(toolCallId, text);
          emit?.(text);
          return text;
        },
      },
    ).catch((error: unknown) => (error instanceof ReportedFailure ? error.output : Promise.reject(error)));
  }

  // The SDK must know at once whether outputs will stream, and the tool may only be called once its start is durable.
  const streams = isAsyncFunction(tool.execute) && isGeneratorFunction(tool.execute);
  const { toModelOutput } = tool;
  return {
    ...tool,
    execute: (input, call) => (streams ? relay((emit) => execute(input, call, emit)) : execute(input, call)),
    toModelOutput:
      toModelOutput &&
      ((result) =>
        typeof result.output === "string" && replayed.get(result.toolCallId) === result.output
          ? { type: "text", value: result.output }
          : toModelOutput.call(tool, result)),
  } as Tool;
}

/** A tool's output. Of one that streams, that is the last. */
async function lastOf(result: unknown, emit?: (each: unknown) => void): Promise<unknown> {
  if (typeof result !== "object" || result === null || !(Symbol.asyncIterator in result)) return result;
  let last: unknown;
  for await (last of result as AsyncIterable<unknown>) emit?.(last);
  return last;
}

/** An output that `toModelOutput` presents as an error. The model is told so, and the application still gets it. */
class ReportedFailure extends Error {
  readonly output: unknown;

  constructor(text: string, output: unknown) {
    super(text);
    this.output = output;
  }
}

/** What the SDK would show the model of an output. */
async function contentOf(
  tool: Tool,
  result: { toolCallId: string; input: unknown; output: unknown },
): Promise<string | NewContentPart[]> {
  const { toolCallId, output } = result;
  let shown: ReturnType<typeof parseMessage>[number] | undefined;
  try {
    if (!tool.toModelOutput) return typeof output === "string" ? output : (JSON.stringify(output) ?? "null");
    const part = { type: "tool-result", toolCallId, output: await tool.toModelOutput(result) };
    [shown] = parseMessage("ai-sdk", { role: "tool", content: [part] }, "toModelOutput");
  } catch (error) {
    // The tool has had its effect, so this is no failure of the call. The SDK meets the same error, and throws it.
    return `The tool ran, but its output could not be converted: ${messageOf(error)}`;
  }
  if (shown?.role !== "tool") return "";
  if (shown.outcome !== "ok") throw new ReportedFailure(typeof shown.content === "string" ? shown.content : "", output);
  return shown.content.length > 0 ? shown.content : "";
}
