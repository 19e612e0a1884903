import type { SessionPage } from "@runledger/runtime";
import type { ReactNode } from "react";
import { usePages } from "../data/queries.ts";
import type { SessionDetail } from "../data/types.ts";
import { sessionHref, useRoute, viewHref } from "../shell/route.ts";
import { dateTime } from "../ui/format.ts";
import { Search } from "../ui/search.tsx";
import { Await, More } from "../ui/states.tsx";
import { plain } from "../ui/text.tsx";

function Choice({ href, name, notes }: { href: string; name: string; notes: string[] }): ReactNode {
  return (
    <li>
      <a href={href}>
        <bdi className="name">{plain(name)}</bdi> <span className="muted">{plain(notes.join(" · "))}</span>
      </a>
    </li>
  );
}

function Relatives({ session: { id, parent, forks } }: { session: SessionDetail }): ReactNode {
  const kinds = [parent?.id !== undefined && "its parent", forks.length > 0 && "a fork"].filter(Boolean);
  if (kinds.length === 0) return null;
  return (
    <section className="card" aria-labelledby="relatives">
      <header>
        <h2 id="relatives">Compare with {kinds.join(" or ")}</h2>
      </header>
      <ul className="choices">
        {parent?.id !== undefined && (
          <Choice
            href={viewHref("diff", { base: parent.id })}
            name={parent.id}
            notes={[`its parent, up to #${parent.seq}`]}
          />
        )}
        {forks.map(({ id: fork = "", seq }) => (
          <Choice key={fork} href={sessionHref(fork, "diff", { base: id })} name={fork} notes={[`forked at #${seq}`]} />
        ))}
      </ul>
    </section>
  );
}

/** Offers the sessions that this one can be compared with. */
export function Picker({ session }: { session: SessionDetail }): ReactNode {
  const params = { named: useRoute().params.q, sort: "active", descending: true, limit: 30 };
  const query = usePages<SessionPage>("", "index/sessions", params, ({ next }) => ({ after: next }), { keep: true });
  return (
    <>
      <Relatives session={session} />
      <section className="card" aria-labelledby="others">
        <header className="bar spread">
          <h2 id="others">Compare with any session</h2>
          <Search label="Find by id or title" />
        </header>
        <Await query={query}>
          {({ pages }) => {
            const others = pages.flatMap(({ sessions }) => sessions).filter(({ id }) => id !== session.id);
            if (others.length === 0) return <p className="state muted">No other session was found.</p>;
            return (
              <ul className="choices">
                {others.map(({ id, title, activeAt }) => (
                  <Choice
                    key={id}
                    href={viewHref("diff", { base: id })}
                    name={id}
                    notes={[`${dateTime(activeAt).slice(0, -3)} UTC`, ...(title ? [title] : [])]}
                  />
                ))}
              </ul>
            );
          }}
        </Await>
        <More query={query} text="More sessions" />
      </section>
    </>
  );
}
