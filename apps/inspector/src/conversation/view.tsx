import type { Place, Thread, ThreadList } from "@runledger/conversation";
import { useQuery } from "@tanstack/react-query";
import { type MouseEvent, type ReactNode, useMemo, useState } from "react";
import type { SessionDetail } from "../data/types.ts";
import { useRoute } from "../shell/route.ts";
import { SeqLink } from "../ui/bits.tsx";
import { Failure } from "../ui/states.tsx";
import { plain } from "../ui/text.tsx";
import { ContentsPanel } from "./contents.tsx";
import { Find } from "./find.tsx";
import { EntryList } from "./list.tsx";
import { queryOf, useExtent } from "./queries.ts";
import { type Scope, ScopeContext } from "./scope.ts";

const NO_THREADS: Thread[] = [];

const wholeOf = (text = ""): number | undefined => (/^\d{1,9}$/.test(text) ? Number(text) : undefined);

export function Conversation({ session: { id, events } }: { session: SessionDetail }): ReactNode {
  const extent = useExtent(id);
  const head = extent.data?.head;
  const { params, seq } = useRoute();
  const { q = "" } = params;
  const [call, match = 0] = [wholeOf(params.call), wholeOf(params.match)];
  const [choices] = useState<Scope["choices"]>(() => new Map());
  const [showsContents, setShowsContents] = useState(false);
  /** Counts the clicks on the link to where the address already is, which must scroll there again. */
  const [returns, setReturns] = useState(0);
  const threads = useQuery(queryOf<ThreadList>(id, id, "threads", {}));
  const place = useQuery({
    ...queryOf<Place>(id, id, `places/${seq}`, { call, q, match }),
    enabled: seq !== undefined,
  });
  const visit = JSON.stringify([seq, call, q, match, returns]);
  const scope = useMemo(
    (): Scope => ({
      root: id,
      id,
      q,
      target: place.data && { ...place.data, visit },
      threads: threads.data?.threads ?? NO_THREADS,
      choices,
    }),
    [id, q, place.data, visit, threads.data, choices],
  );
  const onClick = ({ target }: MouseEvent): void => {
    const link = target instanceof Element ? target.closest("a") : null;
    if (link) setShowsContents(false);
    if (link?.href === location.href) setReturns(returns + 1);
  };
  if (extent.error) return <Failure error={extent.error} />;
  const problem = place.error ?? threads.error;
  return (
    <div className={showsContents ? "page conversation with-contents" : "page conversation"} onClickCapture={onClick}>
      <div className="card chat-card">
        <header className="bar spread">
          <Find id={id} head={head} match={match} />
          {head === undefined && (
            <span className="loading reading" role="status">
              Reading the rest…
            </span>
          )}
          <button
            type="button"
            className="contents-switch"
            aria-expanded={showsContents}
            aria-controls="contents"
            onClick={() => setShowsContents(!showsContents)}
          >
            Files
          </button>
        </header>
        {problem && (
          <p className="note bad" role="alert">
            {plain(problem.message)}
          </p>
        )}
        {seq && place.data && place.data.part === undefined && (
          <p className="note info" role="status">
            Event <SeqLink seq={seq} /> is not part of the conversation. The timeline shows it.
          </p>
        )}
        <ScopeContext value={scope}>
          <EntryList head={head ?? Math.max(1, events)} live={Boolean(params.live)} selected={seq} />
        </ScopeContext>
      </div>
      <ContentsPanel id={id} head={head} threads={scope.threads} />
    </div>
  );
}
