import { type EventOf, observes, type Payload } from "@runledger/events";
import { joinRanges } from "../ranges.ts";
import { hide } from "./hide.ts";
import { type Item, lastSeqOf, messagesOfItem, placeOf, type Slot } from "./items.ts";
import { locate, locator, markEdit, type View } from "./view.ts";

// An edit that returns `false` needs events that the view no longer holds. It has changed nothing, and the view
// must be folded again from the ledger.

/** The part of an event that an edit reads, so that a planner can try one out before it is recorded. */
type Edit<T extends "context.pruned" | "context.compacted"> = { id: string; seq: number; payload: Payload<T> };

export function configure(view: View, { seq, payload }: EventOf<"session.configured">): void {
  const observed = observes(view.config.policy);
  view.config = { ...view.config, ...payload };
  if (payload.system !== undefined) view.systemSeq = seq;
  if (payload.tools) view.toolsSeq = seq;
  const changesRead = payload.readTool !== undefined || observed !== observes(view.config.policy);
  if (payload.system !== undefined || payload.tools || changesRead) markEdit(view, seq, () => true);
}

/** Replaces the message at `index`, or one of its results. */
function replace(view: View, index: number, old: Item, next: Item | "excluded"): void {
  const holder = view.items[index];
  if (holder?.kind === "step" && holder !== old) {
    const slot: Slot = next === "excluded" || next.kind === "result" ? next : "excluded";
    view.items[index] = { ...holder, slots: holder.slots.map((each) => (each === old ? slot : each)) };
  } else if (next === "excluded") view.items.splice(index, 1);
  else view.items[index] = next;
}

export function prune(view: View, { seq, payload }: Edit<"context.pruned">): void {
  const find = locator(
    view,
    payload.items.map((item) => item.seq),
  );
  let first = Infinity;
  for (const pruned of payload.items) {
    // A pin protects a message from prunes, except that opaque state which the provider has refused must still go.
    const place = pruned.reason !== "opaque" && view.pins.includes(pruned.seq) ? undefined : find(pruned.seq);
    const hidden = place && hide(place.found, pruned);
    if (!place || !hidden || hidden === place.found) continue;
    replace(view, place.index, place.found, hidden);
    // A step's reasoning comes before its results, so hiding one of those changes only what later steps follow.
    first = Math.min(first, place.found.kind === "step" ? place.index : place.index + 1);
  }
  if (first !== Infinity) markEdit(view, seq, (_step, index) => index >= first);
}

export function compact(view: View, { id, seq, payload }: Edit<"context.compacted">): boolean {
  const { throughSeq, keep = [] } = payload;
  const covered = view.items.filter((item) => placeOf(item) <= throughSeq);
  if (throughSeq < (view.checkpoint?.throughSeq ?? 0)) return false;
  if (covered.some((item) => lastSeqOf(item) > throughSeq)) return false;

  const wanted = new Set([...keep, ...view.pins]);
  const kept = [...(view.checkpoint?.kept ?? []), ...covered]
    .flatMap((item) => messagesOfItem(item).filter((each) => wanted.has(each.seq)))
    .map(asKept)
    .sort((a, b) => placeOf(a) - placeOf(b));
  const dropped = view.checkpoint?.throughSeq ?? 0;
  if (keep.some((each) => each <= dropped && !kept.some((item) => item.seq === each))) return false;

  view.checkpoint = { ...payload, id, seq, kept };
  view.items = view.items.filter((item) => placeOf(item) > throughSeq);
  markEdit(view, seq, () => true);
  return true;
}

/** A step as a checkpoint keeps it: without its results, which are kept or dropped separately. */
export function asKept(item: Item): Item {
  return item.kind === "step"
    ? { ...item, slots: [], callIndexes: undefined, sentAt: item.seq, prefixChanged: true }
    : item;
}

/** Whether the message at `seq` is in the tail, as it was recorded. */
export function isVerbatim(view: View, seq: number): boolean {
  const item = locate(view, seq)?.found;
  if (!item) return false;
  return item.kind === "step" ? !item.argumentsHidden : !item.mediaRetired && !item.hidden;
}

export function pin(view: View, { payload }: EventOf<"context.pinned">): boolean {
  if (!isVerbatim(view, payload.seq)) return false;
  if (!view.pins.includes(payload.seq)) view.pins = [...view.pins, payload.seq];
  return true;
}

export function exclude(view: View, { seq, payload }: EventOf<"context.excluded">): boolean {
  if (payload.seq <= (view.checkpoint?.throughSeq ?? 0)) return false;
  if (payload.seq < seq && !view.excluded.includes(payload.seq)) view.excluded = [...view.excluded, payload.seq];
  const place = payload.seq < seq ? locate(view, payload.seq) : undefined;
  if (!place) return true;
  const whole = view.items[place.index] === place.found;
  replace(view, place.index, place.found, "excluded");
  markEdit(view, seq, (_step, index) => index >= (whole ? place.index : place.index + 1));
  const { kind, id } = place.found;
  if (kind !== "step") return true;
  view.excludedSteps = [...view.excludedSteps, id];
  view.items = view.items.filter((item) => item.kind !== "result" || item.stepId !== id);
  return true;
}

export function rewind(view: View, { seq, payload: { toSeq, withdrawn } }: EventOf<"context.rewound">): boolean {
  if (toSeq < (view.checkpoint?.throughSeq ?? 0)) return false;
  const isGone = (at: number): boolean => toSeq < at && at < seq;
  view.items = view.items.filter((item) => !isGone(placeOf(item)));
  if (withdrawn) view.omitted = joinRanges(view.omitted, [[toSeq + 1, seq]]);
  view.editSeq = seq;
  const index = view.items.findLastIndex((item) => item.kind === "step");
  const step = view.items[index];
  if (step?.kind !== "step") return true;
  // The call did run, so its place says "unknown" until another result fills it.
  const slots = step.slots.map((slot) => (typeof slot !== "string" && isGone(placeOf(slot)) ? "running" : slot));
  view.items[index] = { ...step, slots, sentAt: isGone(step.sentAt ?? 0) ? undefined : step.sentAt };
  return true;
}
