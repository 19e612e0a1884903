import { structuredPatch } from "diff";
import { type ReactNode, useMemo } from "react";
import type { Clipped } from "../data/types.ts";
import { Collapsible } from "../ui/bits.tsx";
import { Passage } from "../ui/passage.tsx";
import { Text } from "../ui/text.tsx";

type Side = Clipped & { onMore(): void };

/** Texts that differ by more lines than this are shown whole, since comparing them would stall the page. */
const MAX_EDITS = 1000;

export function LineDifference({ before, after }: { before: Side; after: Side }): ReactNode {
  const patch = useMemo(
    () =>
      structuredPatch("", "", `${before.text}\n`, `${after.text}\n`, "", "", { context: 2, maxEditLength: MAX_EDITS }),
    [before.text, after.text],
  );
  if (!patch) {
    return (
      <>
        <Passage {...after} code />
        <Collapsible label="What it replaced">
          <Passage {...before} code />
        </Collapsible>
      </>
    );
  }
  const readOn = (): void => {
    before.onMore();
    after.onMore();
  };
  return (
    <div className="passage code lines">
      {patch.hunks.map(({ newStart, lines }) => (
        <div key={newStart}>
          {newStart > 1 && <div className="muted">⋯ line {newStart}</div>}
          {lines.map((line, index) => {
            const Line = line[0] === "+" ? "ins" : line[0] === "-" ? "del" : "div";
            return (
              // biome-ignore lint/suspicious/noArrayIndexKey: a line has no identity but its place
              <Line key={index}>
                <Text text={`${line[0]} ${line.slice(1)}`} />
              </Line>
            );
          })}
        </div>
      ))}
      {[before, after].some(({ text, length }) => text.length < length) && (
        <button type="button" className="link more" onClick={readOn}>
          Only the start was compared. Compare more
        </button>
      )}
    </div>
  );
}
