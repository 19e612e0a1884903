import { type ReactNode, useMemo } from "react";
import { useMatches } from "../data/queries.ts";
import type { RuntimeEvent, SessionDetail } from "../data/types.ts";
import { change, useRoute } from "../shell/route.ts";
import { count, number } from "../ui/format.ts";
import { Search } from "../ui/search.tsx";
import { Empty, Failure, Loading } from "../ui/states.tsx";
import { EventDetail } from "./detail.tsx";
import { EventList, type Selection } from "./list.tsx";

const GROUPS: Record<string, RuntimeEvent["type"][]> = {
  Messages: ["user.message", "system.message", "model.responded", "message.revised"],
  Requests: ["history.sent", "model.requested", "model.failed", "summary.prepared"],
  Tools: ["tool.started", "tool.finished", "approval.requested", "approval.resolved"],
  "Context changes": [
    "context.pruned",
    "context.compacted",
    "context.pinned",
    "context.excluded",
    "context.rewound",
    "context.revised",
    "context.reverted",
  ],
  "Session and other": ["session.started", "session.configured", "session.described", "payload.erased", "custom"],
};

function Filters({ head, status }: { head: number; status: string }): ReactNode {
  const { type = "", errors } = useRoute().params;
  const jump = (form: FormData): void =>
    change({ seq: Number(form.get("seq")), type: undefined, q: undefined, errors: undefined });
  return (
    <div className="bar">
      <Search label="Search payloads" />
      <select aria-label="Type" value={type} onChange={({ target }) => change({ type: target.value })}>
        <option value="">All types</option>
        {Object.entries(GROUPS).map(([name, types]) => (
          <optgroup key={name} label={name}>
            <option value={types.join()}>{name}</option>
            {types.map((each) => (
              <option key={each}>{each}</option>
            ))}
          </optgroup>
        ))}
      </select>
      <label>
        <input type="checkbox" checked={Boolean(errors)} onChange={() => change({ errors: errors ? undefined : 1 })} />{" "}
        Errors only
      </label>
      <span className="muted grow" role="status">
        {status}
      </span>
      <form className="bar" action={jump}>
        <input
          name="seq"
          type="number"
          min={1}
          max={head}
          required
          aria-label="Jump to seq"
          placeholder="Jump to seq"
        />
        <button type="submit">Go</button>
      </form>
    </div>
  );
}

export function Timeline({ session: { id, events } }: { session: SessionDetail }): ReactNode {
  const { params, seq } = useRoute();
  const filters = { type: params.type, q: params.q, errors: params.errors && true };
  const isFiltered = Object.values(filters).some(Boolean);
  const { data, error } = useMatches(id, filters, isFiltered);
  const seqs = data?.seqs;
  const selection = useMemo(
    (): Selection =>
      isFiltered
        ? { length: seqs?.length ?? 0, seqAt: (index) => seqs?.[index] ?? 0 }
        : { length: events, seqAt: (index) => index + 1 },
    [isFiltered, seqs, events],
  );
  const isSearching = isFiltered && !error && (!data || data.next !== undefined);
  const status = `${number(selection.length)} of ${count(events, "event")}${isSearching ? ", searching…" : ""}`;
  const list = (): ReactNode => {
    if (error) return <Failure error={error} />;
    if (selection.length > 0) return <EventList key={JSON.stringify(filters)} id={id} selection={selection} />;
    return isSearching ? <Loading text="Searching…" /> : <Empty title="No event matches" />;
  };
  return (
    <div className="page timeline">
      <Filters head={events} status={isFiltered ? status : ""} />
      <div className={seq ? "panes two" : "panes"}>
        <div className="card events">{list()}</div>
        {seq && <EventDetail id={id} seq={seq} />}
      </div>
    </div>
  );
}
