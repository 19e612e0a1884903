import { isDeepStrictEqual } from "node:util";
import { isAsyncFunction, isGeneratorFunction } from "node:util/types";
import { messageOf, type Native, type NewContentPart } from "@runledger/events";
import { parseMessage } from "@runledger/formats";
import type { Session, ToolResult } from "@runledger/runtime";
import type { Tool, ToolExecutionOptions, ToolResultPart } from "ai";
import { asOutput, guarded, type LedgerToolOptions, outputOfFailure, ReportedFailure } from "../core/guard.ts";
import { checkSession, checkToolNames, toolOptionsByName } from "../core/options.ts";
import { relay } from "../core/relay.ts";
import { approvalOf, recordingRequests } from "./approvals.ts";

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

type ModelOutput = ToolResultPart["output"];

function wrap(session: Session, name: string, tool: Tool, guard: LedgerToolOptions): Tool {
  session.noteGuarded(name);
  /** For each replayed call: the output that was returned, and the recorded form in which the model saw it. */
  const replayed = new Map<string, { output: unknown; shown: ModelOutput }>();

  async function execute(input: unknown, call: ToolExecutionOptions, emit?: (each: unknown) => void): Promise<unknown> {
    const { toolCallId, abortSignal: signal } = call;
    let native: Native | undefined;
    /** The caller's `prepareStep` may mask a field, so a result must come back in the form that it had. */
    const replay = (shown: ModelOutput): unknown => {
      const output = "value" in shown ? shown.value : shown.reason;
      if (tool.toModelOutput) replayed.set(toolCallId, { output, shown });
      else if (shown.type !== "text" && shown.type !== "json")
        throw new Error(typeof output === "string" ? output : JSON.stringify(output));
      emit?.(output);
      return output;
    };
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
        review: approvalOf(toolCallId, call.messages),
        async toContent(output): Promise<Shown["content"]> {
          const shown = await shownOf(tool, { toolCallId, input, output });
          native = shown.native;
          if (!shown.failed) return shown.content;
          throw new ReportedFailure(output, typeof shown.content === "string" ? shown.content : "");
        },
        native: () => native,
        restored: { dialects: ["ai-sdk"], from: (block) => replay(block.output as ModelOutput) },
        recorded({ outcome, text, error }: ToolResult): unknown {
          if (outcome !== "ok") throw error ?? new Error(text);
          return replay({ type: "text", value: text });
        },
      },
    ).catch(outputOfFailure);
  }

  // The SDK must know at once whether outputs will stream, and the tool may only be called once its start is durable.
  const streams = isAsyncFunction(tool.execute) && isGeneratorFunction(tool.execute);
  const { toModelOutput } = tool;
  return {
    ...tool,
    ...(tool.needsApproval && { needsApproval: recordingRequests(session, name, tool) }),
    execute: (input, call) => (streams ? relay((emit) => execute(input, call, emit)) : execute(input, call)),
    toModelOutput:
      toModelOutput &&
      ((result) => {
        const given = replayed.get(result.toolCallId);
        return given && isDeepStrictEqual(given.output, result.output) ? given.shown : toModelOutput.call(tool, result);
      }),
  } as Tool;
}

/** A tool's output. For a streaming tool, that is the last value that it yields. */
async function lastOf(result: unknown, emit?: (each: unknown) => void): Promise<unknown> {
  if (typeof result !== "object" || result === null || !(Symbol.asyncIterator in result)) return result;
  let last: unknown;
  for await (last of result as AsyncIterable<unknown>) emit?.(last);
  return last;
}

const AS_JSON: Native = { dialect: "ai-sdk", fields: { output: { type: "json" } } };

interface Shown {
  content: string | NewContentPart[];
  /** Whether it is text, JSON or parts. */
  native?: Native;
  failed?: boolean;
}

/** What the SDK would show the model of an output. */
async function shownOf(tool: Tool, result: { toolCallId: string; input: unknown; output: unknown }): Promise<Shown> {
  const { toolCallId, output } = result;
  let parsed: ReturnType<typeof parseMessage>[number] | undefined;
  try {
    if (!tool.toModelOutput && typeof output === "string") return { content: output };
    if (!tool.toModelOutput) return { content: JSON.stringify(output) ?? "null", native: AS_JSON };
    const part = { type: "tool-result", toolCallId, output: await tool.toModelOutput(result) };
    [parsed] = parseMessage("ai-sdk", { role: "tool", content: [part] }, "toModelOutput");
  } catch (error) {
    // The tool has had its effect, so this is no failure of the call. The SDK meets the same error, and throws it.
    return { content: `The tool ran, but its output could not be converted: ${messageOf(error)}` };
  }
  if (parsed?.role !== "tool") return { content: "" };
  const { content, native, outcome } = parsed;
  return { content: content.length > 0 ? asOutput(content) : "", native, failed: outcome !== "ok" };
}
