import { setTimeout as sleep } from "node:timers/promises";
import type { Dialect, JsonObject } from "@runledger/events";
import type { CallQuery, Session, Tool, ToolOptions, ToolResult } from "@runledger/runtime";
import { stop, throwIfStopped } from "./state.ts";

/** How an adapter guards one tool. */
export interface LedgerToolOptions extends Pick<ToolOptions, "repeatable" | "timeoutMs"> {
  /**
   * A function is asked at once. With `true`, OpenAI Agents and LangChain interrupt the run in their own way, and
   * elsewhere the call waits for `session.resolveApproval`, from any process.
   */
  approval?: boolean | ((input: unknown, call: { name: string; id?: string }) => boolean | Promise<boolean>);
}

interface GuardedOptions<T> extends LedgerToolOptions, Pick<ToolOptions, "signal" | "native"> {
  toContent?(value: T): unknown;
  recorded?(result: ToolResult): T;
  /** Takes the place of `recorded` for a result that was recorded with its `native` form, and gets it in that form. */
  restored?: { dialect: Dialect; from(block: JsonObject): T };
  /** For a framework that cannot pause a run: a call that needs approval waits here until it is resolved. */
  awaitsApproval?: boolean;
}

type ApprovalFunction = Exclude<LedgerToolOptions["approval"], boolean | undefined>;

/** Carries what an approval function threw through `runTool`, whose other errors are the ledger's and stop the run. */
class ApprovalFailure extends Error {}

const APPROVAL_POLL_MS = 250;

/** Notes that a tool, or with no name every tool, runs through {@link guarded}, so that its calls can be handed back. */
export function noteGuarded(session: Session, name?: string): void {
  session.noteGuarded(name);
}

/**
 * Runs a framework's tool through `runTool`. It gives what the tool returned and throws what the tool threw. Where the
 * tool does not run, because it has already or must not, it gives the recorded text, through `recorded` if there is one.
 */
export async function guarded<T>(
  session: Session,
  query: CallQuery,
  run: (context: Parameters<Tool>[1]) => T | PromiseLike<T>,
  options: GuardedOptions<T> = {},
): Promise<T | string> {
  throwIfStopped(session, { keep: true });
  const { toContent, recorded, restored, awaitsApproval, approval, ...rest } = options;
  const { input, ...named } = query;
  const ask = async (decide: ApprovalFunction): Promise<boolean> => {
    try {
      return await decide(input, named);
    } catch (cause) {
      throw new ApprovalFailure("The approval function threw.", { cause });
    }
  };
  const toolOptions = { ...rest, approval: typeof approval === "function" ? () => ask(approval) : approval };
  let returned: { value: T } | undefined;
  let result: ToolResult;
  let block: JsonObject | undefined;
  try {
    const tool: Tool = async (_, context) => {
      returned = { value: await run(context) };
      return toContent ? toContent(returned.value) : returned.value;
    };
    const { session: thread, call } = await session.locateCall(query);
    for (;;) {
      result = await thread.runTool(call, tool, toolOptions);
      if (result.outcome !== "pending" || !awaitsApproval) break;
      // An abort ends the wait, and the next attempt records that the call was cancelled.
      await sleep(APPROVAL_POLL_MS, undefined, { signal: options.signal }).catch(() => undefined);
    }
    if (restored && !result.ran) block = await thread.nativeResult(call, restored.dialect);
  } catch (error) {
    if (error instanceof ApprovalFailure) throw error.cause;
    if (!options.signal?.aborted) stop(session, error);
    throw error;
  }
  if (restored && block) return restored.from(block);
  if (result.outcome === "ok" && returned) return returned.value;
  if (result.outcome === "error") throw result.ran ? result.error : new Error(result.text);
  return recorded ? recorded(result) : result.text;
}
