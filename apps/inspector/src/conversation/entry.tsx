import type { Entry } from "@runledger/conversation";
import { useQuery } from "@tanstack/react-query";
import { memo, type ReactNode, use } from "react";
import { sessionHref, viewHref } from "../shell/route.ts";
import { Badge } from "../ui/bits.tsx";
import { dateTime } from "../ui/format.ts";
import { Await } from "../ui/states.tsx";
import { plain } from "../ui/text.tsx";
import { Blocks } from "./blocks.tsx";
import { Highlighted } from "./highlight.tsx";
import { queryOf } from "./queries.ts";
import { ScopeContext, useChoice } from "./scope.ts";

function Unfolded({ entry: { seq, part } }: { entry: Entry }): ReactNode {
  const { root, id } = use(ScopeContext);
  const query = useQuery(queryOf<Entry>(root, id, `entries/${seq}`, { part }));
  return (
    <div className="entry-body unfolded">
      <Await query={query}>{(entry) => <Blocks entry={entry} />}</Await>
      <a className="more" href={sessionHref(id, "timeline", { seq })}>
        See the event in the timeline
      </a>
    </div>
  );
}

/** A message, a call with its result, or a mark. */
export const EntryView = memo(function EntryView({ entry }: { entry: Entry }): ReactNode {
  const { root, id, q, target } = use(ScopeContext);
  const { seq, part, kind, time, title, summary, note, flags, folded } = entry;
  const isTarget = target?.seq === seq && target.part === part;
  const [chosen, choose] = useChoice<boolean>(`${seq}.${part}`, isTarget ? target.visit : undefined);
  const isOpen = chosen ?? isTarget;
  const hrefOf = (params: { seq: number; call?: number }): string =>
    id === root ? viewHref("conversation", { ...params, q }) : sessionHref(id, "conversation", { ...params, q });
  const line = (
    <>
      <b>{kind === "call" ? <Highlighted text={title} /> : plain(title)}</b>
      <span className={entry.isPath ? "entry-summary path" : "entry-summary"}>
        <bdi>{summary && <Highlighted text={summary} />}</bdi>
      </span>
      {flags.map(({ text, tone }) => (
        <Badge key={text} tone={tone}>
          {text}
        </Badge>
      ))}
      {note && <bdi className="entry-note">{plain(note)}</bdi>}
    </>
  );
  return (
    <div
      className={`entry entry-${kind}${entry.removed ? " entry-removed" : ""}`}
      data-seq={seq}
      aria-current={isTarget || undefined}
    >
      <div className="entry-head">
        {folded ? (
          <button type="button" className="entry-line" aria-expanded={isOpen} onClick={() => choose(!isOpen)}>
            {line}
          </button>
        ) : (
          <div className="entry-line">{line}</div>
        )}
        {entry.target && <a href={hrefOf({ seq: entry.target })}>Go to #{entry.target}</a>}
        <a
          className="entry-time"
          href={hrefOf({ seq, call: entry.call })}
          title={`Link to #${seq}${time === undefined ? "" : `, at ${dateTime(time)} UTC`}`}
        >
          {time === undefined ? `#${seq}` : dateTime(time).slice(kind === "user" ? 0 : -8)}
        </a>
      </div>
      {folded && isOpen && <Unfolded entry={entry} />}
      {entry.blocks.length > 0 && (
        <div className="entry-body">
          <Blocks entry={entry} />
        </div>
      )}
    </div>
  );
});
