import { idempotencyKeyOf, perSession, type SessionWriter, untilAborted } from "@runledger/engine";
import { type CallPart, type CallRef, failpoint, messageOf, RunledgerError } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import { type Config, isSameCall } from "@runledger/projections";
import { traceTool } from "@runledger/telemetry";
import { isCallingModel } from "../send/busy.ts";
import { inputOf, recordedCall, refOf } from "./calls.ts";
import { changesTo, roundingIn } from "./input.ts";
import type { Tool, ToolOptions } from "./options.ts";
import { AWAITS_APPROVAL, FOREIGN, finish, MAY_HAVE_RUN, recordedResult, result, type ToolResult } from "./outcome.ts";
import { errorText } from "./output.ts";
import { earlierRun } from "./reuse.ts";
import { type Dispatch, defectOf, maskIn, type Verdict, verdictOn } from "./verdict.ts";

/** The actor of a decision that an `approval` function has made. */
const APPROVAL_FUNCTION = "approval-function";

/** Chooses the function for a call by the name that was recorded. */
type ToolFor = (name: string, config: Config) => { tool: Tool } & Pick<ToolOptions, "repeatable" | "rerun">;

/** The calls that this process is running, by idempotency key. */
const runningTools = perSession(() => new Map<string, Promise<ToolResult>>());

export function hasRunningTools(log: SessionLog): boolean {
  return runningTools(log).size > 0;
}

/** Runs a call, or joins the run of it that this process has under way. */
export function runTool(
  writer: SessionWriter,
  target: CallRef,
  options: ToolOptions,
  toolFor: ToolFor,
): Promise<ToolResult> {
  const call = refOf(target);
  const tools = runningTools(writer.log);
  const key = idempotencyKeyOf(call);
  const running = tools.get(key) ?? begin(writer, call, options, toolFor).finally(() => tools.delete(key));
  tools.set(key, running);
  return running;
}

async function begin(
  writer: SessionWriter,
  call: CallRef,
  options: ToolOptions,
  toolFor: ToolFor,
): Promise<ToolResult> {
  const { calls, view } = await writer.transcript();
  const open = calls.find((each) => isSameCall(each, call));
  if (!open) return recordedResult(writer, call);
  if (open.foreign) return result("unknown", FOREIGN);
  const { part: recorded, content, stopReason } = await recordedCall(writer, open);
  const part = (recorded.redacted && writer.unredactedCalls(open.eventId)?.[open.index]) || recorded;
  const { tool, ...own } = toolFor(part.name, view.config);
  if (typeof tool !== "function")
    throw new RunledgerError("invalid_input", "runTool needs a function to run the call with.");
  const defect =
    maskIn(part, writer.redactor, view.config) ??
    defectOf(recorded, part, content, stopReason) ??
    roundingIn(part, options.given);
  const changed = changesTo(part, options.given);
  const dispatch = { ...options, ...own, call, name: changed.name ?? part.name, defect, changed };
  return writer.withLease(() =>
    traceTool(writer, recorded, (span) => new ToolRun(writer, { ...dispatch, span }, part).run(tool, inputOf(part))),
  );
}

/** One dispatch of a call. Each decision is appended at the position that it was made from, so only one process starts it. */
class ToolRun {
  readonly #writer: SessionWriter;
  readonly #dispatch: Dispatch;
  /** The call with the arguments that its tool gets. */
  readonly #part: CallPart;
  /** The call whose idempotency key it gets. */
  #keyed: CallRef;

  constructor(writer: SessionWriter, dispatch: Dispatch, written: CallPart) {
    this.#writer = writer;
    this.#dispatch = dispatch;
    this.#part = { ...written, name: dispatch.name, arguments: dispatch.changed.input ?? written.arguments };
    this.#keyed = dispatch.call;
  }

