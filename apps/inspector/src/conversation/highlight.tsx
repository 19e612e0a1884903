import { Fragment, type ReactNode, use } from "react";
import { plain, Text } from "../ui/text.tsx";
import { ScopeContext } from "./scope.ts";

/** Beyond this many in one text, only the selected match is marked. */
const MAX_MARKS = 2000;

/** Recorded text, with what is sought marked. `current` is where the selected match starts. */
export function Highlighted({ text, current, links }: { text: string; current?: number; links?: boolean }): ReactNode {
  const { q, id, root } = use(ScopeContext);
  // A ref is read in the session of the address, so in a thread it would lead to something else.
  const draw = (piece: string): ReactNode => (links && id === root ? <Text text={piece} /> : plain(piece));
  const nodes: ReactNode[] = [];
  let done = 0;
  const matches = q ? text.matchAll(new RegExp(q.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "giu")) : [];
  for (const { 0: match, index } of matches) {
    const isCurrent = current !== undefined && index <= current && current < index + match.length;
    if (nodes.length >= MAX_MARKS && !isCurrent) continue;
    nodes.push(
      <Fragment key={index}>
        {draw(text.slice(done, index))}
        <mark aria-current={isCurrent || undefined}>{plain(match)}</mark>
      </Fragment>,
    );
    done = index + match.length;
  }
  return (
    <>
      {nodes}
      {draw(text.slice(done))}
    </>
  );
}
