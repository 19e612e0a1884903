import type { IndexedSession, SearchHit } from "@runledger/runtime";
import { type ReactNode, useState } from "react";
import { sessionHref } from "../shell/route.ts";
import { Badge } from "../ui/bits.tsx";
import { count, dateTime, number } from "../ui/format.ts";
import { Await, Empty, More } from "../ui/states.tsx";
import { plain } from "../ui/text.tsx";
import { type Hit, useHits } from "./data.ts";
import { SessionFacts } from "./facts.tsx";
import { Cost } from "./money.tsx";

const FIRST_HITS = 4;
const SPEAKERS: Partial<Record<SearchHit["type"], string>> = {
  "user.message": "User",
  "system.message": "System",
  "message.revised": "Revision",
  "model.requested": "Request",
  "model.responded": "Model",
  "tool.started": "Call",
  "tool.finished": "Result",
  "context.compacted": "Summary",
  "session.described": "Title",
};

const kindOf = ({ tool, type }: SearchHit): string => plain(tool ?? SPEAKERS[type] ?? type);

/** What the agent did with the text says more than where it turned up. */
const rankOf = ({ changesFile, tool }: Hit): number => (changesFile ? 2 : Number(tool !== undefined));

function Excerpt({ text, q }: { text: string; q: string }): ReactNode {
  const at = text.search(new RegExp(q.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "iu"));
  if (at < 0) return plain(text);
  return (
    <>
      {plain(text.slice(0, at))}
      <mark>{plain(text.slice(at, at + q.length))}</mark>
      {plain(text.slice(at + q.length))}
    </>
  );
}

function SessionHits({ session, hits, q }: { session: IndexedSession; hits: Hit[]; q: string }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const [kind, setKind] = useState<string>();
  const ranked = hits.toSorted((a, b) => rankOf(b) - rankOf(a));
  const edits = hits.filter((hit) => hit.changesFile).length;
  const kinds = [...new Set(ranked.map(kindOf))];
  const shown = ranked.filter((hit) => kind === undefined || kindOf(hit) === kind);
  const href = (seq?: number): string => sessionHref(session.id, "conversation", { seq, q });
  return (
    <li className="found">
      <div className="heading">
        <a className="name clipped" href={href(shown[0]?.seq)}>
          <bdi>{plain(session.title ?? session.id)}</bdi>
        </a>
        {edits > 0 && <Badge tone="warn">{count(edits, "edit")} of this file</Badge>}
        <span className="grow" />
        <span className="muted optional">{dateTime(session.startedAt).slice(0, -3)}</span>
        <Cost of={session} />
      </div>
      <SessionFacts session={session} />
      {hits.length > FIRST_HITS && (
        <div className="kinds">
          {kinds.map((each) => (
            <button
              key={each}
              type="button"
              aria-pressed={each === kind}
              onClick={() => setKind(each === kind ? undefined : each)}
            >
              <bdi>{each}</bdi> {number(hits.filter((hit) => kindOf(hit) === each).length)}
            </button>
          ))}
        </div>
      )}
      <ul>
        {shown.slice(0, isOpen ? undefined : FIRST_HITS).map((hit) => (
          <li key={hit.seq}>
            <a href={href(hit.seq)}>
              <span className={hit.tool === undefined ? "muted clipped" : "info clipped"}>
                <bdi>{kindOf(hit)}</bdi> #{hit.seq}
              </span>
              <bdi className="excerpt">
                <Excerpt text={hit.excerpt} q={q} />
              </bdi>
            </a>
          </li>
        ))}
      </ul>
      {!isOpen && shown.length > FIRST_HITS && (
        <button type="button" className="link" onClick={() => setOpen(true)}>
          Show {number(shown.length - FIRST_HITS)} more
        </button>
      )}
    </li>
  );
}

export function Hits({ q }: { q: string }): ReactNode {
  const query = useHits(q);
  const pages = query.data?.pages ?? [];
  const hits = pages.flatMap((page) => page.hits);
  const sessions = [...new Map(pages.flatMap((page) => page.sessions).map((each) => [each.id, each])).values()];
  const editing = new Set(hits.filter((hit) => hit.changesFile).map((hit) => hit.session));
  sessions.sort((a, b) => Number(editing.has(b.id)) - Number(editing.has(a.id)));
  const unreadable = [...new Set(pages.flatMap((page) => page.unreadable))];
  return (
    <section className="card" aria-labelledby="hits">
      <header className="bar">
        <h2 id="hits">In messages, calls and results</h2>
        <span className="muted" role="status">
          {hits.length > 0 && `${count(hits.length, "event")} in ${count(sessions.length, "session")}`}
          {query.hasNextPage && (hits.length > 0 ? " so far" : "None so far")}
        </span>
      </header>
      {unreadable.length > 0 && (
        <p className="note bad">These may hold it too, but cannot be read: {plain(unreadable.join(", "))}</p>
      )}
      <Await query={query}>
        {() =>
          hits.length > 0 || query.hasNextPage ? (
            <ul>
              {sessions.map((session) => (
                <SessionHits
                  key={session.uid}
                  session={session}
                  hits={hits.filter((hit) => hit.session === session.id)}
                  q={q}
                />
              ))}
            </ul>
          ) : (
            <Empty title="Nothing holds that text">The search is for “{plain(q)}” as it is written, in any case.</Empty>
          )
        }
      </Await>
      <More query={query} text="Search further" />
    </section>
  );
}
