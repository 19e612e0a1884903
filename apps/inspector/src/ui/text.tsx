import { type ReactNode, useState } from "react";
import { changedHref, useRoute } from "../shell/route.ts";
import { count } from "./format.ts";

/**
 * Characters that draw nothing or reorder their neighbours. Tabs and line ends are left alone, and so is a joiner
 * after a letter or emoji beyond ASCII, which needs it.
 */
const HIDDEN = /(?![\t\n]|\r\n|(?<=[^\p{ASCII}\p{Cf}])[\u200c\u200d])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu;
const REF =
  /ledger:\/\/(?:(?:archive\/[0-9A-Z]{26}|history\/\d+(?:-\d+)?)(?:\?at=\d+)?|search\?(?:from=\d+&at=\d+&)?q=[\w%+.-]*\w)/g;
const SPECIAL = new RegExp(`(${REF.source})|${HIDDEN.source}`, "gu");
/** Past this, as in binary output, the rest is still made visible but gets no elements of its own. */
const MAX_MARKED = 2000;

function nameOf(character: string): string {
  const hex = (character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0");
  return `⟨U+${hex}⟩`;
}

/** Recorded text for a place that takes only a string. */
export const plain = (text: string): string => text.replace(HIDDEN, nameOf);

export function RefLink({ to, children }: { to: string; children?: ReactNode }): ReactNode {
  useRoute();
  return (
    <a className="ref" href={changedHref({ ref: to })}>
      {children ?? plain(to)}
    </a>
  );
}

/** Recorded text. Only a ledger:// ref becomes a link, and hidden characters are named. */
export function Text({ text }: { text: string }): ReactNode {
  const nodes: ReactNode[] = [];
  let done = 0;
  for (const { 0: match, 1: ref, index } of text.matchAll(SPECIAL)) {
    if (nodes.length >= MAX_MARKED * 2) break;
    nodes.push(
      text.slice(done, index),
      ref ? (
        <RefLink key={index} to={ref} />
      ) : (
        <span key={index} className="control">
          {nameOf(match)}
        </span>
      ),
    );
    done = index + match.length;
  }
  return [...nodes, plain(text.slice(done))];
}

const LINE_LENGTH = 140;
const MIN_FOLDED_LINES = 3;
const STEP_LENGTH = 200_000;

/** Where about `lines` lines end, at white space so that no ref is cut in two. */
function cutOf(text: string, lines: number): number {
  const head = text
    .slice(0, lines * LINE_LENGTH)
    .split("\n", lines)
    .join("\n").length;
  return head + Math.max(0, text.slice(head, head + LINE_LENGTH).search(/\s|$/));
}

interface PassageProps {
  text: string;
  lines?: number;
  code?: boolean;
  /** The length of the whole, of which `text` is the start, and how to fetch more of it. */
  length?: number;
  onMore?(): void;
}

/** A block of recorded text. A long one is folded. */
export function Passage({ text, lines = 10, code, length = text.length, onMore }: PassageProps): ReactNode {
  const [steps, setSteps] = useState(0);
  const cut = cutOf(text, lines);
  const folds = cutOf(text, lines + MIN_FOLDED_LINES) < length;
  const end = Math.min(text.length, folds ? cut + steps * STEP_LENGTH : Infinity);
  const toggle = (): void => {
    setSteps(end < length ? steps + 1 : 0);
    if (end < length && text.length < length) onMore?.();
  };
  return (
    <>
      <div className={code ? "passage code" : "passage"}>
        <Text text={text.slice(0, end)} />
      </div>
      {folds && (
        <button type="button" className="link more" onClick={toggle}>
          {end < length ? `Show more (${count(length - end, "character")})` : "Show less"}
        </button>
      )}
    </>
  );
}
