import type { SessionDiff } from "@runledger/diff";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { get } from "../data/client.ts";
import { watchRelated } from "../data/revision.ts";
import type { SessionDetail } from "../data/types.ts";
import { sessionHref, useRoute, viewHref } from "../shell/route.ts";
import { count } from "../ui/format.ts";
import { Await } from "../ui/states.tsx";
import { plain } from "../ui/text.tsx";
import { Calls, PAGE_ROWS } from "./calls.tsx";
import { Tools, Usage } from "./figures.tsx";
import { Parting } from "./parting.tsx";
import { Picker } from "./picker.tsx";
import { SIDES, SideMark } from "./sides.tsx";

function Sides({ ids }: { ids: Record<"a" | "b", string> }): ReactNode {
  return (
    <div className="bar compared">
      {SIDES.map((side) => (
        <span key={side}>
          <SideMark side={side} />{" "}
          <a className="name" href={sessionHref(ids[side])}>
            <bdi>{plain(ids[side])}</bdi>
          </a>
        </span>
      ))}
      <span className="grow" />
      <a href={sessionHref(ids.a, "diff", { base: ids.b })}>Swap sides</a>
      <a href={viewHref("diff")}>Pick another session</a>
    </div>
  );
}

function Damage({ diff }: { diff: SessionDiff }): ReactNode {
  return SIDES.filter((side) => diff[side].unreadable > 0).map((side) => (
    <p key={side} className="card note bad" role="alert">
      <b>
        {count(diff[side].unreadable, "event")} of {side.toUpperCase()} could not be read.
      </b>{" "}
      Calls and requests may be missing here. <a href={sessionHref(diff[side].id, "verify")}>Verify it</a>
    </p>
  ));
}

function Comparison({ a, b }: Record<"a" | "b", string>): ReactNode {
  const { params } = useRoute();
  const offset = /^\d{1,9}$/.test(params.offset ?? "") ? Number(params.offset) : 0;
  const asked = { a, b, same: params.same ? true : undefined, offset, limit: PAGE_ROWS };
  const query = useQuery<SessionDiff>({
    queryKey: [b, "growing", "diff", asked],
    async queryFn({ signal }) {
      await watchRelated(b, a);
      return get<SessionDiff>("diff", asked, signal);
    },
    placeholderData: keepPreviousData,
  });
  return (
    <>
      <Sides ids={{ a, b }} />
      <Await query={query}>
        {(diff) => (
          <>
            <Damage diff={diff} />
            <Parting diff={diff} />
            <Usage diff={diff} />
            <Tools diff={diff} />
            {diff.parting && <Calls diff={diff} offset={offset} isBusy={query.isPlaceholderData} />}
          </>
        )}
      </Await>
    </>
  );
}

/** The page's session is B, and the address's `base` is A. */
export function Compare({ session }: { session: SessionDetail }): ReactNode {
  const { base } = useRoute().params;
  return (
    <div className={base ? "page" : "page narrow"}>
      {base ? <Comparison key={base} a={base} b={session.id} /> : <Picker session={session} />}
    </div>
  );
}
