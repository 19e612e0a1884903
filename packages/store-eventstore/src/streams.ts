import { randomUUID } from "node:crypto";
import type { EventData, JSONType, RecordedEvent, ResolvedEvent, StreamingRead } from "@eventstore/db-client";
import { RunledgerError } from "@runledger/events";
import * as z from "zod";
import { type Connection, errorTypeOf } from "./connection.ts";

/** The revision of a stream that has no events. */
export const EMPTY = -1;
export const PAGE_BYTES = 512 * 1024;
const SCAN_EVENTS = 2000;
const PARALLEL_CALLS = 16;

const streamMetadata = z.looseObject({ $tb: z.number().optional() });

/** An event to append: bytes, or a value that is stored as JSON. */
export interface Outgoing {
  type: string;
  data: Uint8Array | JSONType;
}

export interface Incoming {
  stream: string;
  revision: number;
  type: string;
  data: unknown;
}

export function incoming({ streamId, revision, type, data }: RecordedEvent): Incoming {
  return { stream: streamId, revision: Number(revision), type, data };
}

export function damaged({ stream, revision }: Pick<Incoming, "stream" | "revision">): RunledgerError {
  return new RunledgerError(
    "ledger_damaged",
    `Event ${revision} of the stream ${stream} is missing, or is not as runledger wrote it. Restore a backup.`,
  );
}

export function parse<T>(schema: z.ZodType<T>, event: Incoming): T {
  const parsed = schema.safeParse(event.data);
  if (!parsed.success) throw damaged(event);
  return parsed.data;
}

/** Maps in order, a few calls at a time. */
export async function inParallel<T, R>(items: readonly T[], call: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  for (let at = 0; at < items.length; at += PARALLEL_CALLS) {
    results.push(...(await Promise.all(items.slice(at, at + PARALLEL_CALLS).map(call))));
  }
  return results;
}

/** One ledger's streams, named without their prefix. */
export class Streams {
  readonly connection: Connection;

  constructor(connection: Connection) {
    this.connection = connection;
  }

  /** A prefix has no dot, so no ledger's names start with another's. */
  fullName(stream: string): string {
    return `${this.connection.location.prefix}.${stream}`;
  }

  /** Up to `count` events, and fewer once they fill a page. A missing stream has none. */
  read(stream: string, from: number | "end", count: number): Promise<Incoming[]> {
    return this.#read(this.fullName(stream), from, count);
  }

  async #read(name: string, from: number | "end", count: number): Promise<Incoming[]> {
    const where =
      from === "end" ? ({ fromRevision: from, direction: "backwards" } as const) : { fromRevision: BigInt(from) };
    const events = await this.connection.call((client, options, abandoned) =>
      collect(client.readStream(name, { ...options, ...where, maxCount: count }), count, abandoned),
    );
    return events.map(incoming);
  }

  /** The commit position of the server's last event. */
  async endOfAll(stop: AbortSignal): Promise<bigint> {
    const last = { fromPosition: "end", direction: "backwards", maxCount: 1 } as const;
    const [event] = await this.connection.call(
      (client, options, abandoned) => collect(client.readAll({ ...options, ...last }), 1, abandoned),
      stop,
    );
    return event?.position?.commit ?? 0n;
  }

  async last(stream: string): Promise<Incoming | undefined> {
    return (await this.read(stream, "end", 1))[0];
  }

  /** An event that another points to, and which must therefore exist. */
  async at(stream: string, revision: number): Promise<Incoming> {
    const [event] = await this.read(stream, revision, 1);
    if (event?.revision !== revision) throw damaged({ stream: this.fullName(stream), revision });
    return event;
  }

  /** Every event from a revision on, of a stream of JSON events. */
  async *scan(stream: string, from = 0): AsyncGenerator<Incoming, void> {
    for (let next = from; ; ) {
      const page = await this.read(stream, next, SCAN_EVENTS);
      yield* page;
      const last = page[SCAN_EVENTS - 1];
      if (!last) return;
      next = last.revision + 1;
    }
  }

  /** Appends only at exactly that revision. Retries keep the event ids, so the server recognises a repeat. */
  appendAt(stream: string, revision: number, events: readonly Outgoing[]): Promise<boolean> {
    const batch = events.map(withId);
    const expectedRevision = revision === EMPTY ? "no_stream" : BigInt(revision);
    return this.connection.call(async (client, options) => {
      try {
        return (await client.appendToStream(this.fullName(stream), batch, { ...options, expectedRevision })).success;
      } catch (error) {
        if (errorTypeOf(error) === "wrong-expected-version") return false;
        throw error;
      }
    });
  }

  /** Appends at any revision, and returns the one it got. Only for events where a duplicate does no harm. */
  add(stream: string, event: Outgoing): Promise<number> {
    const batch = [withId(event)];
    return this.connection.call(async (client, options) =>
      Number((await client.appendToStream(this.fullName(stream), batch, options)).nextExpectedRevision),
    );
  }

  /** Hides the events before a revision, and lets a scavenge remove them. Access lists on the stream are kept. */
  async dropBefore(stream: string, revision: number): Promise<void> {
    const name = `$$${this.fullName(stream)}`;
    const [event] = await this.#read(name, "end", 1);
    const metadata = event ? parse(streamMetadata, event) : {};
    if ((metadata.$tb ?? 0) >= revision) return;
    const batch = [withId({ type: "$metadata", data: { ...metadata, $tb: revision } })];
    await this.connection.call((client, options) => client.appendToStream(name, batch, options));
  }
}

async function collect(
  reading: StreamingRead<ResolvedEvent>,
  count: number,
  abandoned: AbortSignal,
): Promise<RecordedEvent[]> {
  const cancel = (): void => void reading.cancel().catch(() => undefined);
  // An error may still come once the loop has been left.
  reading.on("error", () => undefined);
  abandoned.addEventListener("abort", cancel);
  const page: RecordedEvent[] = [];
  let bytes = 0;
  try {
    for await (const { event } of reading) {
      // Once the page is full the rest is read and dropped, or the cancelled call would never end.
      if (!event || bytes >= PAGE_BYTES) continue;
      page.push(event);
      bytes += event.data instanceof Uint8Array ? event.data.length : 0;
      if (bytes >= PAGE_BYTES && page.length < count) cancel();
    }
  } catch (error) {
    if (errorTypeOf(error) !== "stream-not-found") throw error;
  }
  return page;
}

/** Builds the event itself, because the client's `binaryEvent` copies its data a byte at a time. */
function withId({ type, data }: Outgoing): EventData {
  const id = randomUUID();
  return data instanceof Uint8Array
    ? { id, type, contentType: "application/octet-stream", data, metadata: undefined }
    : { id, type, contentType: "application/json", data, metadata: undefined };
}
