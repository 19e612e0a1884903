import { holdsShortenedArgument, settingsOf } from "@runledger/context";
import {
  type CallPart,
  type CallRef,
  type ContentPart,
  callsOf,
  failpoint,
  hasCode,
  interpret,
  isUnstorable,
  messageOf,
  type NewEvent,
  type NewPayload,
  type Outcome,
  type Part,
  prepareEvent,
  RunledgerError,
  type StopReason,
  textOf,
} from "@runledger/events";
import { type Config, findOutcome, isSameCall, type UnsettledCall } from "@runledger/projections";
import { untilAborted } from "../abort.ts";
import type { Journal } from "../journal/journal.ts";
import type { Redactor } from "../redaction/redactor.ts";
import { idempotencyKeyOf, inputOf, notOpen, recordedCall, refOf } from "./calls.ts";
import { contentOf, errorText, fallbackContent } from "./output.ts";

/** A tool. It returns text, parts, or a value to be recorded as JSON. What it throws is recorded as its error. */
export type Tool<Input = unknown> = (input: Input, context: { idempotencyKey: string; signal: AbortSignal }) => unknown;

/** How `session.runTool` guards a call. */
export interface ToolOptions {
  /** Running it twice does no harm, so a call of unknown outcome runs again, with the same idempotency key. */
  repeatable?: boolean;
  /** After this long the tool's signal aborts, and the outcome is `unknown` until the tool returns. */
  timeoutMs?: number;
  /** The call waits for `resolveApproval`. A function is asked at once instead, and its answer is recorded. */
  approval?: boolean | (() => boolean | Promise<boolean>);
  signal?: AbortSignal;
}

/** How a call ended. */
export interface ToolResult {
  /** `pending` means that it awaits approval, and is the only outcome that is not recorded. */
  outcome: Outcome | "pending";
  content: string | ContentPart[];
  /** `content` as one text. */
  text: string;
  /** Whether the tool ran in this call. If so, `value` is what it returned, or `error` what it threw. */
  ran: boolean;
  value?: unknown;
  error?: unknown;
}

type Finish = Omit<NewPayload<"tool.finished">, "call" | "name">;
type Verdict = "run" | "ask" | "pending" | "closed";

const UNKNOWN = "It may have taken effect: check before repeating it.";
const FOREIGN = "This call belongs to the session that made it, so it is not run here.";
const ARGUMENTS_GONE = "its arguments held a secret, which was not recorded. Get the value again if you need it.";
const MARKER_COPIED = "its arguments hold a redaction marker, which is not a value. Do without it, or use a reference.";
const SHORTENED_COPIED = "its arguments hold the note that stands for an archived argument. Write the value in full.";
const WITHHELD = "[The tool ran, but its output is withheld because it could not be redacted.]";

/** Chooses the function for a call by the name that was recorded. */
type ToolFor = (name: string, config: Config) => { tool: Tool; repeatable?: boolean };

/** Runs a call, or joins the run of it that this process has under way. */
export function runTool(
  journal: Journal,
  target: CallRef,
  options: ToolOptions,
  toolFor: ToolFor,
): Promise<ToolResult> {
  const call = refOf(target);
  const { tools } = journal.live;
  const key = idempotencyKeyOf(call);
  const running = tools.get(key) ?? new ToolRun(journal, call, options).run(toolFor).finally(() => tools.delete(key));
  tools.set(key, running);
  return running;
}

/** One dispatch of a call. Each decision is appended at the position that it was made from, so only one process starts it. */
class ToolRun {
  readonly #journal: Journal;
  readonly #call: CallRef;
  readonly #options: ToolOptions;
  #part: CallPart | undefined;

  constructor(journal: Journal, call: CallRef, options: ToolOptions) {
    this.#journal = journal;
    this.#call = call;
    this.#options = options;
  }

