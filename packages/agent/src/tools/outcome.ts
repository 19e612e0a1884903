import { eventAt, idempotencyKeyOf, type SessionWriter } from "@runledger/engine";
import {
  type CallRef,
  type ContentPart,
  callsOf,
  failpoint,
  hasCode,
  interpret,
  isUnstorable,
  type Native,
  type NewEvent,
  type NewPayload,
  type Outcome,
  prepareEvent,
  textOf,
} from "@runledger/events";
import type { LiveSpan } from "@runledger/telemetry";
import { notOpen } from "./calls.ts";
import { contentOf, fallbackContent } from "./output.ts";

/** How a call ended. */
export interface ToolResult {
  /** `pending` means that it awaits approval, and is the only outcome that is not recorded. */
  outcome: Outcome | "pending";
  content: string | ContentPart[];
  /** `content` as one text. */
  text: string;
  /** Whether the tool ran in this call. If so, or in a replay, `value` is what it returned, or `error` what it threw. */
  ran: boolean;
  value?: unknown;
  error?: unknown;
  /** The call whose outcome this is, if the same one had run in an abandoned attempt at the turn. */
  reused?: CallRef;
}

export const MAY_HAVE_RUN = "It may have taken effect: check before repeating it.";
export const AWAITS_APPROVAL = "This call is waiting for approval.";
export const FOREIGN = "This call belongs to the session that made it, so it is not run here.";
const WITHHELD = "[The tool ran, but its output is withheld because it could not be redacted.]";

/** A call, with the name of its tool. */
export interface NamedCall {
  call: CallRef;
  name: string;
}

/** A call whose tool has run. */
type EndedCall = NamedCall & { native?: () => Native | undefined; settled?: true; errorName?: string; span?: LiveSpan };

export function finished(
  { call, name, settled, errorName }: EndedCall,
  outcome: Outcome,
  content: NewPayload<"tool.finished">["content"],
  native?: Native,
  json?: true,
): NewEvent<"tool.finished"> {
  return { type: "tool.finished", payload: { call, name, outcome, content, native, settled, json, errorName } };
}

export function interrupted(named: NamedCall): NewEvent {
  return finished(named, "unknown", `This call was interrupted, and its outcome is unknown. ${MAY_HAVE_RUN}`);
}

/** Records what came of a tool that has run, in some form even if its output cannot be stored. */
export async function finish(
  writer: SessionWriter,
  named: EndedCall,
  outcome: Outcome,
  value: unknown,
): Promise<ToolResult> {
  named.span?.stop();
  failpoint("tool-finish.before");
  const { seq } = await record(writer, named, outcome, value).catch(async (error: unknown) => {
    if (!hasCode(error, "redaction_failed")) throw error;
    const withheld = await writer.append([prepareEvent(finished(named, outcome, WITHHELD), "event")]);
    named.span?.recorded(withheld.seq);
    throw error;
  });
  failpoint("tool-finish.after");
  named.span?.recorded(seq);
  return { ...(await resultAt(writer, seq)), ran: true };
}

async function record(
  writer: SessionWriter,
  named: EndedCall,
  outcome: Outcome,
  value: unknown,
): Promise<{ seq: number }> {
  try {
    const content = contentOf(value);
    return await writer.record([finished(named, outcome, content, named.native?.(), content !== value || undefined)]);
  } catch (error) {
    if (!isUnstorable(error)) throw error;
    const { text, isCut } = fallbackContent(value);
    const message = `The result of call ${idempotencyKeyOf(named.call)} is too large, so only its start was recorded.`;
    if (isCut) writer.noticeOnce("warning", "result-cut", message);
    return writer.record([finished(named, outcome, text)]);
  }
}

/** The outcome of a call that is over. */
export async function recordedResult(writer: SessionWriter, call: CallRef): Promise<ToolResult> {
  const { log } = writer;
  const seq = await writer.outcomeSeq(call);
  if (seq !== undefined) return resultAt(writer, seq);
  const raw = await log.find(call.eventId);
  const answer = raw && interpret(raw, log.name);
  if (answer?.type !== "model.responded" || !callsOf(answer.payload.content)[call.index]) throw notOpen(writer, call);
  if (answer.imported || answer.session !== log.uid) return result("unknown", FOREIGN);
  return result("not-run", "This call was not run: the conversation had moved on.");
}

async function resultAt({ log }: SessionWriter, seq: number): Promise<ToolResult> {
  const event = await eventAt(log, seq);
  if (event?.type !== "tool.finished") throw new Error(`event ${seq} should be a tool's outcome`);
  const { outcome, content, reused } = event.payload;
  return { ...result(outcome, content), ...(reused && { reused }) };
}

export function result(outcome: ToolResult["outcome"], content: ToolResult["content"]): ToolResult {
  return { outcome, content, text: textOf(content), ran: false };
}
