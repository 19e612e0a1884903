import type { ReactNode } from "react";
import { Calls, useCalls } from "../audit/calls.tsx";
import { Checkpoints } from "../audit/checkpoints.tsx";
import { Verdict, Verification } from "../audit/verification.tsx";
import { ContextView } from "../context/view.tsx";
import { Conversation } from "../conversation/view.tsx";
import { ApiError } from "../data/client.ts";
import { useLive } from "../data/live.ts";
import { useRead } from "../data/queries.ts";
import type { SessionDetail } from "../data/types.ts";
import { change, useRoute, VIEWS, type View, viewHref } from "../shell/route.ts";
import { Timeline } from "../timeline/view.tsx";
import { Badge } from "../ui/bits.tsx";
import { count, dateTime, number } from "../ui/format.ts";
import { Reader } from "../ui/reader.tsx";
import { Failure, Loading } from "../ui/states.tsx";
import { plain } from "../ui/text.tsx";
import { Title } from "../ui/title.tsx";
import { Forks, Origin } from "./lineage.tsx";

const TABS: Record<View, { name: string; Body(props: { session: SessionDetail }): ReactNode }> = {
  conversation: { name: "Conversation", Body: Conversation },
  context: { name: "Context", Body: ContextView },
  timeline: { name: "Timeline", Body: Timeline },
  checkpoints: { name: "Checkpoints", Body: Checkpoints },
  calls: { name: "Unknown outcomes", Body: Calls },
  verify: { name: "Verification", Body: Verification },
};
/** Counting unknown outcomes reads the whole session, so for a longer one it waits until that view is opened. */
const MAX_COUNTED_EVENTS = 10_000;
const LIVE = { off: "", connecting: "Connecting…", following: "Following", reconnecting: "Reconnecting…" };

function Live({ session }: { session: SessionDetail }): ReactNode {
  const on = Boolean(useRoute().params.live);
  const state = useLive(session.id, session.events, on);
  const failed = state instanceof ApiError;
  return (
    <div className="bar live">
      <span role="status" className={failed ? "bad" : state}>
        {failed ? `Stopped: ${plain(state.message)}` : LIVE[state]}
      </span>
      <label>
        <input type="checkbox" checked={on} onChange={() => change({ live: on ? undefined : 1 })} /> Live tail
      </label>
    </div>
  );
}

function Tabs({ session, view }: { session: SessionDetail; view: View }): ReactNode {
  const unsettled = useCalls(session.id, session.events <= MAX_COUNTED_EVENTS).data?.pages[0]?.unsettled ?? 0;
  const { seq } = useRoute();
  // The chart and the timeline share the selected event.
  const sharesPlace = (each: View): boolean => each === "context" || each === "timeline";
  return (
    <nav aria-label="Views" className="tabs">
      {VIEWS.map((each) => (
        <a
          key={each}
          href={viewHref(each, { seq: sharesPlace(view) && sharesPlace(each) ? seq : undefined })}
          aria-current={each === view ? "page" : undefined}
        >
          {TABS[each].name}
          {each === "calls" && unsettled > 0 && <Badge tone="warn">{number(unsettled)}</Badge>}
        </a>
      ))}
    </nav>
  );
}

export function SessionPage({ id, view }: { id: string; view: View }): ReactNode {
  const { ref } = useRoute().params;
  const { data, error } = useRead<SessionDetail>(id, "inspect");
  const code = error instanceof ApiError ? error.code : "";
  // A session that cannot be read can still be verified, which says why.
  const damaged = /^ledger_/.test(code) ? { id, uid: "", events: 0, createdAt: 0, forks: [], forkCount: 0 } : undefined;
  const session = code === "session_not_found" ? undefined : (data ?? damaged);
  const { name, Body } = TABS[view];
  return (
    <>
      <div className="session-head">
        <div className="bar">
          <Title text={id} view={name} />
          {session && <Verdict session={session} />}
          {session && data && (
            <p className="muted dotted">
              <span>{count(data.events, "event")}</span>
              {data.activeAt !== undefined && <span>Last at {dateTime(data.activeAt)} UTC</span>}
              <Origin session={data} />
              <Forks session={data} />
            </p>
          )}
        </div>
        {session && (
          <div className="bar spread">
            <Tabs session={session} view={view} />
            <Live session={session} />
          </div>
        )}
      </div>
      {session ? <Body session={session} /> : error ? <Failure error={error} /> : <Loading />}
      {session && ref && <Reader id={id} target={ref} />}
    </>
  );
}
