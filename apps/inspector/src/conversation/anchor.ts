/** Where the list is held: at its end, or at the selected entry, which is in that stretch. */
type Goal = "end" | { stretch: number };

const SLACK_PX = 4;

/**
 * Holds a place in view while what is around it loads and changes its height. It lets go when the reader scrolls.
 */
export class Anchor {
  #goal: Goal | undefined;
  /** Where the list was last left. */
  #top: number | undefined;
  /** Whether what is sought may stay where it is, if that is in view. */
  #isNear = true;
  #held: { element: Element; offset: number } | undefined;

  get isHolding(): boolean {
    return this.#goal !== undefined;
  }

  hold(goal: Goal | undefined): void {
    [this.#goal, this.#top, this.#held, this.#isNear] = [goal, undefined, undefined, true];
  }

  /** `startOf` gives the offset of a stretch that is not drawn. */
  align(list: HTMLElement, startOf: (stretch: number) => number): void {
    const end = list.scrollHeight - list.clientHeight;
    if (this.#top !== undefined && Math.abs(list.scrollTop - Math.min(this.#top, end)) > SLACK_PX) this.hold(undefined);
    if (this.#goal === undefined) return;
    list.scrollTop = this.#goal === "end" ? end : this.#topFor(list, startOf(this.#goal.stretch));
    this.#top = list.scrollTop;
  }

  #topFor(list: HTMLElement, otherwise: number): number {
    const element = list.querySelector("mark[aria-current]") ?? list.querySelector(".entry[aria-current]");
    if (!element) {
      this.#isNear = false;
      return otherwise;
    }
    const offset = element.getBoundingClientRect().top - list.getBoundingClientRect().top;
    if (this.#held?.element !== element) {
      const stays = this.#isNear && offset >= 0 && offset < list.clientHeight * 0.6;
      this.#held = { element, offset: stays ? offset : list.clientHeight * 0.3 };
      this.#isNear = true;
    }
    return list.scrollTop + offset - this.#held.offset;
  }
}

export const isAtEnd = ({ scrollHeight, scrollTop, clientHeight }: HTMLElement): boolean =>
  scrollHeight - scrollTop - clientHeight <= SLACK_PX;
