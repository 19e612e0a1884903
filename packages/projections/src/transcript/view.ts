import type { Payload, SeqRanges, Withheld } from "@runledger/events";
import { type Item, messagesOfItem, placeOf, resultsOf, type Step, withFields } from "./items.ts";

export type Config = Payload<"session.configured">;

export interface AppliedCheckpoint extends Payload<"context.compacted"> {
  id: string;
  seq: number;
  /** The covered messages that stay verbatim: the pinned ones, and those in `keep`. */
  kept: readonly Item[];
}

/** What the model sees: the checkpoint in force, then the tail that it does not cover. */
export interface View {
  config: Config;
  /** The seqs of the events that set the system prompt and the tools. */
  systemSeq: number;
  toolsSeq?: number;
  checkpoint?: AppliedCheckpoint;
  items: Item[];
  /** The seqs of pinned and of excluded messages. */
  pins: readonly number[];
  excluded: readonly number[];
  /** The ids of excluded steps, whose results go with them whenever they come. */
  excludedSteps: readonly string[];
  /** The messages that a caller has left out or taken back. */
  omitted?: SeqRanges;
  /** For each message that a caller has changed, the seq of the revision that holds its content. */
  replaced?: Readonly<Record<number, number>>;
  /** In a view that was made for one model, the media that it is not shown. */
  withheld?: Withheld;
  /** The seq of the last event that changed something other than the end of the context. */
  editSeq: number;
}

export function emptyView(): View {
  return { config: {}, systemSeq: 0, items: [], pins: [], excluded: [], excludedSteps: [], editSeq: 0 };
}

/** A copy that later events leave alone. */
export function copyView(view: View): View {
  return { ...view, items: [...view.items] };
}

/** The message of the tail that was recorded at `seq`, and the position of the item that holds it. */
export function locate(view: View, seq: number): { index: number; found: Item } | undefined {
  for (let index = view.items.length - 1; index >= 0; index--) {
    const item = view.items[index];
    if (!item || placeOf(item) > seq) continue;
    const found = item.seq === seq ? item : resultsOf(item).find((result) => result.seq === seq);
    if (found) return { index, found };
  }
  return undefined;
}

/** A `locate` for these seqs, which reads the tail once. It holds while items are replaced, not added or removed. */
export function locator(view: View, seqs: readonly number[]): (seq: number) => ReturnType<typeof locate> {
  const indexes = new Map(seqs.map((seq) => [seq, -1]));
  view.items.forEach((item, index) => {
    for (const { seq } of messagesOfItem(item)) if (indexes.has(seq)) indexes.set(seq, index);
  });
  return (seq) => {
    const index = indexes.get(seq) ?? -1;
    const item = view.items[index];
    const found = item && messagesOfItem(item).find((each) => each.seq === seq);
    return found && { index, found };
  };
}

/** Notes an edit at `seq`, which changed what precedes every step that `isAffected`. */
export function markEdit(view: View, seq: number, isAffected: (step: Step, index: number) => boolean): void {
  view.editSeq = seq;
  view.items = view.items.map((item, index) =>
    item.kind === "step" && !item.prefixChanged && isAffected(item, index)
      ? withFields(item, { prefixChanged: true })
      : item,
  );
}
