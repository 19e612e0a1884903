import type { ReactNode } from "react";
import { Calls } from "../audit/calls.tsx";
import { Checkpoints } from "../audit/checkpoints.tsx";
import { Verification } from "../audit/verification.tsx";
import { ContextView } from "../context/view.tsx";
import { Conversation } from "../conversation/view.tsx";
import { ApiError } from "../data/client.ts";
import { useLive } from "../data/live.ts";
import { useRead } from "../data/queries.ts";
import { isDamage, isRefusal, useRevision } from "../data/revision.ts";
import type { SessionDetail } from "../data/types.ts";
import { Compare } from "../diff/view.tsx";
import { change, useChosenSeq, useRoute, VIEWS, type View, viewHref } from "../shell/route.ts";
import { Timeline } from "../timeline/view.tsx";
import { Badge } from "../ui/bits.tsx";
import { number } from "../ui/format.ts";
import { Reader } from "../ui/reader.tsx";
import { Failure, Loading } from "../ui/states.tsx";
import { plain } from "../ui/text.tsx";
import { Title } from "../ui/title.tsx";
import { Heading } from "./heading.tsx";

const TABS: Record<View, { name: string; Body(props: { session: SessionDetail }): ReactNode }> = {
  conversation: { name: "Conversation", Body: Conversation },
  context: { name: "Context", Body: ContextView },
  timeline: { name: "Timeline", Body: Timeline },
  checkpoints: { name: "Checkpoints", Body: Checkpoints },
  calls: { name: "Unknown outcomes", Body: Calls },
  verify: { name: "Verification", Body: Verification },
  diff: { name: "Compare", Body: Compare },
};
/** These views share the event that the reader has selected. */
const SHARING: View[] = ["conversation", "context", "timeline"];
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
  const { unsettled = 0 } = useRead<{ unsettled: number }>(session.id, "inspect/calls/count").data ?? {};
  const seq = useChosenSeq();
  return (
    <nav aria-label="Views" className="tabs">
      {VIEWS.map((each) => (
        <a
          key={each}
          href={viewHref(each, { seq: SHARING.includes(view) && SHARING.includes(each) ? seq : undefined })}
          aria-current={each === view ? "page" : undefined}
        >
          {TABS[each].name}
          {each === "calls" && unsettled > 0 && <Badge tone="warn">{number(unsettled)}</Badge>}
        </a>
      ))}
    </nav>
  );
}

function Waiting({ id, view, error }: { id: string; view: View; error: Error | null }): ReactNode {
  return (
    <>
      <div className="session-head">
        <Title text={id} view={TABS[view].name} />
      </div>
      {error ? <Failure error={error} /> : <Loading />}
    </>
  );
}

function Views({ id, view }: { id: string; view: View }): ReactNode {
  const { ref } = useRoute().params;
  const { data, error } = useRead<SessionDetail>(id, "inspect");
  // A session that cannot be read can still be verified, which says why.
  const damaged = isDamage(error) ? { id, uid: "", events: 0, createdAt: 0, forks: [], forkCount: 0 } : undefined;
  const session = isRefusal(error) ? undefined : (data ?? damaged);
  if (!session) return <Waiting id={id} view={view} error={error} />;
  const { name, Body } = TABS[view];
  return (
    <>
      <div className="session-head">
        <Heading session={session} view={name} />
        <div className="bar spread">
          <Tabs session={session} view={view} />
          <Live session={session} />
        </div>
      </div>
      <Body session={session} />
      {ref && <Reader id={id} target={ref} />}
    </>
  );
}

/** Nothing is read before the revision is known, and no view's state outlasts it. */
export function SessionPage({ id, view }: { id: string; view: View }): ReactNode {
  const { data, error } = useRevision(id);
  if (!data || isRefusal(error)) return <Waiting id={id} view={view} error={error} />;
  return <Views key={data.resets} id={id} view={view} />;
}