  async run(toolFor: ToolFor): Promise<ToolResult> {
    const { engine, log } = this.#journal;
    const transcript = await this.#journal.transcript();
    const open = transcript.calls.find((each) => isSameCall(each, this.#call));
    if (!open) return this.#recorded();
    if (open.foreign) return result("unknown", FOREIGN);
    const { part: recorded, content, stopReason } = await recordedCall(this.#journal, open);
    const { unredacted } = this.#journal.live;
    const part =
      (recorded.redacted && unredacted?.eventId === open.eventId && unredacted.calls[open.index]) || recorded;
    this.#part = part;
    const { tool, repeatable: harmless = this.#options.repeatable } = toolFor(part.name, transcript.view.config);
    if (typeof tool !== "function")
      throw new RunledgerError("invalid_input", "runTool needs a function to run the call with.");
    const masked = maskIn(part, engine.redactor, transcript.view.config);
    const defect = masked ?? defectOf(recorded, part, content, stopReason);
    const repeatable = harmless && !masked;

    return engine.leases.during(log, async () => {
      let verdict = await this.#advance(defect, repeatable);
      if (verdict === "ask") {
        await this.#ask();
        verdict = await this.#advance(defect, repeatable);
      }
      if (verdict === "run") return this.#execute(tool, inputOf(part));
      this.#options.signal?.throwIfAborted();
      return verdict === "closed" ? this.#recorded() : result("pending", "This call is waiting for approval.");
    });
  }

  async #advance(defect: string | undefined, repeatable = false): Promise<Verdict> {
    let verdict = "closed" as Verdict;
    await this.#journal.decide(async ({ calls }) => {
      await this.#journal.engine.leases.confirm(this.#journal.log);
      const open = calls.find((each) => isSameCall(each, this.#call));
      const [next, ...events] = open ? this.#next(open, defect, repeatable) : (["closed"] as const);
      verdict = next;
      if (next === "run") failpoint("tool-start.before");
      return events;
    });
    return verdict;
  }

  #next(open: UnsettledCall, defect: string | undefined, repeatable: boolean): [Verdict, ...NewEvent[]] {
    const call = this.#call;
    const { approval, signal } = this.#options;
    const start: NewEvent = { type: "tool.started", payload: { call } };
    const refuse = (why: string): [Verdict, NewEvent] => [
      "closed",
      this.#finished({ outcome: "not-run", content: `This call was not run: ${why}` }),
    ];
    if (open.startedSeq !== undefined) {
      if (repeatable && !signal?.aborted) return ["run", start];
      return open.reported
        ? ["closed"]
        : [
            "closed",
            this.#finished({
              outcome: "unknown",
              content: `This call was interrupted, and its outcome is unknown. ${UNKNOWN}`,
            }),
          ];
    }
    if (defect) return refuse(defect);
    if (signal?.aborted) return refuse("it was cancelled.");
    // The request under way says that this call did not run, and the model may be making it again.
    if (this.#journal.live.calling) return refuse("the conversation had moved on.");
    if (open.approval === "denied") return refuse(`permission was denied.${open.denial ? ` ${open.denial}` : ""}`);
    if (open.approval === "approved" || (!approval && !open.approval)) return ["run", start];
    const waiting = typeof approval === "function" ? "ask" : "pending";
    return open.approval ? [waiting] : [waiting, { type: "approval.requested", payload: { call } }];
  }

  async #ask(): Promise<void> {
    const { approval, signal } = this.#options;
    const approved = typeof approval === "function" && (await untilAborted(approval(), signal)) === true;
    await this.#journal.decide(({ calls }) => {
      const undecided = calls.some((each) => isSameCall(each, this.#call) && each.approval === "requested");
      return undecided ? [{ type: "approval.resolved", payload: { call: this.#call, approved } }] : [];
    });
  }

  async #execute(tool: Tool, input: unknown): Promise<ToolResult> {
    failpoint("tool-start.after");
    const { timeoutMs, signal: cancelled } = this.#options;
    const timeout = new AbortController();
    const timer =
      timeoutMs === undefined
        ? undefined
        : setTimeout(() => timeout.abort(new DOMException("The tool timed out.", "TimeoutError")), timeoutMs);
    const signal = cancelled ? AbortSignal.any([cancelled, timeout.signal]) : timeout.signal;
    const running = (async () => tool(input, { idempotencyKey: idempotencyKeyOf(this.#call), signal }))();
    let value: unknown;
    try {
      value = await untilAborted(running, signal);
    } catch (error) {
      if (signal.aborted)
        return this.#abandon(running, cancelled?.aborted ? "was cancelled" : `timed out after ${timeoutMs} ms`);
      // A tool that timed out further down, as an MCP call does, may still be at work there.
      const outcome = isTimeout(error) ? "unknown" : "error";
      return {
        ...(await this.#finish(outcome, outcome === "error" ? errorText(error) : `${errorText(error)} ${UNKNOWN}`)),
        error,
      };
    } finally {
      clearTimeout(timer);
    }
    return { ...(await this.#finish("ok", value)), value };
  }

  /** Stops waiting for a tool. If it returns after all, the model gets that as a late result. */
  async #abandon(running: Promise<unknown>, why: string): Promise<ToolResult> {
    const unknown = await this.#finish("unknown", `This call ${why}, and its outcome is unknown. ${UNKNOWN}`);
    const lost = (error: unknown): void =>
      this.#journal.noticeOnce(
        "warning",
        "late-result-lost",
        `A late tool result was not recorded: ${messageOf(error)}`,
      );
    // A tool that throws once it is aborted says nothing about what it had done by then.
    void running.then(
      (value) => this.#finish("ok", value).catch(lost),
      () => undefined,
    );
    this.#options.signal?.throwIfAborted();
    return unknown;
  }

  async #finish(outcome: Outcome, value: unknown): Promise<ToolResult> {
    failpoint("tool-finish.before");
    const { seq } = await this.#recordOutcome(outcome, value).catch(async (error: unknown) => {
      if (!hasCode(error, "redaction_failed")) throw error;
      await this.#journal.append([prepareEvent(this.#finished({ outcome, content: WITHHELD }), "event")]);
      throw error;
    });
    failpoint("tool-finish.after");
    return { ...(await this.#resultAt(seq)), ran: true };
  }

  async #recordOutcome(outcome: Outcome, value: unknown): Promise<{ seq: number }> {
    try {
      return await this.#journal.record([this.#finished({ outcome, content: contentOf(value) })]);
    } catch (error) {
      if (!isUnstorable(error)) throw error;
      const { text: content, isCut } = fallbackContent(value);
      const message = `The result of call ${idempotencyKeyOf(this.#call)} is too large, so only its start was recorded.`;
      if (isCut) this.#journal.noticeOnce("warning", "result-cut", message);
      return this.#journal.record([this.#finished({ outcome, content })]);
    }
  }

  #finished(finish: Finish): NewEvent {
    return { type: "tool.finished", payload: { call: this.#call, name: this.#part?.name, ...finish } };
  }

  /** The outcome of a call that is over. */
  async #recorded(): Promise<ToolResult> {
    const { engine, log } = this.#journal;
    const seq = await engine.workers.transcript.of(log).query((rows) => findOutcome(rows, this.#call));
    if (seq !== undefined) return this.#resultAt(seq);
    const raw = await log.find(this.#call.eventId);
    const answer = raw && interpret(raw, log.name);
    if (answer?.type !== "model.responded" || !callsOf(answer.payload.content)[this.#call.index])
      throw notOpen(this.#journal, this.#call);
    if (answer.imported || answer.session !== log.uid) return result("unknown", FOREIGN);
    return result("not-run", "This call was not run: the conversation had moved on.");
  }

  async #resultAt(seq: number): Promise<ToolResult> {
    const { log } = this.#journal;
    const raw = await log.event(seq);
    const event = raw && interpret(raw, log.name);
    if (event?.type !== "tool.finished") throw new Error(`event ${seq} should be a tool's outcome`);
    return result(event.payload.outcome, event.payload.content);
  }
}

function result(outcome: ToolResult["outcome"], content: ToolResult["content"]): ToolResult {
  return { outcome, content, text: textOf(content), ran: false };
}

/** Why a call's arguments are not the real ones: something stands in for a value. */
function maskIn(part: CallPart, redactor: Redactor, { policy }: Config): string | undefined {
  if (part.redacted) return ARGUMENTS_GONE;
  if (redactor.isMarked(part.arguments)) return MARKER_COPIED;
  return settingsOf(policy).pruneArguments && holdsShortenedArgument(part) ? SHORTENED_COPIED : undefined;
}

/** Why a call must not run as it stands. Its arguments are never guessed at. */
function defectOf(
  recorded: CallPart,
  part: CallPart,
  content: string | Part[],
  stopReason: StopReason | undefined,
): string | undefined {
  if (stopReason === "aborted" || stopReason === "error") return "the answer that made it was interrupted.";
  if (stopReason === "refusal") return "the answer that made it ended in a refusal.";
  const cutOff = (stopReason === "length" || stopReason === "overflow") && content.at(-1) === recorded;
  if (cutOff) return "the output limit cut off its arguments. Make the call again, with less in it.";
  return inputOf(part) === undefined ? "its arguments are not valid JSON." : undefined;
}

/** -32001 is the Model Context Protocol's code for a request that timed out. */
function isTimeout(error: unknown): boolean {
  return (
    error instanceof Error &&
    (error.name === "TimeoutError" || ("code" in error && (error.code === -32001 || error.code === "ETIMEDOUT")))
  );
}
