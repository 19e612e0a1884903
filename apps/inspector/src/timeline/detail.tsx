import type { ReactNode } from "react";
import { ErasedNote } from "../audit/erasures.tsx";
import { useRead } from "../data/queries.ts";
import type { Part, RawEvent, RuntimeEvent } from "../data/types.ts";
import { change, viewHref } from "../shell/route.ts";
import { readableArguments } from "../ui/arguments.ts";
import { Badge, Facts, SeqLink } from "../ui/bits.tsx";
import { bytes, dateTime, json, number } from "../ui/format.ts";
import { Passage } from "../ui/passage.tsx";
import { Await, Empty } from "../ui/states.tsx";
import { plain, RefLink } from "../ui/text.tsx";

const archived = (eventId: string): string => `ledger://archive/${eventId}`;
const MAX_LISTED = 200;

function PartView({ part, event }: { part: Part; event: RuntimeEvent }): ReactNode {
  if (part.type === "text") return <Passage text={part.text} lines={24} code={event.type === "tool.finished"} />;
  return (
    <div className="part">
      <h3>
        {part.type} {part.type === "call" && <code>{plain(part.name)}</code>}
      </h3>
      {part.type === "reasoning" && <Passage text={part.text} />}
      {part.type === "call" && <Passage text={readableArguments(part.arguments)} code />}
      {part.type === "url" && <Passage text={part.url} code />}
      {part.type === "opaque" && <Passage text={json(part.data)} code />}
      {part.type === "media" && (
        <RefLink to={archived(event.id)}>{plain(`Open ${part.mediaType}, ${bytes(part.bytes)}`)}</RefLink>
      )}
    </div>
  );
}

function Pruned({ items }: Pick<Extract<RuntimeEvent, { type: "context.pruned" }>["payload"], "items">): ReactNode {
  return (
    <>
      {items.slice(0, MAX_LISTED).map(({ seq, eventId, reason, bytes: size }) => (
        <p key={`${seq} ${reason}`} className="dotted">
          <SeqLink seq={seq} />
          <span>{reason}</span>
          <span>{bytes(size)}</span>
          <span>
            <RefLink to={/arguments|opaque/.test(reason) ? `ledger://history/${seq}` : archived(eventId)}>
              Open original
            </RefLink>
          </span>
        </p>
      ))}
      {items.length > MAX_LISTED && (
        <p className="muted">and {number(items.length - MAX_LISTED)} more, in the payload below</p>
      )}
    </>
  );
}

/** A readable form of the payload, for the event types that have a better one than JSON. */
function readable(event: RuntimeEvent): ReactNode {
  if (event.type === "context.compacted") return <Passage text={event.payload.summary} lines={24} />;
  if (event.type === "context.pruned") return <Pruned items={event.payload.items} />;
  if (!("content" in event.payload)) return undefined;
  const { content } = event.payload;
  const parts: Part[] = typeof content === "string" ? [{ type: "text", text: content }] : content;
  // biome-ignore lint/suspicious/noArrayIndexKey: an event's parts never change
  return parts.map((part, index) => <PartView key={index} part={part} event={event} />);
}

function Onward({ event: { type, seq, id, erased } }: { event: RawEvent }): ReactNode {
  if (type === "context.compacted") return <a href={viewHref("checkpoints", { seq })}>Open the checkpoint</a>;
  if (type === "tool.finished") return !erased && <RefLink to={archived(id)}>Open in the archive</RefLink>;
  const isExchange = type === "model.requested" || type === "model.responded";
  return isExchange && <a href={viewHref("context", { seq })}>What the model saw</a>;
}

function Event({ id, event }: { id: string; event: RawEvent }): ReactNode {
  // This page knows the payload's shape only for version 1 of the built-in event types.
  const isKnown = !event.erased && event.version === 1 && /^(user|system|model|tool|context)\./.test(event.type);
  const body = isKnown && !event.ignorable ? readable(event as RuntimeEvent) : undefined;
  const facts = {
    Stored: `${dateTime(event.time)} UTC`,
    "At source": event.sourceTime && `${dateTime(event.sourceTime)} UTC`,
    Actor: event.actor && plain(event.actor),
    Key: event.key && plain(event.key),
    Id: <code>{event.id}</code>,
    "Caused by": event.causedBy && <code>{plain(event.causedBy)}</code>,
    Hash: <code>{event.hash}</code>,
    Previous: <code>{event.prev}</code>,
  };
  return (
    <div className="stack">
      <p className="bar">
        {event.imported && <Badge>imported</Badge>}
        <Onward event={event} />
      </p>
      {event.erased ? (
        <ErasedNote id={id} seq={event.seq} />
      ) : (
        <>
          {body && <div className="stack">{body}</div>}
          <details open={!body}>
            <summary>Payload as JSON</summary>
            <Passage text={json(event.payload)} lines={40} code />
          </details>
        </>
      )}
      <Facts facts={facts} wide />
    </div>
  );
}

export function EventDetail({ id, seq }: { id: string; seq: number }): ReactNode {
  const query = useRead<{ events: RawEvent[] }>(id, "events", { from: seq, to: seq }, { settled: true, keep: true });
  const event = query.data?.events[0];
  const close = (): void => {
    document.querySelector<HTMLElement>("[role=listbox]")?.focus();
    change({ seq: undefined });
  };
  return (
    <section className="card detail" aria-label="Event" aria-busy={query.isPlaceholderData}>
      <header className="bar spread">
        <h2>
          #{event?.seq ?? seq} {event && plain(event.type)}
        </h2>
        <button type="button" className="quiet" onClick={close}>
          Close
        </button>
      </header>
      <Await query={query}>
        {() => (event ? <Event key={event.id} id={id} event={event} /> : <Empty title="There is no such event" />)}
      </Await>
    </section>
  );
}
