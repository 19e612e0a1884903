import type { ReactNode } from "react";
import { type Pages, usePages } from "../data/queries.ts";
import type { SessionDetail, UnknownCall, UnknownCalls } from "../data/types.ts";
import { readableArguments } from "../ui/arguments.ts";
import { Badge, Facts, SeqLink } from "../ui/bits.tsx";
import { count, number } from "../ui/format.ts";
import { Passage } from "../ui/passage.tsx";
import { Await, Empty, More, Stopped } from "../ui/states.tsx";
import { plain } from "../ui/text.tsx";

const STATES = { open: "no outcome recorded", unknown: "recorded as unknown", settled: "settled later" };

export function useCalls(id: string, enabled = true): Pages<UnknownCalls> {
  return usePages(id, "inspect/calls", {}, ({ nextOffset }: UnknownCalls) => ({ offset: nextOffset }), { enabled });
}

function Call({ call }: { call: UnknownCall }): ReactNode {
  const link = (seq: number | undefined): ReactNode => seq && <SeqLink seq={seq} />;
  const facts = {
    Called: link(call.seq),
    Started: link(call.startedSeq),
    "Recorded as unknown": link(call.unknownSeq),
    Settled: link(call.settledSeq),
    Outcome: call.outcome,
    "Idempotency key": <code>{plain(call.idempotencyKey)}</code>,
  };
  return (
    <li className="card">
      <header className="bar">
        <h2>{plain(call.name)}</h2>
        <Badge tone={call.state === "settled" ? "good" : "warn"}>{STATES[call.state]}</Badge>
        {call.foreign && <Badge>imported or inherited, so never run here</Badge>}
      </header>
      <div className="inset">
        <Passage text={readableArguments(call.arguments)} code />
      </div>
      <Facts facts={facts} />
    </li>
  );
}

function List({ query, pages }: { query: Pages<UnknownCalls>; pages: UnknownCalls[] }): ReactNode {
  const { total = 0, unsettled = 0, problem } = pages[0] ?? {};
  if (total === 0 && problem) return null;
  if (total === 0)
    return <Empty title="No unknown outcomes">Every tool call that was started has a recorded outcome.</Empty>;
  return (
    <>
      <p>
        <b>
          {number(unsettled)} of {count(total, "call")} still unsettled.
        </b>{" "}
        Each may have taken effect, or may still be running.
      </p>
      <ol className="calls">
        {pages
          .flatMap(({ calls }) => calls)
          .map((call) => (
            <Call key={`${call.seq} ${call.index}`} call={call} />
          ))}
      </ol>
      <More query={query} text="Show more calls" />
    </>
  );
}

export function Calls({ session: { id } }: { session: SessionDetail }): ReactNode {
  const query = useCalls(id);
  return (
    <div className="page narrow">
      <Stopped problem={query.data?.pages[0]?.problem} />
      <Await query={query}>{({ pages }) => <List query={query} pages={pages} />}</Await>
    </div>
  );
}
