import { mediaKindOf, type Origin, type Part, partsOf } from "@runledger/events";
import { type Passes, passesOf } from "@runledger/formats";
import { type Item, memoize, messagesOfItem, type Step, type View } from "@runledger/projections";
import { sum } from "./size.ts";
import type { SizeEstimator } from "./size-estimator.ts";

/** The dearest image known: GPT-4o mini counts over thirty times the usual tokens for one. */
const DEAREST_IMAGE_TOKENS = 50_000;

/** Running totals over a prompt, so that the difference of two describes what was added between them. */
export interface Extent {
  /** Our estimate. */
  sent: number;
  /** The tokens that the model wrote. Its reasoning may count as input again though we hold only an id for it. */
  written: number;
  /** How many more tokens than our estimate its images may have taken. */
  imageAllowance: number;
  /** Documents, sound, video and provider's blocks, which may have taken any number. */
  attachments: number;
}

/** A provider's count of input tokens, beside what we know of the prompt that it came for. */
export interface Reading extends Extent {
  count: number;
  /** The answer's position in the view. */
  index: number;
  /** The context has changed since, so that the count says nothing of its size now. */
  isOutdated: boolean;
  origin?: Origin;
  /** Set if the provider ran tools, with our estimate of what those added to the answer. */
  tools?: Passes & { tokens: number };
}

export const NO_EXTENT: Extent = Object.freeze({ sent: 0, written: 0, imageAllowance: 0, attachments: 0 });

/** The counts of the answers from the one at `fromSeq` on, after that of the answer before them. */
export function readingsOf(view: View, fromSeq: number, estimator: SizeEstimator): Reading[] {
  const { config, checkpoint, items } = view;
  const extent = { ...NO_EXTENT, sent: estimator.view(view).tokens - sum(items.map(estimator.item)).tokens };
  const add = ({ images, attachments }: Unweighed): void => {
    extent.imageAllowance += images * DEAREST_IMAGE_TOKENS;
    extent.attachments += attachments;
  };
  add(unweighedIn(partsOf(config.system ?? [])));
  for (const item of checkpoint?.kept ?? []) add(unweighed(item));
  const before = items.findLastIndex((item) => item.kind === "step" && item.usage && item.seq < fromSeq);
  const readings: Reading[] = [];
  for (const [index, item] of items.entries()) {
    if (item.kind === "step" && item.usage) {
      const { usage, origin, seq } = item;
      if (index >= before) {
        const tools = toolsOf(item, estimator);
        // A spread with more fields after it is many times slower, and leaves garbage that is collected late.
        readings.push({ count: usage.inputTokens, index, isOutdated: seq < fromSeq, origin, tools, ...extent });
      }
      extent.written += usage.outputTokens;
    }
    extent.sent += estimator.item(item).tokens;
    add(unweighed(item));
  }
  return readings;
}

const passes = memoize((step: Step): [Passes | undefined] => [passesOf(step)]);

function toolsOf(step: Step, estimator: SizeEstimator): Reading["tools"] {
  const [found] = passes(step);
  return found && { ...found, tokens: sum(step.content.filter(isOpaque).map(estimator.part)).tokens };
}

function isOpaque({ type }: Part): boolean {
  return type === "opaque";
}

interface Unweighed {
  images: number;
  attachments: number;
}

const NOTHING: Unweighed = Object.freeze({ images: 0, attachments: 0 });

const unweighed = memoize((item: Item): Unweighed => {
  const shown = messagesOfItem(item).filter((each) => each.kind !== "step" && !each.mediaRetired);
  return unweighedIn(shown.flatMap(({ content }) => content));
});

function unweighedIn(parts: readonly Part[]): Unweighed {
  const others = parts.filter((part) => part.type === "media" || part.type === "url" || part.type === "opaque");
  if (others.length === 0) return NOTHING;
  const images = others.filter((part) => mediaKindOf(part) === "image").length;
  return { images, attachments: others.length - images };
}
