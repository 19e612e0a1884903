import { decodeText, encodeText, NO_ID, type PrunedItem, textOf } from "@runledger/events";
import { bindingOf, type Excerpt, type Input, type Item, type Result, withFields } from "./items.ts";

/** An item as a prune leaves it: the same object if the prune does not apply to it. */
export function hide<T extends Item>(item: T, pruned: PrunedItem): T {
  // An erased prune has lost its bindings, which were checked when it was made. It still hides what it hid.
  const unbound = pruned.eventId === NO_ID;
  if (unbound ? item.erased : item.id !== pruned.eventId) return item;
  if (pruned.reason === "arguments") return item.kind === "step" ? withFields(item, { argumentsHidden: true }) : item;
  if (pruned.reason === "opaque") return item.kind === "step" ? withFields(item, { opaqueRefused: true }) : item;
  if (item.kind === "step") return item;
  if (pruned.reason === "media") return withFields(item, { mediaRetired: true });
  if (item.kind === "result" ? !unbound && pruned.sha256 !== item.sha256 : !item.injected) return item;
  const bound = item.kind === "result" ? undefined : { binding: item.binding ?? bindingOf(item.content) };
  return withFields(item, { ...bound, ...withoutText(item, pruned) });
}

/** What is still in view of a result's text: all of it, or the excerpts that an earlier prune kept. */
export function visibleText(result: Input | Result): readonly Excerpt[] {
  return result.hidden?.excerpts ?? [{ from: 0, text: textOf(result.content) }];
}

function withoutText(
  result: Input | Result,
  { reason, keep = [], sameAs }: PrunedItem,
): Pick<Result, "content" | "hidden"> {
  const visible = visibleText(result);
  const excerpts = keep.flatMap(([from, to]): Excerpt[] => {
    const within = visible.find((each) => each.from <= from && from < to && to <= each.from + each.text.length);
    // A slice would keep the whole result alive in memory, so the excerpt is copied.
    return within
      ? [{ from, text: decodeText(encodeText(within.text.slice(from - within.from, to - within.from))) }]
      : [];
  });
  return {
    content: result.content.filter((part) => part.type === "media" || part.type === "url"),
    hidden: { reason, length: result.hidden?.length ?? visible[0]?.text.length ?? 0, excerpts, sameAs },
  };
}
