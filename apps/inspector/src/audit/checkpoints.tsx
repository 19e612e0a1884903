import type { ReactNode } from "react";
import { Blocks } from "../context/blocks.tsx";
import { usePages, useRead } from "../data/queries.ts";
import type { Checkpoint, Messages, SessionDetail } from "../data/types.ts";
import { change, useRoute, viewHref } from "../shell/route.ts";
import { Badge, Facts, SeqLink } from "../ui/bits.tsx";
import { dateTime, number, shrinkage } from "../ui/format.ts";
import { Passage } from "../ui/passage.tsx";
import { Await, Empty, More } from "../ui/states.tsx";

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

function Chosen({ id, checkpoints }: { id: string; checkpoints: Checkpoint[] }): ReactNode {
  const { seq } = useRoute();
  const checkpoint = checkpoints.findLast((each) => seq === undefined || each.seq === seq);
  if (!checkpoint && seq) return <Empty title="There is no such checkpoint">Event #{seq} is not one.</Empty>;
  if (!checkpoint) return <Empty title="No checkpoints">Nothing in this session has been replaced by a summary.</Empty>;
  const { status, verified, method, reason, time, keep = [] } = checkpoint;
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
          {verified && <Badge tone="good">✓ source hash matches</Badge>}
          {!verified && status !== "erased" && <Badge tone="bad">✕ source hash differs</Badge>}
          <span className="grow" />
          <a href={viewHref("context", { seq: checkpoint.seq })}>What the model saw next</a>
        </header>
        <Facts facts={facts} />
      </div>
      <div key={checkpoint.id} className="sides">
        <Summary checkpoint={checkpoint} />
        <Range id={id} checkpoint={checkpoint} />
      </div>
    </>
  );
}

export function Checkpoints({ session: { id } }: { session: SessionDetail }): ReactNode {
  const query = useRead<{ checkpoints: Checkpoint[] }>(id, "checkpoints");
  return (
    <div className="page">
      <Await query={query}>{({ checkpoints }) => <Chosen id={id} checkpoints={checkpoints} />}</Await>
    </div>
  );
}
