// A provider's count of input tokens is what it bills, which is not always the size of the prompt. It may add up the
// passes of the provider's own tools, or every request so far. So each count is judged by those before it.
import type { Budget } from "./budget.ts";
import { type Extent, NO_EXTENT, type Reading } from "./readings.ts";
import { looksTruncated, MIN_COMPARABLE_TOKENS } from "./truncation.ts";

/** Tokenizers stay within these ratios of our estimate. The newest of Claude's come near the upper one. */
const [MIN_SCALE, MAX_SCALE] = [0.6, 3];
/** A higher ratio in a small prompt is more likely the provider's own prompt for a tool, of up to this many tokens. */
const [USUAL_SCALE, TOOL_PROMPT_TOKENS] = [1.7, 3000];
/** What a provider may wrap around a few messages. */
const SLACK_TOKENS = 500;

/** The last size of a prompt that was believed. */
interface Belief extends Extent {
  tokens: number;
  /** Those of `tokens` that its text does not explain. They do not grow with the text, so they are kept out of the scale. */
  hidden: number;
}

/** Follows the size of a session's prompts, and the provider's tokens for each of ours, through its readings. */
export class Calibration {
  belief: Belief | undefined;
  scale: number;
  readonly #budget: Budget;
  #previous: (Reading & { jumped: boolean }) | undefined;

  constructor(scale: number, budget: Budget) {
    this.scale = scale;
    this.#budget = budget;
  }

  add(reading: Reading): void {
    const { count, sent, origin, isOutdated, tools } = reading;
    const isUnusable = !isOutdated && looksTruncated(count, sent);
    // Another model has another tokenizer.
    if (isUnusable || origin?.model !== this.#previous?.origin?.model) this.belief = this.#previous = undefined;
    if (isUnusable) return;
    const jumped = this.#jumps(reading);
    if (!isOutdated) {
      const ownShare = this.#shareOfTotal(reading, jumped);
      if (tools) this.#addSum(reading, tools);
      else if (ownShare !== undefined) this.#believe(reading, ownShare, true);
      else if (this.#isCredible(reading, jumped))
        this.#believe(reading, count, count <= this.#mostAsText(reading) && !this.#hasAttached(reading));
    }
    this.#previous = { jumped, ...reading };
  }

  #expected({ sent }: Reading): number {
    return (this.belief?.tokens ?? 0) + (sent - (this.belief?.sent ?? 0)) * this.scale;
  }

  /** The largest prompt that the text which was added since the last belief could make. */
  #mostAsText(reading: Reading): number {
    return (this.belief?.tokens ?? 0) + mostGrowth(this.belief ?? NO_EXTENT, reading, MAX_SCALE);
  }

  #hasAttached({ attachments }: Reading): boolean {
    return attachments > (this.belief?.attachments ?? 0);
  }

  /** Whether the count has risen by a good part of a whole prompt, and nothing that was added explains that. */
  #jumps(reading: Reading): boolean {
    const previous = this.#previous;
    if (!previous || reading.attachments > previous.attachments) return false;
    // Text in a rare script can exceed the usual ratios, but then it does so in every count.
    const ratio = Math.max(MAX_SCALE, (1.25 * previous.count) / previous.sent);
    const images = reading.imageAllowance - previous.imageAllowance;
    const rise = reading.count - previous.count;
    const unexpected = rise - (reading.sent - previous.sent) * this.scale;
    return rise > mostGrowth(previous, reading, ratio) + images && unexpected > (reading.sent * this.scale) / 2;
  }

  /** If the count is a running total, gives what this request added to it, which is the size of its prompt. */
  #shareOfTotal(reading: Reading, jumped: boolean): number | undefined {
    const previous = this.#previous;
    if (!previous || reading.attachments > previous.attachments) return undefined;
    const { count, sent } = reading;
    const [rise, expected] = [count - previous.count, this.#expected(reading)];
    // A dear image in every turn makes the count rise as a total does.
    if (reading.imageAllowance > previous.imageAllowance && (this.belief?.hidden ?? 0) > expected / 4) return undefined;
    const isExpected = Math.abs(rise - expected) <= expected / 10 && count - expected > expected / 4;
    const keepsJumping =
      jumped && previous.jumped && rise >= sent * MIN_SCALE && rise <= mostGrowth(NO_EXTENT, reading, MAX_SCALE);
    return isExpected || keepsJumping ? rise : undefined;
  }

  /** The mean pass of a sum is a rough size. It may raise what we expect, in case no plain count ever comes. */
  #addSum(reading: Reading, { least, most, tokens }: NonNullable<Reading["tools"]>): void {
    const hasAttached = this.#hasAttached(reading);
    const passes = hasAttached ? least : most;
    // The last pass has read all that the tools gave, and the mean one half of it.
    const size = reading.count / passes - (tokens * this.scale) / Math.min(passes, 2);
    const isPossible = size <= this.#window && (hasAttached || size <= this.#mostAsText(reading));
    if (isPossible && size > this.#expected(reading)) this.#believe(reading, Math.ceil(size), false);
  }

  #isCredible(reading: Reading, jumped: boolean): boolean {
    const { count, imageAllowance } = reading;
    const previous = this.#previous;
    const isText = count <= this.#mostAsText(reading);
    const isConfirmed = previous && !jumped && (previous.isOutdated || count >= previous.count - SLACK_TOKENS);
    // No prompt that was answered is larger than the window, but a window that we do not know may be larger than ours.
    if (count > this.#window) return this.#budget.capabilities.window === undefined && isText && isConfirmed === true;
    if (jumped && !(isText && this.belief)) return false;
    const images = imageAllowance - (this.belief?.imageAllowance ?? 0);
    if (count <= this.#mostAsText(reading) + images || this.#hasAttached(reading)) return true;
    // The provider may add a prompt that we never see. One count is enough to show that, but not to cause an edit.
    return previous ? isConfirmed === true : count <= this.#budget.usableTokens;
  }

  get #window(): number {
    return Math.max(this.#budget.window, this.#budget.capabilities.window ?? 0);
  }

  #believe(reading: Reading, tokens: number, isText: boolean): void {
    const { sent, tools } = reading;
    // Only the scale outlives a change to the context, so a moderate excess is safer there, whatever its cause.
    const isUsual = !tools && tokens <= sent * USUAL_SCALE;
    const beyond = isUsual ? 0 : Math.max(0, tokens - sent * this.scale);
    const hidden = isText ? Math.min(this.belief?.hidden ?? 0, beyond) : beyond;
    this.belief = { tokens, hidden, ...reading };
    const ratio = (tokens - hidden) / sent;
    const most = tokens - hidden - sent > TOOL_PROMPT_TOKENS ? Infinity : USUAL_SCALE;
    if ((isText || isUsual) && sent >= MIN_COMPARABLE_TOKENS && ratio >= MIN_SCALE && ratio <= most)
      this.scale = Math.round(Math.min(ratio, MAX_SCALE) * 1000) / 1000;
  }
}

/** The most that a count can grow between two prompts, at `ratio` tokens for each of ours. */
function mostGrowth(from: Extent, to: Extent, ratio: number): number {
  return (to.sent - from.sent) * ratio + (to.written - from.written) + SLACK_TOKENS;
}
