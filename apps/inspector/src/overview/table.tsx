import type { IndexedSession } from "@runledger/runtime";
import type { ReactNode } from "react";
import { sessionHref } from "../shell/route.ts";
import { Badge } from "../ui/bits.tsx";
import { compact, count, dateTime, number } from "../ui/format.ts";
import { plain } from "../ui/text.tsx";
import { SessionFacts } from "./facts.tsx";
import { Cost } from "./money.tsx";

function Flags({ session }: { session: IndexedSession }): ReactNode {
  const { error, waitingApprovals, unknownOutcomes, failures } = session;
  return (
    <>
      {error && <Badge tone="bad">unreadable</Badge>}
      {waitingApprovals > 0 && <Badge tone="info">{number(waitingApprovals)} to approve</Badge>}
      {unknownOutcomes > 0 && <Badge tone="warn">{number(unknownOutcomes)} unknown</Badge>}
      {failures > 0 && <Badge>{count(failures, "failure")}</Badge>}
    </>
  );
}

function Row({ session }: { session: IndexedSession }): ReactNode {
  const { id, title = id, error, startedAt, activeAt, models, inputTokens, outputTokens } = session;
  return (
    <tr>
      <th scope="row">
        <div className="heading">
          <a className="name clipped" href={sessionHref(id, error ? "verify" : "conversation")} title={plain(title)}>
            <bdi>{plain(title)}</bdi>
          </a>
          <Flags session={session} />
        </div>
        <SessionFacts session={session} />
      </th>
      <td className="optional muted clipped" title={plain(models.join(", "))}>
        <bdi>{plain(models[0] ?? "")}</bdi>
        {models.length > 1 && ` +${models.length - 1}`}
      </td>
      <td className="figure optional muted" title={`Started ${dateTime(startedAt)}`}>
        {dateTime(activeAt).slice(0, -3)}
      </td>
      <td className="figure optional">{inputTokens > 0 && compact(inputTokens + outputTokens)}</td>
      <td className="figure">
        <Cost of={session} />
      </td>
    </tr>
  );
}

export function SessionTable({ sessions }: { sessions: IndexedSession[] }): ReactNode {
  return (
    <table className="listing">
      <thead>
        <tr>
          <th>Session</th>
          <th className="optional model">Model</th>
          <th className="figure optional time">Last active (UTC)</th>
          <th className="figure optional">Tokens</th>
          <th className="figure">Cost</th>
        </tr>
      </thead>
      <tbody>
        {sessions.map((session) => (
          <Row key={session.uid} session={session} />
        ))}
      </tbody>
    </table>
  );
}
