import type { PendingCall } from "@runledger/runtime";
import { type ReactNode, useState } from "react";
import { sessionHref } from "../shell/route.ts";
import { Badge } from "../ui/bits.tsx";
import { dateTime, number } from "../ui/format.ts";
import { Await } from "../ui/states.tsx";
import { plain } from "../ui/text.tsx";
import { usePending } from "./data.ts";

const [FIRST_CALLS, MAX_CALLS] = [50, 1000];

function Call({ call: { session, title, seq, name, state, since } }: { call: PendingCall }): ReactNode {
  const isUnknown = state === "unknown";
  return (
    <li>
      <a href={isUnknown ? sessionHref(session, "calls") : sessionHref(session, "conversation", { seq })}>
        <span className="bar">
          <code>{plain(name)}</code>
          <Badge tone={isUnknown ? "warn" : "info"}>{isUnknown ? "outcome unknown" : "needs approval"}</Badge>
        </span>
        <bdi className="clipped">{plain(title ?? session)}</bdi>
        <span className="muted clipped">
          Since {dateTime(since)}
          {title !== undefined && (
            <>
              {" "}
              · <bdi>{plain(session)}</bdi>
            </>
          )}
        </span>
      </a>
    </li>
  );
}

export function Pending(): ReactNode {
  const [limit, setLimit] = useState(FIRST_CALLS);
  const query = usePending(limit);
  const { total = 0, lag } = query.data ?? {};
  const isWhole = !lag?.sessions && !lag?.unreadable;
  return (
    <section className="card pending" aria-labelledby="pending">
      <header className="bar">
        <h2 id="pending">Waiting for a person</h2>
        {total > 0 && <Badge tone="warn">{number(total)}</Badge>}
      </header>
      <Await query={query}>
        {({ calls }) =>
          calls.length === 0 ? (
            <p className="state muted">
              No call needs approval or has an unknown outcome{isWhole ? "." : ", in the sessions that are indexed."}
            </p>
          ) : (
            <ul>
              {calls.map((call) => (
                <Call key={`${call.session} ${call.seq} ${call.index}`} call={call} />
              ))}
              {total > calls.length && limit < MAX_CALLS && (
                <li>
                  <button type="button" className="next-page" onClick={() => setLimit(MAX_CALLS)}>
                    Show more
                  </button>
                </li>
              )}
            </ul>
          )
        }
      </Await>
    </section>
  );
}
