import type { CallRow, SessionDiff } from "@runledger/diff";
import type { ReactNode } from "react";
import { change, changedHref, useRoute } from "../shell/route.ts";
import { Badge, type Tone } from "../ui/bits.tsx";
import { count, number } from "../ui/format.ts";
import { plain } from "../ui/text.tsx";
import { EventLink, Lines, Outcome, SIDES, type Side, SideMark } from "./sides.tsx";

export const PAGE_ROWS = 200;

const KINDS: Record<keyof SessionDiff["calls"]["counts"], [words: string, tone?: Tone]> = {
  same: ["the same"],
  outcome: ["another outcome", "warn"],
  result: ["another result", "info"],
  onlyA: ["only in A", "bad"],
  onlyB: ["only in B", "good"],
  unknown: ["cannot be compared", "warn"],
};

function Cell({ row, side, id }: { row: CallRow; side: Side; id: string }): ReactNode {
  const { status, lines, [side]: shown } = row;
  if (!shown) return <div className="absent" />;
  const { seq, call, tool, summary, outcome, hidden } = shown;
  const only = side === "a" ? "onlyA" : "onlyB";
  const kind = status !== "unmatched" ? status : tool === null ? "unknown" : only;
  const [words, tone] = KINDS[kind];
  return (
    <div className={`called ${kind}`}>
      <p className="bar">
        <SideMark side={side} />
        <EventLink id={id} seq={seq} call={call} />
        <bdi className="name">{plain(tool ?? "Tool call")}</bdi>
        {(outcome !== "ok" || status === "outcome") && <Outcome outcome={outcome} />}
        {hidden && hidden !== outcome && <Badge tone="warn">{hidden}</Badge>}
        <span className={`kind ${tone ?? "muted"}`}>{words}</span>
      </p>
      {summary && <p className="passage code">{plain(summary)}</p>}
      <Lines lines={lines} side={side} />
    </div>
  );
}

function Pages({ offset, total }: { offset: number; total: number }): ReactNode {
  if (offset === 0 && total <= PAGE_ROWS) return null;
  const [previous, next] = [Math.max(0, Math.min(offset, total) - PAGE_ROWS), offset + PAGE_ROWS];
  const toTop = (): void => document.getElementById("diff-calls")?.scrollIntoView();
  return (
    <nav className="bar footnote" aria-label="Pages of calls">
      <span className="muted grow">
        {offset < total && `${number(offset + 1)} to ${number(Math.min(next, total))} of `}
        {count(total, "row")}
      </span>
      {offset > 0 && (
        <a href={changedHref({ offset: previous || undefined })} onClick={toTop}>
          Previous
        </a>
      )}
      {next < total && (
        <a href={changedHref({ offset: next })} onClick={toTop}>
          Next
        </a>
      )}
    </nav>
  );
}

export function Calls({ diff, offset, isBusy }: { diff: SessionDiff; offset: number; isBusy: boolean }): ReactNode {
  const { counts, rows, total, approximate } = diff.calls;
  const showsSame = Boolean(useRoute().params.same);
  const found = (Object.keys(KINDS) as (keyof typeof KINDS)[]).filter((kind) => counts[kind] > 0);
  return (
    <section className="card aligned" aria-labelledby="diff-calls" aria-busy={isBusy}>
      <header className="bar">
        <h2 id="diff-calls">Calls since the parting</h2>
        {found.map((kind) => (
          <Badge key={kind} tone={KINDS[kind][1]}>
            {KINDS[kind][0]}: {number(counts[kind])}
          </Badge>
        ))}
        <span className="grow" />
        {counts.same > 0 && (
          <label>
            <input
              type="checkbox"
              checked={showsSame}
              onChange={() => change({ same: showsSame ? undefined : 1, offset: undefined })}
            />{" "}
            Show the same calls too
          </label>
        )}
      </header>
      {approximate && (
        <p className="note warn">Calls repeat so often that some which are the same may be listed on each side.</p>
      )}
      {total === 0 && (
        <p className="footnote muted">{found.length > 0 ? "No call differs." : "Neither makes a call."}</p>
      )}
      {rows.length > 0 && (
        <div className="pair columns">
          {SIDES.map((side) => (
            <div key={side}>
              <span>
                <SideMark side={side} /> <bdi>{plain(diff[side].id)}</bdi>
              </span>
            </div>
          ))}
        </div>
      )}
      <ol>
        {rows.map((row) => (
          <li key={SIDES.map((side) => `${row[side]?.seq} ${row[side]?.call}`).join()}>
            {row.sameBefore > 0 && <p className="skipped muted">⋯ {count(row.sameBefore, "call")} the same</p>}
            <div className="pair">
              {SIDES.map((side) => (
                <Cell key={side} row={row} side={side} id={diff[side].id} />
              ))}
            </div>
          </li>
        ))}
      </ol>
      <Pages offset={offset} total={total} />
    </section>
  );
}
