import type { Entry, EntryPage, Thread } from "@runledger/conversation";
import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { memo, type ReactNode, use, useMemo } from "react";
import { sessionHref } from "../shell/route.ts";
import { count } from "../ui/format.ts";
import { Await } from "../ui/states.tsx";
import { plain } from "../ui/text.tsx";
import { EntryView } from "./entry.tsx";
import { queryOf } from "./queries.ts";
import { ScopeContext, useChoice } from "./scope.ts";

/** A conversation is fetched, and drawn, in stretches of this many events. */
const STRETCH_EVENTS = 40;
/** How many stretches of a thread are opened at a time. */
const THREAD_STRETCHES = 3;

export const stretchOf = (seq: number): number => Math.floor((seq - 1) / STRETCH_EVENTS);

export function useStretch(index: number): UseQueryResult<EntryPage> {
  const { root, id } = use(ScopeContext);
  const range = { from: index * STRETCH_EVENTS + 1, limit: STRETCH_EVENTS };
  return useQuery(queryOf<EntryPage>(root, id, "entries", range));
}

/** The entries of a stretch, with each thread after the call or the event that started it. */
export const Stretch = memo(function Stretch({ index, entries }: { index: number; entries: Entry[] }): ReactNode {
  const { id, threads } = use(ScopeContext);
  const nodes: ReactNode[][] = [
    [],
    ...entries.map((each) => [<EntryView key={`${each.seq}.${each.part}`} entry={each} />]),
  ];
  for (const thread of threads) {
    if (thread.parent !== id || stretchOf(thread.seq) !== index) continue;
    const after = entries.findLastIndex(
      ({ seq, call }) =>
        seq < thread.seq || (seq === thread.seq && (thread.call === undefined || call === thread.call)),
    );
    nodes[after + 1]?.push(<ThreadView key={`thread ${thread.id}`} thread={thread} />);
  }
  return nodes.flat();
});

function ThreadStretch({ index }: { index: number }): ReactNode {
  return <Await query={useStretch(index)}>{({ entries }) => <Stretch index={index} entries={entries} />}</Await>;
}

function ThreadView({ thread: { id, kind, title, head } }: { thread: Thread }): ReactNode {
  const outer = use(ScopeContext);
  const scope = useMemo(() => ({ ...outer, id, target: undefined }), [outer, id]);
  const [wanted = 0, want] = useChoice<number>(`thread ${id}`);
  const shown = Math.min(wanted, stretchOf(head) + 1);
  const left = head - shown * STRETCH_EVENTS;
  return (
    <div className="entry entry-thread">
      <div className="entry-head">
        <button
          type="button"
          className="entry-line"
          aria-expanded={shown > 0}
          onClick={() => want(shown > 0 ? 0 : THREAD_STRETCHES)}
        >
          <b>{kind === "thread" ? "Thread" : "Subagent"}</b>
          <bdi className="entry-summary">{plain(title)}</bdi>
          <span className="entry-note">{count(head, "event")}</span>
        </button>
        <a href={sessionHref(id)}>Open</a>
      </div>
      {shown > 0 && (
        <div className="thread">
          <ScopeContext value={scope}>
            {Array.from({ length: shown }, (_, index) => index).map((index) => (
              <ThreadStretch key={index} index={index} />
            ))}
          </ScopeContext>
          {left > 0 && (
            <button type="button" className="link more" onClick={() => want(shown + THREAD_STRETCHES)}>
              Show more of it ({count(left, "event")})
            </button>
          )}
        </div>
      )}
    </div>
  );
}
