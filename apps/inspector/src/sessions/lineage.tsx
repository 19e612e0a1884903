import type { ReactNode } from "react";
import type { Relative, SessionDetail } from "../data/types.ts";
import { sessionHref } from "../shell/route.ts";
import { number } from "../ui/format.ts";
import { plain } from "../ui/text.tsx";

const MAX_NAMED_FORKS = 8;

function RelativeLink({ relative: { id, deleted } }: { relative: Relative }): ReactNode {
  if (id === undefined) return deleted ? "a deleted session" : "a session out of reach";
  return (
    <a href={sessionHref(id)}>
      <bdi>{plain(id)}</bdi>
    </a>
  );
}

/** Leads to how `fork` differs from `parent`. */
function CompareLink({ fork, parent }: Record<"fork" | "parent", string | undefined>): ReactNode {
  if (fork === undefined || parent === undefined) return null;
  return (
    <>
      {" ("}
      <a href={sessionHref(fork, "diff", { base: parent })} aria-label={plain(`compare ${fork} with ${parent}`)}>
        compare
      </a>
      )
    </>
  );
}

export function Origin({ session: { id, parent, spawner } }: { session: SessionDetail }): ReactNode {
  const relative = parent ?? spawner;
  if (!relative) return null;
  return (
    <span>
      {parent ? "Fork" : "Subagent"} of <RelativeLink relative={relative} />
      {parent && ` at #${parent.seq}`}
      <CompareLink fork={id} parent={parent?.id} />
    </span>
  );
}

export function Forks({ session: { id, forks, forkCount } }: { session: SessionDetail }): ReactNode {
  if (forkCount === 0) return null;
  return (
    <span>
      Forked into{" "}
      {forks.slice(0, MAX_NAMED_FORKS).map((fork, index) => (
        <span key={fork.id}>
          {index > 0 && ", "}
          <RelativeLink relative={fork} /> at #{fork.seq}
          <CompareLink fork={fork.id} parent={id} />
        </span>
      ))}
      {forkCount > MAX_NAMED_FORKS && ` and ${number(forkCount - MAX_NAMED_FORKS)} more`}
    </span>
  );
}
