import { holdsShortenedArgument, settingsOf } from "@runledger/context";
import type { Redactor } from "@runledger/engine";
import type { CallPart, NewEvent, Part, Payload, StopReason } from "@runledger/events";
import type { Config, UnsettledCall } from "@runledger/projections";
import type { LiveSpan } from "@runledger/telemetry";
import { inputOf } from "./calls.ts";
import type { ToolOptions } from "./options.ts";
import { finished, interrupted, type NamedCall } from "./outcome.ts";
import type { Earlier } from "./reuse.ts";

export type Verdict = "run" | "ask" | "pending" | "closed";

/** A call that is about to run, with its options and all else that the verdict on it depends on. */
export interface Dispatch extends NamedCall, ToolOptions {
  /** Why it must not run as it stands. */
  defect?: string;
  /** What really runs, where that is not what the model wrote. */
  changed: Pick<Payload<"tool.started">, "name" | "input">;
  span: LiveSpan;
}

const ARGUMENTS_GONE = "its arguments held a secret, which was not recorded. Get the value again if you need it.";
const MARKER_COPIED = "its arguments hold a redaction marker, which is not a value. Do without it, or use a reference.";
const SHORTENED_COPIED = "its arguments hold the note that stands for an archived argument. Write the value in full.";

/** What is to happen to an open call, and the events that record that. */
export function verdictOn(
  open: UnsettledCall,
  dispatch: Dispatch,
  isCallingModel: boolean,
  earlier?: Earlier,
): [Verdict, ...NewEvent[]] {
  const { call, changed, defect, repeatable, approval, signal } = dispatch;
  const start: NewEvent = { type: "tool.started", payload: { call, ...changed, repeats: earlier?.call } };
  const refuse = (why: string): [Verdict, NewEvent] => [
    "closed",
    finished(dispatch, "not-run", `This call was not run: ${why}`),
  ];
  const isPermitted = open.approval === "approved" || (!approval && !open.approval);
  if (open.startedSeq !== undefined) {
    // An `unknown` outcome counts as a start, though the call may never have passed these checks.
    if (repeatable && isPermitted && !defect && !signal?.aborted) return ["run", start];
    return open.reported ? ["closed"] : ["closed", interrupted(dispatch)];
  }
  if (defect) return refuse(defect);
  if (signal?.aborted) return refuse("it was cancelled.");
  // The request under way says that this call did not run, and the model may be making it again.
  if (isCallingModel) return refuse("the conversation had moved on.");
  if (open.approval === "denied" || open.review === "denied")
    return refuse(`permission was denied.${open.denial ? ` ${open.denial}` : ""}`);
  // Nothing runs, so there is nothing to approve.
  if (earlier?.reuse) return ["closed", earlier.reuse];
  if (isPermitted) return ["run", start];
  const waiting = typeof approval === "function" ? "ask" : "pending";
  return open.approval ? [waiting] : [waiting, { type: "approval.requested", payload: { call } }];
}

/** Why a call must not run, if a redaction marker or a placeholder has taken the place of an argument. */
export function maskIn(part: CallPart, redactor: Redactor, { policy }: Config): string | undefined {
  if (part.redacted) return ARGUMENTS_GONE;
  if (redactor.isMarked(part.arguments)) return MARKER_COPIED;
  return settingsOf(policy).pruneArguments && holdsShortenedArgument(part) ? SHORTENED_COPIED : undefined;
}

/** Why a call must not run as it stands. Its arguments are never guessed at. */
export function defectOf(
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
