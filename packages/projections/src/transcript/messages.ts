import type { CallRef, EventOf } from "@runledger/events";
import { resultOf, type Slot, type Step, stepOf, withFields } from "./items.ts";
import { slotOf } from "./revisions.ts";
import type { View } from "./view.ts";

/** Freezes the steps that a request has just carried, so that their results never change under the model. */
export function markSent(view: View, seq: number): void {
  for (let index = view.items.length - 1; index >= 0; index--) {
    const item = view.items[index];
    if (item?.kind !== "step") continue;
    if (item.sentAt !== undefined) return;
    view.items[index] = withFields(item, { sentAt: seq });
  }
}

export function addStep(view: View, event: EventOf<"model.responded">): void {
  markSent(view, event.seq);
  const asked = event.payload.request ?? event.seq;
  const step = stepOf(event);
  // Messages that came while the model was answering go after its answer: it has not seen them.
  const index = view.items.findLastIndex((item) => item.kind === "step" || item.seq < asked) + 1;
  const overtaken = view.editSeq > asked || (view.items[index - 1]?.seq ?? 0) > asked;
  view.items.splice(index, 0, overtaken ? { ...step, prefixChanged: true } : step);
}

/** Puts `slot` in a call's place, unless that place is gone, taken or frozen. */
function fill(view: View, call: CallRef, slot: Slot): boolean {
  // Only the latest step can be unsent.
  const index = view.items.findLastIndex((item) => item.kind === "step");
  const step = view.items[index];
  if (step?.kind !== "step" || step.id !== call.eventId || step.sentAt !== undefined) return false;
  const at = slotOf(step, call.index);
  const current = step.slots[at];
  if (current !== "waiting" && current !== "running") return false;
  view.items[index] = { ...step, slots: step.slots.with(at, slot) };
  return true;
}

export function startCall(view: View, event: EventOf<"tool.started">): void {
  fill(view, event.payload.call, "running");
}

export function addResult(view: View, event: EventOf<"tool.finished">): void {
  const result = resultOf(event);
  if (view.excludedSteps.includes(result.stepId ?? "")) return;
  if (!event.payload.call || !fill(view, event.payload.call, result)) view.items.push(result);
}

/** At a fork, the parent may yet run the calls that are waiting, so the fork cannot say that they did not run. */
export function disownCalls(view: View): void {
  const disown = (step: Step): Step => ({
    ...step,
    slots: step.slots.map((slot) => (slot === "waiting" ? "running" : slot)),
  });
  view.items = view.items.map((item) => (item.kind === "step" && item.sentAt === undefined ? disown(item) : item));
}
