import type { RuntimeEvent } from "@runledger/events";
import { isDecision } from "../decisions.ts";

/** What the ledger says about how the context has been used, for the planner to decide by. */
export interface Activity {
  /** The seq of the last context change. A planner's event is fenced on it. */
  changeSeq: number;
  /** Nothing after this seq has been sent to a model by this session, so bounding it edits no prefix. */
  sentSeq: number;
}

export function noActivity(): Activity {
  return { changeSeq: 0, sentSeq: 0 };
}

export function trackActivity(activity: Activity, event: RuntimeEvent): Activity {
  if (isDecision(event) || event.type === "session.configured") return { ...activity, changeSeq: event.seq };
  if (event.imported || (event.type !== "model.requested" && event.type !== "model.responded")) return activity;
  if (event.payload.purpose === "summary") return activity;
  return { ...activity, sentSeq: event.type === "model.responded" ? (event.payload.request ?? event.seq) : event.seq };
}
