import { checkpointMessages, estimateTokens, messageFor } from "@runledger/context";
import { spokenText } from "@runledger/events";
import {
  type AppliedCheckpoint,
  type Input,
  type Item,
  memoize,
  messagesOfItem,
  type Result,
  type View,
} from "@runledger/projections";
import { type Piece, type Sizes, termsOf } from "./sizes.ts";

const NOTHING: Piece = { tokens: 0, terms: [] };

/** Turns views into prompts. A message that is shown as it was recorded has the size that the provider counted. */
export class Prompts {
  readonly #sizes: Sizes;
  /** The pages that re-reads have brought in, by event id. */
  readonly added = new Map<string, Piece>();
  /** A change of the system prompt or the tools makes a new piece, and so breaks the cache. */
  readonly #fixed = new Map<string, Piece>();
  readonly #extraTokens: number;

  /** `extraTokens` is what a policy adds to the fixed prompt. */
  constructor(sizes: Sizes, extraTokens = 0) {
    this.#sizes = sizes;
    this.#extraTokens = extraTokens;
  }

  /** `shown` gives the piece of each message of the tail. */
  of(view: View, shown: (message: Item) => Piece = this.message): Piece[] {
    const { checkpoint, items, systemSeq, toolsSeq } = view;
    const key = `${systemSeq} ${toolsSeq}`;
    const fixed = this.#fixed.get(key) ?? { tokens: this.#sizes.fixed + this.#extraTokens, terms: [] };
    this.#fixed.set(key, fixed);
    return [fixed, ...(checkpoint ? this.#opening(checkpoint) : []), ...items.flatMap(messagesOfItem).map(shown)];
  }

  readonly message = (item: Item): Piece =>
    item.kind !== "step" && item.hidden ? this.#hidden(item) : this.#whole(item);

  /** A text that no provider has counted. */
  text(text: string): Piece {
    return { tokens: estimateTokens(text) * this.#sizes.density, terms: termsOf(text) };
  }

  #whole({ id }: Item): Piece {
    return this.#sizes.messages.get(id) ?? this.added.get(id) ?? NOTHING;
  }

  readonly #hidden = memoize((item: Input | Result): Piece => {
    const { content } = messageFor(item);
    const piece = this.text(spokenText(content));
    return { ...piece, tokens: Math.min(piece.tokens, this.#whole(item).tokens) };
  });

  /** A caller's instructions stay where they were, ahead of the checkpoint. */
  readonly #opening = memoize((checkpoint: AppliedCheckpoint): Piece[] => {
    const lasts = (item: Item): boolean => item.kind === "system" || (item.kind === "user" && item.lasting === true);
    const [summary] = checkpointMessages({ ...checkpoint, kept: [] });
    const text = spokenText(summary?.content ?? []);
    return [
      ...checkpoint.kept.filter(lasts).map(this.message),
      this.added.get(checkpoint.id) ?? this.text(text),
      ...checkpoint.kept.filter((item) => !lasts(item)).map(this.message),
    ];
  });
}
