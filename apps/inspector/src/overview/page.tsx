import type { Lag, SessionPage } from "@runledger/runtime";
import type { ReactNode } from "react";
import type { Pages } from "../data/queries.ts";
import { useRoute } from "../shell/route.ts";
import { count } from "../ui/format.ts";
import { Search } from "../ui/search.tsx";
import { Await, Empty, Failure, More } from "../ui/states.tsx";
import { Title } from "../ui/title.tsx";
import { Costs } from "./costs.tsx";
import { useSessions } from "./data.ts";
import { ListChoices, Scope, useIsFiltered } from "./filters.tsx";
import { Hits } from "./hits.tsx";
import { Pending } from "./pending.tsx";
import { SessionTable } from "./table.tsx";

/** What is missing from the page must not pass for absent. */
function Behind({ lag: { sessions, events, unreadable } }: { lag: Lag }): ReactNode {
  return (
    <>
      {sessions > 0 && (
        <p className="card note info" role="status">
          The index is catching up: {count(events, "event")} of {count(sessions, "session")} to go.
        </p>
      )}
      {unreadable > 0 && (
        <p className="card note bad" role="status">
          {count(unreadable, "session")} cannot be read in full, so the figures may be too low.
        </p>
      )}
    </>
  );
}

function None(): ReactNode {
  if (useIsFiltered()) return <Empty title="No session matches" />;
  return (
    <Empty title="No sessions yet">
      Record one with the library or the gateway, or bring a transcript with <code>runledger import FILE</code>.
    </Empty>
  );
}

function List({ query, heading }: { query: Pages<SessionPage>; heading: string }): ReactNode {
  return (
    <section className="card" aria-labelledby="list">
      <header className="bar spread">
        <h2 id="list">{heading}</h2>
        <ListChoices />
      </header>
      <Await query={query}>
        {({ pages }) =>
          pages[0]?.sessions.length ? <SessionTable sessions={pages.flatMap((page) => page.sessions)} /> : <None />
        }
      </Await>
      <More query={query} text="Show more sessions" />
    </section>
  );
}

/** The first page: what happened, what it cost, and what needs a person. */
export function Overview(): ReactNode {
  const { q, only, model } = useRoute().params;
  const query = useSessions();
  const first = query.data?.pages[0];
  return (
    <div className="page overview">
      <div className="bar spread">
        <Title text="Sessions" />
        <Search label="Search text, titles and ids" />
      </div>
      <Scope />
      {first && <Behind lag={first.lag} />}
      {query.error ? (
        <Failure error={query.error} />
      ) : q ? (
        <>
          {(first?.sessions.length || only || model) && <List query={query} heading="In titles and ids" />}
          <Hits q={q} />
        </>
      ) : (
        <>
          <div className="summary-cards">
            <Costs />
            <Pending />
          </div>
          <List query={query} heading="What happened" />
        </>
      )}
    </div>
  );
}
