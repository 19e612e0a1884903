import type { PrunedItem } from "@runledger/events";
import { answerText, bindingOf, type View } from "@runledger/projections";

/** Withholds the signed and encrypted state of every step, once the provider has refused some of it. */
export function planOpaque({ items }: View): PrunedItem[] {
  // Errors seldom say which block was at fault, and leaving out one from the middle invalidates those after it.
  return items.flatMap((item): PrunedItem[] => {
    const holdsState =
      item.kind === "step" && !item.opaqueRefused && item.content.some((part) => part.type === "opaque" || part.native);
    return holdsState
      ? [{ eventId: item.id, seq: item.seq, ...bindingOf(answerText(item.content)), reason: "opaque" }]
      : [];
  });
}
