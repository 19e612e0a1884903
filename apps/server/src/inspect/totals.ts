import { readOffer, type SizeEstimator } from "@runledger/context";
import { emptyView, type Item, type View } from "@runledger/projections";
import type { ChartPoint } from "./types.ts";

export type Split = Pick<ChartPoint, "fixed" | "summary" | "tail">;

/** What an item, its message, its blocks and their weights take besides their text. */
const ITEM_BYTES = 4096;

export const tokensOf = ({ fixed, summary, tail }: Split): number => fixed + summary + tail;

const EMPTY_VIEW = emptyView();
const needsRead = (item: Item): boolean => readOffer({ ...EMPTY_VIEW, items: [item] }).answeredWithout > 0;

/**
 * Running token totals of a view's tail. Between two context decisions only the last step changes and items are added
 * after it, so `measure` estimates only those.
 */
export class Totals {
  readonly #estimator: SizeEstimator;
  /** `reader` is the first item so far for which Read is offered, so that the tail is not searched for one each time. */
  readonly #weighed: { item: Item; tokens: number; bytes: number; reader: Item | undefined }[] = [];
  #lastStep = -1;

  constructor(estimator: SizeEstimator) {
    this.#estimator = estimator;
  }

  /** Roughly what the tail took in memory when it was last measured. */
  get bytes(): number {
    return this.#weighed.at(-1)?.bytes ?? 0;
  }

  /** To be called after a decision, which can change any item. */
  forget(): void {
    this.#weighed.length = 0;
    this.#lastStep = -1;
  }

  measure(view: View): Split {
    const { checkpoint, items } = view;
    const weighed = this.#weighed;
    const isSame = (index: number): boolean => weighed[index]?.item === items[index];
    if (this.#lastStep >= 0 && !isSame(this.#lastStep)) weighed.length = this.#lastStep;
    while (weighed.length > 0 && !isSame(weighed.length - 1)) weighed.pop();
    for (const item of items.slice(weighed.length)) {
      const { tokens, bytes } = this.#estimator.item(item);
      if (item.kind === "step") this.#lastStep = weighed.length;
      const last = weighed.at(-1);
      const reader = last?.reader ?? (needsRead(item) ? item : undefined);
      weighed.push({ item, tokens: tokens + (last?.tokens ?? 0), bytes: bytes + ITEM_BYTES + this.bytes, reader });
    }
    const reader = weighed.at(-1)?.reader;
    const { system, tools } = this.#estimator.fixed(readOffer({ ...view, items: reader ? [reader] : [] }).config);
    const opening = checkpoint && this.#estimator.checkpoint(checkpoint);
    return {
      fixed: system.tokens + tools.tokens,
      summary: opening ? opening.summary.tokens + opening.kept.tokens : 0,
      tail: weighed.at(-1)?.tokens ?? 0,
    };
  }
}
