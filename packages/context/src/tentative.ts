import type { TentativeEdit } from "@runledger/events";
import { applyCheckpoint, applyPrune, copyView, type View } from "@runledger/projections";

/** The view with an experiment's prunes and checkpoint, which are recorded as events only if it succeeds. */
export function withTentative(view: View, edits: readonly TentativeEdit[] = []): View {
  if (edits.length === 0) return view;
  const next = copyView(view);
  for (const { type, payload } of edits) {
    if (type === "context.pruned") applyPrune(next, { id: "", seq: Infinity, payload });
    else applyCheckpoint(next, { id: "", seq: Infinity, payload });
  }
  return next;
}
