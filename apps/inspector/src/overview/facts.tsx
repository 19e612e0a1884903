import type { IndexedSession } from "@runledger/runtime";
import type { ReactNode } from "react";
import { sessionHref } from "../shell/route.ts";
import { plain } from "../ui/text.tsx";

const SHOWN_METADATA = 3;

function Relative({ id }: { id: string | undefined }): ReactNode {
  if (id === undefined) return "another session";
  return (
    <a href={sessionHref(id)}>
      <bdi>{plain(id)}</bdi>
    </a>
  );
}

/** The line under a session's title: which one it is, and where it comes from. */
export function SessionFacts({ session }: { session: IndexedSession }): ReactNode {
  const { id, title, format, project, metadata, forkedFrom, spawnedBy, thread } = session;
  const labels = Object.entries(metadata).filter(([key, value]) => key !== "project" && typeof value !== "object");
  return (
    <p className="muted dotted clipped">
      {project && (
        <span title={plain(project)}>
          <bdi>{plain(project.split(/[\\/]/).findLast(Boolean) ?? project)}</bdi>
        </span>
      )}
      {format && <span>{plain(format)}</span>}
      {title !== undefined && (
        <span>
          <bdi>{plain(id)}</bdi>
        </span>
      )}
      {forkedFrom && (
        <span>
          Fork of <Relative id={forkedFrom.session} /> at #{forkedFrom.seq}
        </span>
      )}
      {spawnedBy !== undefined && (
        <span>
          {thread === undefined ? "Subagent" : "Thread"} of <Relative id={spawnedBy} />
        </span>
      )}
      {labels.slice(0, SHOWN_METADATA).map(([key, value]) => (
        <span key={key}>
          <bdi>{plain(`${key}: ${value}`.slice(0, 200))}</bdi>
        </span>
      ))}
    </p>
  );
}
