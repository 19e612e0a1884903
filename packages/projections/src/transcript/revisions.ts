// What a caller's edits of its own history do to the view.
import { type ContentPart, callsOf, type EventOf, type Payload, partsOf } from "@runledger/events";
import { inRanges, joinRanges, withoutRanges } from "../ranges.ts";
import { bindingOf, type Item, placeOf, type Slot, type Step } from "./items.ts";
import { locate, markEdit, type View } from "./view.ts";

type Revised = EventOf<"message.revised">;

/** What a user, the system or a tool says in a revision. */
export function inputParts({ content }: Payload<"message.revised">): ContentPart[] {
  return partsOf(content).filter((part) => part.type !== "call" && part.type !== "reasoning");
}

function itemOf({ seq, id, erased, payload }: Revised): Item {
  const { role, native, name, outcome = "ok", lasting, place } = payload;
  const common = { seq, id, native, erased, place };
  if (role === "assistant") {
    const slots = callsOf(payload.content).map((): Slot => "running");
    return { ...common, kind: "step", content: partsOf(payload.content), slots, sentAt: seq, prefixChanged: true };
  }
  const content = inputParts(payload);
  if (role === "tool") return { ...common, kind: "result", outcome, name, content, ...bindingOf(content) };
  return { ...common, kind: role, content, lasting };
}

/** `old` with the revision's content. Prunes of the old content do not apply to it. */
function replaced(old: Item, event: Revised): Item {
  const next = { ...itemOf(event), seq: old.seq, place: old.place, version: event.seq };
  if (old.kind === "result" && next.kind === "result") return { ...next, stepId: old.stepId };
  if (old.kind !== "step" || next.kind !== "step") return next;
  const { calls = [] } = event.payload;
  // A step that a checkpoint keeps has no slots.
  const slots = old.slots.length === 0 ? [] : calls.map((index) => old.slots[slotOf(old, index)] ?? "running");
  const { id, origin, stopReason, sentAt } = old;
  return { ...next, id, origin, stopReason, sentAt, slots, callIndexes: slots.length > 0 ? calls : undefined };
}

/** Which of a step's slots is for the call that had this index in the answer as it was recorded. */
export function slotOf({ callIndexes }: Step, index: number): number {
  return callIndexes ? callIndexes.indexOf(index) : index;
}

export function revise(view: View, event: Revised): void {
  const { replaces, before, answers, place = event.seq } = event.payload;
  if (replaces !== undefined) {
    replace(view, replaces, event);
    return;
  }
  const item = itemOf(event);
  const holder = locate(view, answers?.[0] ?? before ?? 0);
  if (answers && holder?.found.kind === "step" && item.kind === "result") {
    const step = holder.found;
    const result = { ...item, stepId: step.id };
    const slots = step.slots.map((slot, at) => (at === slotOf(step, answers[1]) ? result : slot));
    view.items[holder.index] = { ...step, slots };
    markEdit(view, event.seq, (_step, at) => at > holder.index);
  } else {
    const index = holder?.index ?? view.items.findLastIndex((each) => placeOf(each) <= place) + 1;
    view.items.splice(index, 0, item);
    markEdit(view, event.seq, (_step, at) => at > index);
  }
}

function replace(view: View, seq: number, event: Revised): void {
  const { checkpoint } = view;
  const place = locate(view, seq);
  const old = place?.found ?? checkpoint?.kept.find((item) => item.seq === seq);
  const next = old && replaced(old, event);
  view.replaced = { ...view.replaced, [seq]: event.seq };
  if (!next) return;
  const swap = <T>(each: T): T => (each === old ? (next as T) : each);
  const holder = place && view.items[place.index];
  if (place && holder) {
    view.items[place.index] =
      holder.kind === "step" && holder !== old ? { ...holder, slots: holder.slots.map(swap) } : next;
  } else if (checkpoint) view.checkpoint = { ...checkpoint, kept: checkpoint.kept.map(swap) };
  markEdit(view, event.seq, (_step, at) => at > (place?.index ?? -1));
}

/** Takes out what the caller has left out, unless it `returns` later. */
export function omit(
  view: View,
  { seq, payload }: EventOf<"context.revised">,
  returns = (_seq: number) => false,
): void {
  const gone = joinRanges(payload.omitted, payload.removed);
  const isGone = (item: Item): boolean => inRanges(gone, item.seq) && !returns(item.seq);
  const goneSteps = new Set(view.items.filter((item) => item.kind === "step" && isGone(item)).map(({ id }) => id));
  const { checkpoint } = view;
  let first = Infinity;
  if (checkpoint?.kept.some(isGone)) {
    view.checkpoint = { ...checkpoint, kept: checkpoint.kept.filter((item) => !isGone(item)) };
    first = 0;
  }
  view.items = view.items.flatMap((item, index): Item[] => {
    const goes = isGone(item) || (item.kind === "result" && goneSteps.has(item.stepId ?? ""));
    const isEmptied = (slot: Slot): boolean => typeof slot !== "string" && isGone(slot);
    if (!goes && !(item.kind === "step" && item.slots.some(isEmptied))) return [item];
    first = Math.min(first, goes ? index : index + 1);
    if (goes || item.kind !== "step") return [];
    return [{ ...item, slots: item.slots.map((slot) => (isEmptied(slot) ? "excluded" : slot)) }];
  });
  view.omitted = withoutRanges(joinRanges(view.omitted, gone), payload.restored);
  markEdit(view, seq, (_step, index) => index >= (bringsBack(payload) ? 0 : first));
}

/** Whether it needs messages, or words, that the view no longer holds. */
export function bringsBack({ restored, reverted }: Payload<"context.revised">): boolean {
  return restored !== undefined || reverted !== undefined;
}