  async run(tool: Tool, input: unknown): Promise<ToolResult> {
    let verdict = await this.#advance();
    if (verdict === "ask") {
      await this.#ask();
      verdict = await this.#advance();
    }
    if (verdict === "run") return this.#execute(tool, input);
    this.#dispatch.signal?.throwIfAborted();
    if (verdict === "closed") return recordedResult(this.#writer, this.#dispatch.call);
    return result("pending", AWAITS_APPROVAL);
  }

  async #advance(): Promise<Verdict> {
    const dispatch = this.#dispatch;
    let verdict = "closed" as Verdict;
    const appended = await this.#writer.decide(async (transcript) => {
      const open = transcript.calls.find((each) => isSameCall(each, dispatch.call));
      const earlier = open && (await earlierRun(this.#writer, transcript, open, this.#part, dispatch));
      await this.#writer.confirmLease();
      const [next, ...events] = open
        ? verdictOn(open, dispatch, isCallingModel(this.#writer.log), earlier)
        : (["closed"] as const);
      verdict = next;
      this.#keyed = open?.repeats ?? earlier?.call ?? dispatch.call;
      if (next === "run") failpoint("tool-start.before");
      return events.map((event) => (event.type === "tool.started" ? dispatch.span.begin(event) : event));
    });
    if (appended && verdict === "run") dispatch.span.recorded(appended.seq);
    return verdict;
  }

  async #ask(): Promise<void> {
    const { call, approval, signal } = this.#dispatch;
    const approved = typeof approval === "function" && (await untilAborted(approval(), signal)) === true;
    await this.#writer.decide(({ calls }) => {
      const undecided = calls.some((each) => isSameCall(each, call) && each.approval === "requested");
      return undecided ? [{ type: "approval.resolved", payload: { call, approved }, actor: APPROVAL_FUNCTION }] : [];
    });
  }

  async #execute(tool: Tool, input: unknown): Promise<ToolResult> {
    failpoint("tool-start.after");
    const { given, timeoutMs, signal: cancelled, span } = this.#dispatch;
    given?.onStart?.((input) => this.#amend(input));
    const timeout = new AbortController();
    const timer =
      timeoutMs === undefined
        ? undefined
        : setTimeout(() => timeout.abort(new DOMException("The tool timed out.", "TimeoutError")), timeoutMs);
    const signal = cancelled ? AbortSignal.any([cancelled, timeout.signal]) : timeout.signal;
    const running = span.within(async () => tool(input, { idempotencyKey: idempotencyKeyOf(this.#keyed), signal }));
    let value: unknown;
    try {
      value = await untilAborted(running, signal);
    } catch (error) {
      if (signal.aborted)
        return this.#abandon(running, cancelled?.aborted ? "was cancelled" : `timed out after ${timeoutMs} ms`);
      // A tool that timed out further down, as an MCP call does, may still be at work there.
      const outcome = isTimeout(error) ? "unknown" : "error";
      const content = outcome === "error" ? errorText(error) : `${errorText(error)} ${MAY_HAVE_RUN}`;
      const errorName = error instanceof Error && error.name !== "Error" ? String(error.name) : undefined;
      return { ...(await finish(this.#writer, { ...this.#dispatch, errorName }, outcome, content)), error };
    } finally {
      clearTimeout(timer);
    }
    if (given?.wasDeclined?.()) return finish(this.#writer, { ...this.#dispatch, settled: true }, "not-run", value);
    return { ...(await finish(this.#writer, this.#dispatch, "ok", value)), value };
  }

  /** Records a further start, if the framework has changed the input after the first. */
  async #amend(input: unknown): Promise<void> {
    const { call, name, changed, span } = this.#dispatch;
    const amended = changesTo(this.#part, { name, input });
    if (amended.input === undefined) return;
    const { seq } = await this.#writer.record([{ type: "tool.started", payload: { call, ...changed, ...amended } }]);
    span.recorded(seq);
  }

  /** Stops waiting for a tool. If it returns after all, the model gets that as a late result. */
  async #abandon(running: Promise<unknown>, why: string): Promise<ToolResult> {
    const unknown = await finish(
      this.#writer,
      this.#dispatch,
      "unknown",
      `This call ${why}, and its outcome is unknown. ${MAY_HAVE_RUN}`,
    );
    const lost = (error: unknown): void =>
      this.#writer.noticeOnce(
        "warning",
        "late-result-lost",
        `The late result of call ${idempotencyKeyOf(this.#dispatch.call)} was not recorded: ${messageOf(error)}`,
      );
    // A tool that throws once it is aborted says nothing about what it had done by then.
    void running.then(
      (value) => finish(this.#writer, this.#dispatch, "ok", value).catch(lost),
      () => undefined,
    );
    this.#dispatch.signal?.throwIfAborted();
    return unknown;
  }
}

/** -32001 is the Model Context Protocol's code for a request that timed out. */
function isTimeout(error: unknown): boolean {
  return (
    error instanceof Error &&
    (error.name === "TimeoutError" || ("code" in error && (error.code === -32001 || error.code === "ETIMEDOUT")))
  );
}
