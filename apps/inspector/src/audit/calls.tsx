import { type ReactNode, useState } from "react";
import { type Pages, usePages, useRead } from "../data/queries.ts";
import type { RuntimeEvent, SessionDetail, UnknownCall, UnknownCalls } from "../data/types.ts";
import { readableArguments } from "../ui/arguments.ts";
import { Badge, Facts, SeqLink } from "../ui/bits.tsx";
import { count, dateTime, number } from "../ui/format.ts";
import { Passage } from "../ui/passage.tsx";
import { Await, Empty, Failure, More, Stopped } from "../ui/states.tsx";
import { plain } from "../ui/text.tsx";

const STATES = { open: "no outcome recorded", unknown: "recorded as unknown", settled: "settled" };

/** A call's arguments. Those that are long come cut, and are read from their event when asked for. */
function Arguments({ id, call }: { id: string; call: UnknownCall }): ReactNode {
  const [enabled, setEnabled] = useState(false);
  const range = { from: call.seq, to: call.seq };
  const { data, error } = useRead<{ events: RuntimeEvent[] }>(id, "events", range, { settled: true, enabled });
  const [event] = data?.events ?? [];
  const content = event?.type === "model.responded" ? event.payload.content : [];
  const parts = typeof content === "string" ? [] : content.filter((part) => part.type === "call");
  const text = parts[call.index]?.arguments ?? call.arguments;
  if (error) return <Failure error={error} />;
  if (call.erased) return <p className="muted">The call was erased, and its arguments with it.</p>;
  const shown =
    text.length < call.argumentsLength ? { text, length: call.argumentsLength } : { text: readableArguments(text) };
  return <Passage {...shown} onMore={() => setEnabled(true)} code />;
}

function Settlement({ call: { settlement, outcome } }: { call: UnknownCall }): ReactNode {
  if (!settlement) return null;
  const { actor, time, text, length } = settlement;
  return (
    <div className="settlement">
      <p>
        <b>Settled as {outcome}</b> {actor && `by ${plain(actor)} `}at {dateTime(time)} UTC
      </p>
      <Passage text={text} />
      {text.length < length && (
        <p className="muted more">The last {count(length - text.length, "character")} are in its event.</p>
      )}
    </div>
  );
}

function Call({ id, call }: { id: string; call: UnknownCall }): ReactNode {
  const link = (seq: number | undefined): ReactNode => seq && <SeqLink seq={seq} />;
  const facts = {
    Called: link(call.seq),
    Started: link(call.startedSeq),
    "Recorded as unknown": link(call.unknownSeq),
    Settled: link(call.settledSeq),
    "Idempotency key": <code>{plain(call.idempotencyKey)}</code>,
  };
  return (
    <li className="card">
      <header className="bar">
        <h2>{plain(call.name) || "A call"}</h2>
        <Badge tone={call.state === "settled" ? "info" : "warn"}>{STATES[call.state]}</Badge>
        {call.foreign && <Badge>imported or inherited, so never run here</Badge>}
      </header>
      <div className="inset">
        <Arguments id={id} call={call} />
      </div>
      <Settlement call={call} />
      <Facts facts={facts} />
    </li>
  );
}

function List({ id, query, pages }: { id: string; query: Pages<UnknownCalls>; pages: UnknownCalls[] }): ReactNode {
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
        {unsettled > 0 && "An unsettled call may have taken effect, or may still be running."}
      </p>
      <ol className="calls">
        {pages
          .flatMap(({ calls }) => calls)
          .map((call) => (
            <Call key={`${call.seq} ${call.index}`} id={id} call={call} />
          ))}
      </ol>
      <More query={query} text="Show more calls" />
    </>
  );
}

export function Calls({ session: { id } }: { session: SessionDetail }): ReactNode {
  const query = usePages(id, "inspect/calls", {}, ({ nextOffset }: UnknownCalls) => ({ offset: nextOffset }));
  return (
    <div className="page narrow">
      <Stopped problem={query.data?.pages[0]?.problem} />
      <Await query={query}>{({ pages }) => <List id={id} query={query} pages={pages} />}</Await>
    </div>
  );
}
