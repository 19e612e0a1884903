import type { EventType, RawEvent, Session } from "@runledger/runtime";

export interface PageRequest {
  from: number;
  to: number;
  types?: readonly EventType[];
  limit: number;
  /** Of the events' JSON. A page holds its first event whatever its size. */
  maxBytes: number;
}

export interface EventPage {
  events: RawEvent[];
  /** The seq at which the next page starts: its `from`, or going backwards its `to`. */
  next?: number;
}

/** A filter that matches little must not make one request read a whole long session. */
const MAX_SCANNED = 20_000;

const bytesOf = (event: RawEvent): number => Buffer.byteLength(JSON.stringify(event));

function isOver({ limit, maxBytes }: PageRequest, count: number, bytes: number): boolean {
  return count > limit || (count > 1 && bytes > maxBytes);
}

export async function pageForwards(session: Session, request: PageRequest): Promise<EventPage> {
  const { from, types } = request;
  const to = Math.min(request.to, from + (types ? MAX_SCANNED : request.limit) - 1);
  const events: RawEvent[] = [];
  let bytes = 0;
  try {
    for await (const event of session.events({ from, to, types, raw: true })) {
      bytes += bytesOf(event);
      if (isOver(request, events.length + 1, bytes)) return { events, next: event.seq };
      events.push(event);
    }
  } catch (error) {
    // The sound events before a damaged one are served, and the next page meets it again.
    const last = events.at(-1);
    if (!last) throw error;
    return { events, next: last.seq + 1 };
  }
  return { events, next: to < request.to ? to + 1 : undefined };
}

/**
 * The ledger reads only forwards, so this reads earlier and earlier ranges, doubling their size, until the page is
 * full.
 */
export async function pageBackwards(session: Session, request: PageRequest): Promise<EventPage> {
  const { types } = request;
  const floor = Math.max(request.from, request.to - (types ? MAX_SCANNED : request.limit) + 1);
  const events: RawEvent[] = [];
  let bytes = 0;
  for (let to = request.to, span = 16; to >= floor; to -= span, span *= 2) {
    const run: { event: RawEvent; bytes: number }[] = [];
    let next: number | undefined;
    for await (const event of session.events({ from: Math.max(floor, to - span + 1), to, types, raw: true })) {
      const size = bytesOf(event);
      run.push({ event, bytes: size });
      bytes += size;
      while (run[0] && isOver(request, events.length + run.length, bytes)) {
        next = run[0].event.seq;
        bytes -= run[0].bytes;
        run.shift();
      }
    }
    events.push(...run.reverse().map(({ event }) => event));
    if (next !== undefined) return { events, next };
  }
  return { events, next: floor > request.from ? floor - 1 : undefined };
}
