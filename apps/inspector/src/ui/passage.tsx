import { type ReactNode, useState } from "react";
import { cutOf, startOf } from "./cut.ts";
import { count } from "./format.ts";
import { Text } from "./text.tsx";

const MIN_COLLAPSED_LINES = 3;
const STEP_LENGTH = 200_000;

interface PassageProps {
  text: string;
  lines?: number;
  code?: boolean;
  /** The length of the whole, of which `text` is the start, and how to fetch more of it. */
  length?: number;
  onMore?(): void;
}

/** A block of recorded text. A long one is collapsed. */
export function Passage({ text, lines = 10, code, length = text.length, onMore }: PassageProps): ReactNode {
  const [steps, setSteps] = useState(0);
  const cut = cutOf(text, lines);
  const collapses = cutOf(text, lines + MIN_COLLAPSED_LINES) < length;
  const end = Math.min(text.length, collapses ? cut + steps * STEP_LENGTH : Infinity);
  const toggle = (): void => {
    setSteps(end < length ? steps + 1 : 0);
    if (end < length && text.length < length) onMore?.();
  };
  return (
    <>
      <div className={code ? "passage code" : "passage"}>
        <Text text={startOf(text, end)} />
      </div>
      {collapses && (
        <button type="button" className="link more" onClick={toggle}>
          {end < length ? `Show more (${count(length - end, "character")})` : "Show less"}
        </button>
      )}
    </>
  );
}
