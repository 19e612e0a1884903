import { RunledgerError } from "@runledger/events";
import type { View } from "@runledger/projections";
import { readOffer } from "./read/offer.ts";
import { NO_SIZE, type Size, sum } from "./size.ts";
import type { SizeEstimator } from "./size-estimator.ts";

/** Where a context's tokens are, by estimate. */
export interface Breakdown {
  system: number;
  tools: number;
  summary: number;
  /** Covered messages that stay verbatim: pins, and the current request. */
  pins: number;
  tail: number;
}

export function breakdownOf(view: View, estimator: SizeEstimator, scale: number): Breakdown {
  const tokens = (size: Size = NO_SIZE): number => Math.ceil(size.tokens * scale);
  const { system, tools } = estimator.fixed(readOffer(view).config);
  const opening = view.checkpoint && estimator.checkpoint(view.checkpoint);
  return {
    system: tokens(system),
    tools: tokens(tools),
    summary: tokens(opening?.summary),
    pins: tokens(opening?.kept),
    tail: tokens(sum(view.items.map(estimator.item))),
  };
}

/** What cannot be dropped does not fit. The session can go on once that is made smaller, or the window larger. */
export class ContextTooLargeError extends RunledgerError {
  override name = "ContextTooLargeError";
  /** The smallest that the context can be made, and what it had to fit in. */
  readonly needed: Size;
  readonly limit: Size;
  /** Where the tokens of `needed` are. */
  readonly breakdown: Breakdown;
  /** @internal The limit comes from a provider's refusal, so a larger window would not help. */
  readonly refused: boolean;

  constructor(needed: Size, limit: Size, breakdown: Breakdown, refused = false) {
    const unit = needed.tokens > limit.tokens ? "tokens" : "bytes";
    const { system, tools, summary, pins, tail } = breakdown;
    super(
      "context_too_large",
      `The context needs at least ${needed[unit]} ${unit}, and ${limit[unit]} are usable. Its tokens: system prompt ${system}, ` +
        `tools ${tools}, summary ${summary}, pins, current request and latest results ${pins}, messages the model has yet to see ${tail}. ` +
        (refused ? "The provider has refused a request for its size. Use another model" : "Use a larger window") +
        ", shorten the system prompt or tools, undo a pin, exclude a message, or run `compact`.",
    );
    this.needed = needed;
    this.limit = limit;
    this.breakdown = breakdown;
    this.refused = refused;
  }
}
