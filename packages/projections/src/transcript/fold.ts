import type { RuntimeEvent } from "@runledger/events";
import { disownsCalls } from "./calls.ts";
import { compact, configure, exclude, pin, prune, rewind } from "./edits.ts";
import { inputOf } from "./items.ts";
import { addResult, addStep, disownCalls, markSent, startCall } from "./messages.ts";
import { bringsBack, omit, revise } from "./revisions.ts";
import { markEdit, type View } from "./view.ts";

/**
 * Applies an event to the view; a checkpoint must have been verified. Returns `false` if the event reaches back
 * past what the view holds, which then has to be folded again.
 */
export function applyToView(view: View, event: RuntimeEvent): boolean {
  switch (event.type) {
    case "session.started":
    case "custom":
      if (disownsCalls(event)) disownCalls(view);
      return true;
    case "session.configured":
      configure(view, event);
      return true;
    case "user.message":
    case "system.message":
      view.items.push(inputOf(event));
      return true;
    case "model.requested":
      if (event.payload.purpose === "agent" && !event.payload.unfitted) markSent(view, event.seq);
      return true;
    case "model.responded":
      if (event.payload.purpose !== "summary") addStep(view, event);
      return true;
    case "tool.started":
      startCall(view, event);
      return true;
    case "tool.finished":
      addResult(view, event);
      return true;
    case "context.pruned":
      prune(view, event);
      return true;
    case "context.compacted":
      return event.payload.method === "client" || compact(view, event);
    case "context.pinned":
      return pin(view, event);
    case "context.excluded":
      return exclude(view, event);
    case "context.rewound":
      return rewind(view, event);
    case "message.revised":
      revise(view, event);
      return true;
    case "context.revised":
      if (bringsBack(event.payload)) return false;
      omit(view, event);
      return true;
    case "context.reverted":
      return false;
    case "payload.erased":
      // The erased message is a stand-in already, but later steps were written with the original in their prefix.
      markEdit(view, event.seq, (step) => step.seq >= event.payload.seq);
      return true;
    case "session.described":
    case "history.sent":
    case "model.failed":
    case "summary.prepared":
    case "approval.requested":
    case "approval.resolved":
      return true;
  }
}
