import { Numbering } from "./numbering.ts";

/** Separates the texts of two rounds, which the caller gets as one text. */
export const ROUND_BREAK = "\n\n";

/**
 * Joins the streams of a call's rounds into one stream, without the calls of Read. A round is one answer of the model:
 * one that only calls Read is answered by the ledger, and another follows. Most such rounds are hidden whole and never
 * get here. This class keeps what spans the rounds, and a subclass says what each event of its stream means.
 */
export abstract class RoundJoiner<Event> {
  protected readonly indexes = new Numbering();
  /** The events that end this round. They would make the caller stop or run its tools, so they wait for `endRound`. */
  protected readonly closing: Event[] = [];
  protected isFirstRound = true;
  #hasOpened = false;
  #lastText: "none" | "this-round" | "earlier-round" = "none";

  /** Takes the next event, and returns those to pass on now. */
  abstract push(event: Event, readTool: string | undefined): Event[];

  /** Returns the events that waited. With `more`, another round follows, so the stream must not seem to end. */
  endRound(more: boolean): Event[] {
    const closing = this.closing.splice(0);
    this.isFirstRound = false;
    this.indexes.endRound();
    if (this.#lastText === "this-round") this.#lastText = "earlier-round";
    return more ? this.outputIn(closing) : closing;
  }

  /** The output among the closing events of a round that is not the last. Most streams put none there. */
  protected outputIn(_closing: Event[]): Event[] {
    return [];
  }

  /** Passes the event that opens the stream, and drops its repeats. */
  protected openOnce(event: Event): Event[] {
    if (this.#hasOpened) return [];
    this.#hasOpened = true;
    return [event];
  }

  /** Holds an event that closes the round, and every event after it. Returns whether this one was held. */
  protected holdIfClosing(event: Event, closes: unknown): boolean {
    if (closes || this.closing.length > 0) this.closing.push(event);
    return this.closing.length > 0;
  }

  /** Call this for each piece of text. It returns the break to put before it, which is empty within a round. */
  protected breakBeforeText(): string {
    const follows = this.#lastText === "earlier-round";
    this.#lastText = "this-round";
    return follows ? ROUND_BREAK : "";
  }
}
