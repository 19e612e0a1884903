import type { ReactNode } from "react";
import { changedHref, useRoute } from "../shell/route.ts";

/**
 * Characters that draw nothing or reorder their neighbours. Tabs and line ends are left alone, and so is a joiner
 * after a letter or emoji beyond ASCII, which needs it.
 */
const HIDDEN = /(?![\t\n]|\r\n|(?<=[^\p{ASCII}\p{Cf}])[\u200c\u200d])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu;
const REF =
  /ledger:\/\/(?:(?:archive\/[0-9A-Z]{26}|history\/\d+(?:-\d+)?)(?:\?at=\d+)?|search\?(?:from=\d+&at=\d+&)?q=[\w%+.-]*\w)/g;
const SPECIAL = new RegExp(`(${REF.source})|${HIDDEN.source}`, "gu");
/** Beyond this many refs and hidden characters, as in binary output, the rest get no elements of their own. */
const MAX_MARKED = 2000;

function nameOf(character: string): string {
  const hex = (character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0");
  return `⟨U+${hex}⟩`;
}

/** Recorded text with its hidden characters named, as a plain string for a title or an attribute. */
export const plain = (text: string): string => text.replace(HIDDEN, nameOf);

export function RefLink({ to, children }: { to: string; children?: ReactNode }): ReactNode {
  // The link keeps the rest of the address, so it is drawn again when that changes.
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
