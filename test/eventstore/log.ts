import { EventEmitter } from "node:events";

export const MAX_APPEND_BYTES = 1024 * 1024;
const SOFT_DELETED = Number.MAX_SAFE_INTEGER;

export const sizeOf = (events) =>
  events.reduce((sum, { type, data, metadata }) => sum + 2 * type.length + data.length + metadata.length, 0);

/** EventStoreDB's storage, as its documentation describes it. */
export class Log extends EventEmitter {
  /** `$all`, which shows truncated and deleted events until a scavenge. */
  all = [];
  #streams = new Map();
  #end = 0;

  constructor() {
    super();
    this.setMaxListeners(0);
  }

  /** Gives `{ last }` if the events are stored, now or before, and otherwise `{ current }`. */
  append(stream, expected, events) {
    const stored = this.#streams.get(stream) ?? [];
    const current = stored.at(-1)?.revision ?? -1;
    const deleted = this.#cut(stream) === SOFT_DELETED;
    const at = expected === "no_stream" ? -1 : expected;
    // Only ids are compared. Without an exact revision the server promises nothing, so here it recognises nothing.
    if (typeof at === "number" && at < current) {
      const same = stored.filter(({ revision, id }) => events[revision - at - 1]?.id === id);
      if (same.length === events.length) return { last: same.at(-1) };
    }
    const allowed =
      at === "any" || at === current || (at === -1 && deleted) || (at === "exists" && current >= 0 && !deleted);
    if (!allowed) return { current };
    for (const [index, event] of events.entries()) {
      const recorded = { ...event, stream, revision: current + 1 + index, position: this.#end };
      this.#end += 100 + event.data.length;
      stored.push(recorded);
      this.all.push(recorded);
    }
    this.#streams.set(stream, stored);
    if (deleted) this.#setCut(stream, current + 1);
    this.emit("appended");
    return { last: stored.at(-1) };
  }

  /** `undefined` for a stream that does not exist or was deleted. */
  read(stream, from, backwards, count) {
    const cut = this.#cut(stream);
    if (cut === SOFT_DELETED) return undefined;
    const visible = this.#streams.get(stream)?.filter(({ revision }) => revision >= cut);
    return visible && slice(visible, (event) => event.revision, from, backwards, count);
  }

  readAll(from, backwards, count) {
    return slice(this.all, (event) => event.position, from, backwards, count);
  }

  softDelete(stream) {
    this.#setCut(stream, SOFT_DELETED);
  }

  /** Removes what is truncated or deleted, except the last event of each stream. */
  scavenge() {
    for (const [stream, events] of this.#streams) {
      const cut = stream.startsWith("$$") ? Infinity : this.#cut(stream);
      this.#streams.set(
        stream,
        events.filter((event) => event.revision >= cut || event === events.at(-1)),
      );
    }
    const kept = new Set([...this.#streams.values()].flat());
    this.all = this.all.filter((event) => kept.has(event));
  }

  /** Goes back to when `$all` had this many events, as restoring a backup does. */
  rollBack(length) {
    const lost = new Set(this.all.splice(length));
    this.#end = [...lost][0].position;
    for (const [stream, events] of this.#streams) {
      const kept = events.filter((event) => !lost.has(event));
      if (kept.length > 0) this.#streams.set(stream, kept);
      else this.#streams.delete(stream);
    }
  }

  metadataOf(stream) {
    const last = this.#streams.get(`$$${stream}`)?.at(-1);
    return last ? JSON.parse(Buffer.from(last.data).toString()) : {};
  }

  /** Appends one JSON event, as another client would. */
  put(stream, type, value) {
    const data = new TextEncoder().encode(JSON.stringify(value));
    this.append(stream, "any", [
      { id: crypto.randomUUID(), type, contentType: "application/json", data, metadata: new Uint8Array() },
    ]);
  }

  #cut(stream) {
    return this.metadataOf(stream).$tb ?? 0;
  }

  #setCut(stream, $tb) {
    this.put(`$$${stream}`, "$metadata", { ...this.metadataOf(stream), $tb });
  }
}

function slice(events, placeOf, from, backwards, count) {
  if (backwards)
    return events
      .filter((event) => placeOf(event) <= from)
      .slice(-count)
      .reverse();
  return events.filter((event) => placeOf(event) >= from).slice(0, count);
}
