import type { IndexedSession } from "@runledger/runtime";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { get, sessionPath } from "../data/client.ts";
import { useRead } from "../data/queries.ts";
import type { SessionDetail } from "../data/types.ts";
import { costText, count, dateTime } from "../ui/format.ts";
import { plain } from "../ui/text.tsx";
import { Title } from "../ui/title.tsx";
import { Forks, Origin } from "./lineage.tsx";

const MAX_NAMED_MODELS = 2;

/** `2026-05-15 09:02 to 11:13 UTC`, with the second date only if it differs. */
function period({ startedAt, activeAt }: IndexedSession): string {
  const [from, to] = [dateTime(startedAt).slice(0, -3), dateTime(activeAt).slice(0, -3)];
  if (from === to) return `${from} UTC`;
  return `${from} to ${to.slice(from.slice(0, 10) === to.slice(0, 10) ? 11 : 0)} UTC`;
}

function modelsOf({ models }: IndexedSession): string {
  const rest = models.length - MAX_NAMED_MODELS;
  return `${plain(models.slice(0, MAX_NAMED_MODELS).join(", "))}${rest > 0 ? ` and ${rest} more` : ""}`;
}

export function Heading({ session, view }: { session: SessionDetail; view: string }): ReactNode {
  const { id, events } = session;
  const row = useRead<{ session?: IndexedSession }>(id, "index").data?.session;
  // The title is read from the ledger, which can tell if it was altered. The index says when to read it again.
  const { title } =
    useQuery({
      queryKey: [id, "settled", "title", row?.title],
      queryFn: ({ signal }) => get<{ title?: string }>(sessionPath(id, "inspect/title"), {}, signal),
      placeholderData: keepPreviousData,
    }).data ?? {};
  return (
    <div className="session-title">
      <Title text={title ?? id} view={view} />
      <p className="muted dotted">
        {title !== undefined && (
          <span>
            <code>{plain(id)}</code>
          </span>
        )}
        {events > 0 && <span>{count(events, "event")}</span>}
        {row && <span>{period(row)}</span>}
        {row?.format && <span>Imported from {plain(row.format)}</span>}
        {row && row.models.length > 0 && <span>{modelsOf(row)}</span>}
        {row && row.requests > 0 && <span>Cost {costText(row)}</span>}
        <Origin session={session} />
        <Forks session={session} />
      </p>
    </div>
  );
}
