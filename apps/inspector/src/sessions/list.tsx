import type { ReactNode } from "react";
import { usePages } from "../data/queries.ts";
import type { SessionDetail, SessionPage } from "../data/types.ts";
import { sessionHref, useRoute } from "../shell/route.ts";
import { Badge } from "../ui/bits.tsx";
import { count, dateTime, number } from "../ui/format.ts";
import { Search } from "../ui/search.tsx";
import { Await, Empty, More } from "../ui/states.tsx";
import { plain } from "../ui/text.tsx";
import { Title } from "../ui/title.tsx";
import { Origin, treeOf } from "./lineage.tsx";

const MAX_INDENT = 8;

function Table({ sessions }: { sessions: SessionDetail[] }): ReactNode {
  return (
    <table className="sessions">
      <thead>
        <tr>
          <th>Session</th>
          <th>Lineage</th>
          <th className="figure">Events</th>
          <th className="figure optional">Created (UTC)</th>
          <th className="figure optional">Last event (UTC)</th>
        </tr>
      </thead>
      <tbody>
        {treeOf(sessions).map(({ session, depth }) => (
          <tr key={session.uid} data-depth={depth}>
            <th scope="row">
              {depth > 0 && <span className="branch" style={{ marginLeft: (Math.min(depth, MAX_INDENT) - 1) * 20 }} />}
              <a className="name" href={sessionHref(session.id, session.error ? "verify" : "context")}>
                {plain(session.id)}
              </a>{" "}
              {session.error && <Badge tone="bad">unreadable</Badge>}
            </th>
            <td className="muted dotted">
              <Origin session={session} />
              {session.forkCount > 0 && <span>{count(session.forkCount, "fork")}</span>}
            </td>
            <td className="figure">{number(session.events)}</td>
            <td className="figure optional muted">{dateTime(session.createdAt)}</td>
            <td className="figure optional muted">{session.activeAt && dateTime(session.activeAt)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function None({ q }: { q: string | undefined }): ReactNode {
  if (q) return <Empty title="No session matches">No id contains “{plain(q)}”.</Empty>;
  return (
    <Empty title="No sessions yet">
      Record one with the library or the gateway, or bring a transcript with <code>runledger import FILE</code>.
    </Empty>
  );
}

export function Sessions(): ReactNode {
  const { q } = useRoute().params;
  const query = usePages<SessionPage>("", "inspect/sessions", { q }, ({ next }) => ({ before: next }), { keep: true });
  const total = query.data?.pages[0]?.total;
  return (
    <div className="page narrow">
      <div className="bar">
        <Title text="Sessions" />
        <span className="muted grow" role="status">
          {total !== undefined && `${number(total)} ${q ? "found" : "in all"}`}
        </span>
        <Search label="Search by id" />
      </div>
      <div className="card">
        <Await query={query}>
          {({ pages }) => (total ? <Table sessions={pages.flatMap((page) => page.sessions)} /> : <None q={q} />)}
        </Await>
      </div>
      <More query={query} text="Show older sessions" />
    </div>
  );
}
