import { type EventOf, interpret, type RuntimeEvent } from "@runledger/events";
import { eventsIn } from "@runledger/ledger";
import { DECISION_TYPES, type Decision, decisionOf, isDecision, type Standing, standingOf } from "../decisions.ts";
import { EVENT_COST_BYTES, SHED_EVERY_BYTES, type Source } from "../projector.ts";
import { inRanges } from "../ranges.ts";
import { asKept, isVerbatim } from "./edits.ts";
import { applyToView } from "./fold.ts";
import { type Item, inputOf, resultOf, stepOf } from "./items.ts";
import { bringsBack, omit } from "./revisions.ts";
import { emptyView, locate, markEdit, type View } from "./view.ts";
import { isOversized } from "./weight.ts";

type CheckpointEvent = EventOf<"context.compacted">;

/** What later events say, read in advance so that the view can be folded in one pass. */
interface Lookahead extends Standing {
  /** Messages that end up pinned, and that a prune would have hidden before their pin. */
  spared: Set<number>;
  /** The revisions that bring messages, or their first words, back. */
  returns: EventOf<"context.revised">[];
}

/**
 * The view at `seq`, folded from the ledger. It first learns which decisions still hold, so it reads only the tail
 * and the few covered messages that are kept. Checkpoints that are not `usable` count as unverified.
 */
export async function viewAt(source: Source, seq: number, usable?: (event: CheckpointEvent) => boolean): Promise<View> {
  const { view, known, through } = await coveredPart(source, seq, usable);
  for await (const event of eventsIn(source, { from: through + 1, to: seq })) replay(view, event, known);
  return view;
}

/** As {@link viewAt}, but it gives up once the tail is oversized. */
export async function smallViewAt(source: Source, seq: number): Promise<View | undefined> {
  const { view, known, through } = await coveredPart(source, seq);
  let unweighedBytes = 0;
  for await (const raw of source.read({ from: through + 1, to: seq })) {
    const event = interpret(raw, source.name);
    if (event) replay(view, event, known);
    unweighedBytes += raw.payloadBytes + EVENT_COST_BYTES;
    if (unweighedBytes < SHED_EVERY_BYTES) continue;
    if (isOversized(view)) return undefined;
    unweighedBytes = 0;
  }
  return view;
}

/** The view as far as the checkpoint that is in force at `seq` covers. */
async function coveredPart(
  source: Source,
  seq: number,
  usable?: (event: CheckpointEvent) => boolean,
): Promise<{ view: View; known: Lookahead; through: number }> {
  const decisions: Decision[] = [];
  const returns: Lookahead["returns"] = [];
  for await (const event of eventsIn(source, { to: seq, types: DECISION_TYPES })) {
    if (!isDecision(event)) continue;
    if (event.type === "context.revised" && bringsBack(event.payload)) returns.push(event);
    const decision = await decisionOf(event, source);
    const refused = event.type === "context.compacted" && usable?.(event) === false;
    decisions.push(refused ? { ...decision, kind: "unverified" } : decision);
  }
  const known: Lookahead = { ...standingOf(decisions), spared: new Set(), returns };
  const pins = decisions.filter(
    (each) => each.kind === "pinned" && each.target < each.seq && !known.undone.has(each.seq),
  );

  const view = emptyView();
  view.pins = [...new Set(pins.map((each) => each.target))];
  const through = known.inForce?.target ?? 0;
  if (known.inForce) {
    // An excluded step is fetched too, so that replaying its exclusion can take its results with it.
    const excluded = decisions.filter(({ kind }) => kind === "excluded").map(({ target }) => target);
    view.items = await keptItems(source, known.inForce, [...view.pins, ...excluded]);
    const types = ["session.configured", ...DECISION_TYPES] as const;
    for await (const event of eventsIn(source, { to: through, types })) replay(view, event, known);
  }
  return { view, known, through };
}

async function keptItems(source: Source, checkpoint: Decision, named: readonly number[]): Promise<Item[]> {
  const wanted = new Set(named);
  for await (const event of eventsIn(source, { from: checkpoint.seq, to: checkpoint.seq })) {
    if (event.type === "context.compacted") for (const seq of event.payload.keep ?? []) wanted.add(seq);
  }
  const items: Item[] = [];
  for (const seq of [...wanted].filter((each) => each <= checkpoint.target).sort((a, b) => a - b)) {
    for await (const event of eventsIn(source, { from: seq, to: seq })) {
      if (event.type === "user.message" || event.type === "system.message") items.push(inputOf(event));
      if (event.type === "tool.finished") items.push(resultOf(event));
      if (event.type === "model.responded" && event.payload.purpose !== "summary") items.push(asKept(stepOf(event)));
    }
  }
  return items;
}

/** Whether a revision after the event `after` brings the message at `seq` back in that way. */
function returnsAfter(after: number, { returns }: Lookahead, way: "restored" | "reverted", seq: number): boolean {
  return returns.some((event) => event.seq > after && inRanges(event.payload[way], seq));
}

function replay(view: View, event: RuntimeEvent, known: Lookahead): void {
  if (known.undone.has(event.seq)) return;
  switch (event.type) {
    case "context.compacted":
      if (event.seq === known.inForce?.seq) applyToView(view, event);
      return;
    case "context.pruned":
      for (const { seq, reason } of event.payload.items)
        if (reason !== "opaque" && view.pins.includes(seq)) known.spared.add(seq);
      applyToView(view, event);
      return;
    case "context.pinned": {
      // Pins apply from the start of this fold, so only note the edit if this one brought a message back.
      const { seq } = event.payload;
      const index = locate(view, seq)?.index ?? -1;
      const restored = known.spared.delete(seq) || seq <= (view.checkpoint?.throughSeq ?? 0);
      if (restored) markEdit(view, event.seq, (_step, at) => at >= index);
      return;
    }
    case "message.revised":
      if (!returnsAfter(event.seq, known, "reverted", event.payload.replaces ?? 0)) applyToView(view, event);
      return;
    case "context.revised":
      omit(view, event, (seq) => returnsAfter(event.seq, known, "restored", seq));
      return;
    case "context.reverted": {
      // The undone event was passed over, so only the steps written while it held have lost their prefix.
      const undone = event.payload.seq < event.seq ? known.undone.get(event.payload.seq) : undefined;
      const harmless = undone?.kind === "pinned" && isVerbatim(view, undone.target);
      if (undone && !harmless) markEdit(view, event.seq, (step) => step.seq > undone.seq);
      return;
    }
    default:
      applyToView(view, event);
  }
}
