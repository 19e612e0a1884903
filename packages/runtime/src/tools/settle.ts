import type { CallRef, NewEvent, NewPayload } from "@runledger/events";
import type { Receipt } from "@runledger/ledger";
import { isSameCall, type UnsettledCall } from "@runledger/projections";
import type { Journal } from "../journal/journal.ts";
import { notOpen, refOf } from "./calls.ts";

/** What really came of a call, as an operator has found out. */
export interface Settlement {
  outcome: "ok" | "error" | "not-run";
  /** What to tell the model. */
  content?: NewPayload<"tool.finished">["content"];
  /** Who says so. */
  actor?: string;
}

const FINDINGS = { ok: "it succeeded", error: "it failed", "not-run": "it did not take effect" };

export function settle(journal: Journal, target: CallRef, { outcome, content, actor }: Settlement): Promise<Receipt> {
  const call = refOf(target);
  const told = content ?? `An operator has checked this call: ${FINDINGS[outcome]}.`;
  return whileOpen(journal, call, ({ name }) => ({
    type: "tool.finished",
    payload: { call, name, outcome, content: told },
    actor,
  }));
}

/** A decision on a call that awaits one. */
export interface Approval {
  approved: boolean;
  /** A denial's reason is told to the model. */
  reason?: string;
  actor?: string;
}

export function resolveApproval(
  journal: Journal,
  target: CallRef,
  { approved, reason, actor }: Approval,
): Promise<Receipt> {
  const call = refOf(target);
  return whileOpen(journal, call, ({ startedSeq, foreign, approval = "requested" }) =>
    startedSeq === undefined && !foreign && approval === "requested"
      ? { type: "approval.resolved", payload: { call, approved, reason }, actor }
      : undefined,
  );
}

async function whileOpen(
  journal: Journal,
  call: CallRef,
  eventFor: (open: UnsettledCall) => NewEvent | undefined,
): Promise<Receipt> {
  const appended = await journal.decide(({ calls }) =>
    calls.filter((each) => isSameCall(each, call)).flatMap((open) => eventFor(open) ?? []),
  );
  const [receipt] = appended?.events ?? [];
  if (!receipt) throw notOpen(journal, call);
  return receipt;
}
