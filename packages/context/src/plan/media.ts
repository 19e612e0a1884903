import { type MediaPart, type PrunedItem, yielding } from "@runledger/events";
import { bindingOf, type Input, type Result } from "@runledger/projections";
import { sum } from "../size.ts";
import { isGuarded, type PlanInput, placedResults, pruneOf } from "./input.ts";
import { prunable } from "./stale.ts";

/** Media are retired down to this share of the budget, so that the next screenshot does not edit the prefix again. */
const HEADROOM = 0.7;

interface Holder {
  message: Input | Result;
  media: MediaPart[];
  canRetire: boolean;
}

/** Retires the oldest media to the archive when the request has too many images or bytes. */
export async function planMedia(input: PlanInput): Promise<PrunedItem[]> {
  const { measure, budget, estimator } = input;
  const { limit, capabilities } = budget;
  const many = capabilities.manyImages;
  const isMany = many !== undefined && measure.images > many.count;
  if (measure.images <= limit.images && measure.bytes <= limit.bytes && !isMany) return [];

  let { images, bytes } = measure;
  const maxImages = images > limit.images ? limit.images * HEADROOM : Infinity;
  const maxBytes = bytes > limit.bytes ? limit.bytes * HEADROOM : Infinity;
  const isLarge = ({ width = 0, height = 0 }: MediaPart): boolean => isMany && Math.max(width, height) > many.maxSide;
  const all = await holders(input);
  // If a large image has to stay, the request must hold few enough for it to be allowed.
  const maxBeside =
    isMany && all.some((each) => !each.canRetire && each.media.some(isLarge)) ? many.count * HEADROOM : Infinity;
  const pruned: PrunedItem[] = [];
  for await (const { message, media, canRetire } of yielding(all)) {
    const size = sum(media.map(estimator.part));
    const needed =
      bytes > maxBytes || (size.images > 0 && images > Math.min(maxImages, maxBeside)) || media.some(isLarge);
    if (!canRetire || !needed) continue;
    images -= size.images;
    bytes -= size.bytes;
    const { id: eventId, seq } = message;
    pruned.push(
      message.kind === "result"
        ? pruneOf(message, "media")
        : { eventId, seq, ...(message.binding ?? bindingOf(message.content)), reason: "media" },
    );
  }
  return pruned;
}

/** The messages of the tail that show media, oldest first. */
async function holders(input: PlanInput): Promise<Holder[]> {
  const { view } = input;
  const isPrunable = prunable(input);
  const found: Holder[] = [];
  for await (const [index, item] of yielding(view.items.entries())) {
    const messages =
      item.kind === "step" || item.kind === "result"
        ? placedResults(item).map((placed) => ({ message: placed.result, guarded: isGuarded(input, placed) }))
        : [{ message: item, guarded: view.pins.includes(item.seq) }];
    for (const { message, guarded } of messages) {
      const media = message.mediaRetired ? [] : message.content.filter((part) => part.type === "media");
      if (media.length > 0) found.push({ message, media, canRetire: isPrunable(index) && !guarded });
    }
  }
  return found;
}
