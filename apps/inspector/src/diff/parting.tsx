import type { Change, SessionDiff } from "@runledger/diff";
import type { ReactNode } from "react";
import { Badge } from "../ui/bits.tsx";
import { number } from "../ui/format.ts";
import { plain } from "../ui/text.tsx";
import { EventLink, Lines, SIDES, SideMark } from "./sides.tsx";

function Sides({ change, diff, suffix }: { change: Change; diff: SessionDiff; suffix: string }): ReactNode {
  return (
    <div className="change">
      <h3>
        {change.title}
        {suffix}
      </h3>
      <div className="pair">
        {SIDES.map((side) => {
          const { seq, call, label, hidden } = change[side];
          return (
            <div key={side}>
              <p className="bar">
                <SideMark side={side} />
                {seq !== undefined && <EventLink id={diff[side].id} seq={seq} call={call} />}
                <bdi>{plain(label)}</bdi>
                {hidden && <Badge tone={hidden === "erased" ? "warn" : "bad"}>{hidden}</Badge>}
              </p>
              <Lines lines={change.lines} side={side} />
            </div>
          );
        })}
      </div>
    </div>
  );
}

export function Parting({ diff }: { diff: SessionDiff }): ReactNode {
  const { parting, verdict, sharedThrough, a, b } = diff;
  const may = verdict === "unknown" ? "may " : "";
  return (
    <section className="card" aria-label="Where they part">
      <header className="bar spread">
        <h2>{parting ? `They ${may}part at step ${number(parting.step)}` : "They do not part"}</h2>
        <span className="muted dotted">
          {parting && a.sameThrough > sharedThrough && (
            <span>
              The same up to #{a.sameThrough} of A and #{b.sameThrough} of B
            </span>
          )}
          {sharedThrough > 0 && <span>They share the events up to #{sharedThrough}</span>}
        </span>
      </header>
      {parting ? (
        [parting, ...parting.settings].map((change, at) => (
          <Sides key={change.kind} change={change} diff={diff} suffix={at > 0 ? ", too" : ""} />
        ))
      ) : (
        <p className="footnote">
          They say and set the same{a.unreadable + b.unreadable > 0 && ", as far as they can be read"}.
        </p>
      )}
    </section>
  );
}
