import type { ReactNode } from "react";
import { Blocks } from "../context/blocks.tsx";
import { usePages, useRead } from "../data/queries.ts";
import type {
  Checkpoint,
  CheckpointCheck,
  Checkpoints as CheckpointList,
  Messages,
  SessionDetail,
} from "../data/types.ts";
import { change, useSeqOr, viewHref } from "../shell/route.ts";
import { Badge, Facts, SeqLink, type Tone } from "../ui/bits.tsx";
import { dateTime, number, shrinkage } from "../ui/format.ts";
import { Passage } from "../ui/passage.tsx";
import { Await, Empty, More } from "../ui/states.tsx";
import { plain } from "../ui/text.tsx";

const CHECKS: Record<CheckpointCheck["check"], { tone: Tone; label: string } | undefined> = {
  matches: { tone: "good", label: "✓ source hash matches" },
  differs: { tone: "bad", label: "✕ source differs" },
  unchecked: { tone: "warn", label: "source not checked" },
  erased: undefined,
};

function Summary({ checkpoint }: { checkpoint: Checkpoint }): ReactNode {
  const { summary, status, files = [], calls = [] } = checkpoint;
  const lists = Object.entries({ Files: files, "Last calls": calls }).filter(([, lines]) => lines.length > 0);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <section className="card" aria-label="Summary" tabIndex={0}>
      <header>
        <h2>Summary</h2>
      </header>
      <div className="stack">
        {summary && <Passage text={summary} lines={200} />}
        {!summary && <p className="muted">{status === "erased" ? "It was erased." : "It has no readable text."}</p>}
        {lists.map(([name, lines]) => (
          <div key={name} className="part">
            <h3>{name}</h3>
            <Passage text={lines.join("\n")} code />
          </div>
        ))}
      </div>
    </section>
  );
}

function Range({ id, checkpoint: { fromSeq, throughSeq } }: { id: string; checkpoint: Checkpoint }): ReactNode {
  const range = { from: fromSeq, to: throughSeq, limit: 50 };
  const query = usePages<Messages>(id, "inspect/messages", range, ({ next }) => ({ from: next }), { settled: true });
  return (
    <section className="card range" aria-label="What it replaced">
      <header>
        <h2>
          What it replaced{" "}
          <span className="muted">
            #{fromSeq} to #{throughSeq}, as recorded
          </span>
        </h2>
      </header>
      <Await query={query}>{({ pages }) => <Blocks id={id} blocks={pages.flatMap(({ blocks }) => blocks)} />}</Await>
      <More query={query} text="Show later messages" />
    </section>
  );
}

function Chosen({
  id,
  checkpoint,
  checkpoints,
}: {
  id: string;
  checkpoint: Checkpoint;
  checkpoints: Checkpoint[];
}): ReactNode {
  const { status, method, reason, time, keep = [] } = checkpoint;
  const { data, error } = useRead<CheckpointCheck>(id, `inspect/checkpoints/${checkpoint.seq}`, {}, { settled: true });
  const [check, problem] = error ? [CHECKS.unchecked, error.message] : [data && CHECKS[data.check], data?.problem];
  const predecessor = checkpoints.find((each) => each.id === checkpoint.predecessor);
  const facts = {
    Event: <SeqLink seq={checkpoint.seq} />,
    Time: `${dateTime(time)} UTC`,
    Method: method,
    Reason: reason,
    Context: shrinkage(checkpoint),
    "Builds on": predecessor && <a href={viewHref("checkpoints", { seq: predecessor.seq })}>#{predecessor.seq}</a>,
    "Keeps verbatim": keep.length > 0 && keep.map((each) => <SeqLink key={each} seq={each} />),
  };
  return (
    <>
      <div className="card">
        <header className="bar">
          <select
            aria-label="Checkpoint"
            value={checkpoint.seq}
            onChange={({ target }) => change({ seq: target.value })}
          >
            {checkpoints.map((each, index) => (
              <option key={each.id} value={each.seq}>
                Checkpoint {number(index + 1)} of {number(checkpoints.length)}: #{each.fromSeq} to #{each.throughSeq}
              </option>
            ))}
          </select>
          <Badge tone={status === "in-force" ? "info" : status === "superseded" ? undefined : "warn"}>{status}</Badge>
          {!data && !error && <Badge>checking its source…</Badge>}
          {check && <Badge tone={check.tone}>{check.label}</Badge>}
          <span className="grow" />
          <a href={viewHref("context", { seq: checkpoint.seq })}>What the model saw next</a>
        </header>
        {problem && (
          <p className="note bad" role="alert">
            {plain(problem)} <a href={viewHref("verify")}>Verify the session</a>
          </p>
        )}
        <Facts facts={facts} />
      </div>
      <div key={checkpoint.id} className="sides">
        <Summary checkpoint={checkpoint} />
        <Range id={id} checkpoint={checkpoint} />
      </div>
    </>
  );
}

function Listed({ id, list: { checkpoints, unreadable } }: { id: string; list: CheckpointList }): ReactNode {
  const seq = useSeqOr(checkpoints.at(-1)?.seq);
  const checkpoint = checkpoints.find((each) => each.seq === seq);
  const damage = unreadable.find((each) => each.seq === seq);
  const chosen = (): ReactNode => {
    if (checkpoint) return <Chosen id={id} checkpoint={checkpoint} checkpoints={checkpoints} />;
    const title = damage ? "This checkpoint cannot be read" : "There is no such checkpoint";
    if (seq)
      return (
        <Empty title={title}>
          {!damage && `Event #${seq} is not one. `}
          {checkpoints.length > 0 && <a href={viewHref("checkpoints")}>Open the latest</a>}
        </Empty>
      );
    if (unreadable.length > 0) return null;
    return <Empty title="No checkpoints">Nothing in this session has been replaced by a summary.</Empty>;
  };
  return (
    <>
      {unreadable[0] && (
        <p className="card note bad" role="alert">
          <b>A checkpoint may be missing here, or may have lapsed.</b> {plain((damage ?? unreadable[0]).problem)}
        </p>
      )}
      {chosen()}
    </>
  );
}

export function Checkpoints({ session: { id } }: { session: SessionDetail }): ReactNode {
  const query = useRead<CheckpointList>(id, "inspect/checkpoints");
  return (
    <div className="page">
      <Await query={query}>{(list) => <Listed id={id} list={list} />}</Await>
    </div>
  );
}
