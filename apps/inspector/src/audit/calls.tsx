import type { ReactNode } from "react";
import { type Pages, usePages } from "../data/queries.ts";
import type { SessionDetail, UnknownCall, UnknownCalls } from "../data/types.ts";
import { readableArguments } from "../ui/arguments.ts";
import { Badge, Facts, SeqLink } from "../ui/bits.tsx";
import { count, number } from "../ui/format.ts";
import { Await, Empty, More } from "../ui/states.tsx";
import { Passage, plain } from "../ui/text.tsx";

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

export function Calls({ session: { id } }: { session: SessionDetail }): ReactNode {
  const query = useCalls(id);
  return (
    <div className="page narrow">
      <Await query={query}>
        {({ pages }) =>
          pages[0]?.total ? (
            <>
              <p>
                <b>
                  {number(pages[0].unsettled)} of {count(pages[0].total, "call")} still unsettled.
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
          ) : (
            <Empty title="No unknown outcomes">Every tool call that was started has a recorded outcome.</Empty>
          )
        }
      </Await>
    </div>
  );
}
