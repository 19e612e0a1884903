import { checkedInUse, eventAt, idempotencyKeyOf, optionsSchema, type SessionWriter, text } from "@runledger/engine";
import {
  type CallRef,
  type NewEvent,
  type NewPayload,
  type Payload,
  quote,
  RunledgerError,
  UI_EVENT,
} from "@runledger/events";
import type { Receipt } from "@runledger/ledger";
import { isSameCall, type UnsettledCall } from "@runledger/projections";
import * as z from "zod";
import { notOpen, recordedCall, refOf } from "./calls.ts";
import { changesTo } from "./input.ts";

export const settleOptions = optionsSchema({
  outcome: z.enum(["ok", "error", "not-run"]),
  /** What to tell the model, which is told that these are an operator's words. */
  content: checkedInUse<NewPayload<"tool.finished">["content"]>(),
  /** Who says so. The default is `operator`. */
  actor: checkedInUse<string>(),
});

/** What really came of a call, as an operator has found out. */
export interface Settlement extends z.input<typeof settleOptions> {}

const OPERATOR = "operator";
const FINDINGS = { ok: "it succeeded", error: "it failed", "not-run": "it did not take effect" };

export function settle(
  writer: SessionWriter,
  target: CallRef,
  { outcome, content, actor = OPERATOR }: Settlement,
): Promise<Receipt> {
  const call = refOf(target);
  const told = attributed(`An operator has checked this call: ${FINDINGS[outcome]}.`, content);
  return whileOpen(writer, call, ({ name }) => ({
    type: "tool.finished",
    payload: { call, name, outcome, content: told, settled: true },
    actor,
  }));
}

function attributed(finding: string, content: Settlement["content"]): NonNullable<Settlement["content"]> {
  if (content === undefined) return finding;
  const lead = `${finding} The operator, not the tool, says:`;
  if (Array.isArray(content)) return [{ type: "text", text: lead }, ...content];
  // Anything but text is left for validation to refuse.
  return typeof content === "string" ? `${lead}\n${content}` : content;
}

export const approvalOptions = optionsSchema({
  approved: z.boolean(),
  /** A denial's reason is told to the model. */
  reason: text,
  /** Who decides. The default is `operator`. */
  actor: checkedInUse<string>(),
});

/** A decision on a call that awaits one. */
export interface Approval extends z.input<typeof approvalOptions> {}

export function resolveApproval(
  writer: SessionWriter,
  target: CallRef,
  { approved, reason, actor = OPERATOR }: Approval,
): Promise<Receipt> {
  const call = refOf(target);
  return whileOpen(writer, call, ({ startedSeq, foreign, approval = "requested" }) =>
    startedSeq === undefined && !foreign && approval === "requested"
      ? { type: "approval.resolved", payload: { call, approved, reason }, actor }
      : undefined,
  );
}

/** A step of a framework's own approval: its request, or with `approved` its decision. */
export type Review = Required<Pick<Payload<"approval.resolved">, "via">> &
  Partial<Omit<Approval, "actor">> & {
    /** It does not concern a call that has started, which may have paused for a review of its own. */
    unlessStarted?: boolean;
    /** It comes from inside the call's own run, before the tool has had any effect. */
    isWithinRun?: boolean;
    /** Of a request: the input as the tool's schema has parsed it, which a chat's page must send with its decision. */
    parsedInput?: unknown;
  };

/** No framework says who has decided. */
const REVIEWER = "reviewer";

/** Records what the ledger lacks of a review, and tells whether the call still needs a decision. */
export async function noteReview(
  writer: SessionWriter,
  call: CallRef,
  { via, approved, reason, unlessStarted, isWithinRun, parsedInput }: Review,
): Promise<boolean> {
  let isUndecided = false;
  await writer.decide(async ({ calls }) => {
    const open = calls.find((each) => isSameCall(each, call) && !each.foreign);
    // A denial after the start is another tab's. A model that believed it might pay again.
    const stopsStart = approved === false && !isWithinRun && !unlessStarted;
    if (stopsStart && (await hasRun(writer, call, open))) throw deniedTooLate(writer, call);
    isUndecided = open !== undefined && (open.approval ?? open.review ?? "requested") === "requested";
    if (!open || (unlessStarted && open.startedSeq !== undefined)) return [];
    const request: NewEvent[] = open.review ? [] : [{ type: "approval.requested", payload: { call, via } }];
    if (!open.review && parsedInput !== undefined)
      request.push(...(await parsedInputEvents(writer, open, parsedInput)));
    if (approved === undefined) return isUndecided ? request : [];
    if (open.review === (approved ? "approved" : "denied")) return [];
    // A denial stands, whatever another tab says afterwards.
    if (open.review === "denied" && open.startedSeq === undefined) return [];
    return [...request, { type: "approval.resolved", payload: { call, approved, reason, via }, actor: REVIEWER }];
  });
  return isUndecided;
}

/** Kept only if the model wrote something else. It is caused by the answer, and so is erased with it. */
async function parsedInputEvents(writer: SessionWriter, call: UnsettledCall, input: unknown): Promise<NewEvent[]> {
  const { part } = await recordedCall(writer, call);
  const text = part.redacted ? undefined : changesTo(part, { name: part.name, input }).input;
  if (text === undefined) return [];
  const data = { parsed: { index: call.index, input: text } };
  return [{ type: "custom", payload: { name: UI_EVENT, data }, causedBy: call.eventId }];
}

async function hasRun(writer: SessionWriter, call: CallRef, open: UnsettledCall | undefined): Promise<boolean> {
  if (open) return open.startedSeq !== undefined && open.review === "approved";
  const result = await eventAt(writer.log, await writer.outcomeSeq(call));
  return result?.type === "tool.finished" && result.payload.outcome !== "not-run" && !result.imported;
}

function deniedTooLate({ log }: SessionWriter, call: CallRef): RunledgerError {
  return new RunledgerError(
    "conflict",
    `The call ${quote(idempotencyKeyOf(call))} of session ${quote(log.name)} was approved and has run, so it cannot be denied. Load the conversation again.`,
  );
}

async function whileOpen(
  writer: SessionWriter,
  call: CallRef,
  eventFor: (open: UnsettledCall) => NewEvent | undefined,
): Promise<Receipt> {
  const appended = await writer.decide(({ calls }) =>
    calls.filter((each) => isSameCall(each, call)).flatMap((open) => eventFor(open) ?? []),
  );
  const [receipt] = appended?.events ?? [];
  if (!receipt) throw notOpen(writer, call);
  return receipt;
}
