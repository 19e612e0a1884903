import { type PendingErasure, sessionOf } from "@runledger/engine";
import { hasCode, interpret, type RawEvent, type RuntimeEvent } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import { trustedCursors } from "@runledger/projections";
import { ifDeleted, liveHolders, SpawnedSessions } from "../family.ts";
import { Quotes } from "./quotes.ts";
import type { EraseServices } from "./services.ts";

/** An event, and a session that holds it. */
export interface Located {
  session: string;
  seq: number;
  id: string;
  type: string;
}

/** Looks for what repeats a payload, in the sessions that hold it and in their threads and subagents. */
export class QuoteSearch {
  readonly quotedBy: Located[] = [];
  readonly #engine: EraseServices;
  readonly #note: PendingErasure;
  readonly #quotes: Quotes | undefined;
  readonly #spawnedSessions: SpawnedSessions;
  /** The seq of the message that the event is a caller's revision of. */
  readonly #original: number | undefined;
  /** How far the events have been read, by the uid of the session that recorded them. */
  readonly #readThrough = new Map<string, number>();
  /** The requests and the tools that have no outcome yet. */
  readonly #open = new Map<string, Located>();
  /** The sessions that hold the payload, or something that repeats it. */
  readonly #reached = new Set<string>();

  constructor(engine: EraseServices, note: PendingErasure, event: RuntimeEvent) {
    this.#engine = engine;
    this.#note = note;
    this.#quotes = event.erased ? undefined : new Quotes(event.payload);
    this.#original = event.type === "message.revised" ? event.payload.replaces : undefined;
    this.#spawnedSessions = new SpawnedSessions(engine.events);
  }

  /** What had no outcome yet in a session that has seen the payload. That outcome may still repeat it. */
  get underWay(): Located[] {
    return [...this.#open.values()].filter(({ session }) => this.#reached.has(session));
  }

  /** Reads what has been recorded since the last call. In a session that holds the event, damage stops it. */
  async run(): Promise<void> {
    const engine = this.#engine;
    const holders = await liveHolders(engine.events, this.#note.root);
    const relatives = new Map(holders.map(({ info }) => [info.uid, info]));
    for (const log of holders) {
      this.#reached.add(log.name);
      await this.#readHolder(log).catch(ifDeleted(undefined));
      const { info } = await sessionOf(engine.events, log).catch(ifDeleted(log));
      relatives.set(info.uid, info);
    }
    if (!this.#quotes) return;
    await this.#spawnedSessions.update();
    for (const info of relatives.values()) {
      for (const spawned of this.#spawnedSessions.of(info)) relatives.set(spawned.uid, spawned);
      if (holders.some(({ uid }) => uid === info.uid)) continue;
      try {
        await this.#read(await engine.events.open(info), false);
      } catch (error) {
        if (!hasCode(error, "ledger_damaged") && !hasCode(error, "unknown_event")) ifDeleted(undefined)(error);
        else {
          const message = `It could not be searched to its end for what quotes the erased event: ${error.message}`;
          engine.notify({ level: "warning", code: "not-searched", session: info.name, message });
        }
      }
    }
  }

  async #readHolder(log: SessionLog): Promise<void> {
    await trustedCursors(this.#engine.stores.projections, log);
    await this.#read(log, true);
  }

  /** What a relative has recorded is read only once. */
  async #read(log: SessionLog, holds: boolean): Promise<void> {
    for (const { uid, from, to } of log.segments) {
      for await (const raw of log.read({ from: (this.#readThrough.get(uid) ?? from - 1) + 1, to })) {
        this.#readThrough.set(uid, raw.seq);
        const event = interpret(raw, log.name);
        const located = { session: log.name, seq: raw.seq, id: raw.id, type: raw.type };
        if (event) this.#track(event, located);
        if (!this.#repeats(raw, event, holds)) continue;
        this.quotedBy.push(located);
        this.#reached.add(log.name);
      }
    }
  }

  #repeats({ id, seq, payload }: RawEvent, event: RuntimeEvent | undefined, holds: boolean): boolean {
    const { eventId, target } = this.#note;
    if (!this.#quotes || id === eventId) return false;
    if (event?.type === "payload.erased") return this.#quotes.foundIn({ reason: event.payload.reason });
    // An earlier message that shares words is their source, not a quotation. A revision or an unfitted request is a
    // copy.
    const isVersion =
      seq === this.#original ||
      event?.type === "message.revised" ||
      (event?.type === "model.requested" && event.payload.unfitted !== undefined);
    return !holds || seq > target[1] || isVersion ? this.#quotes.foundIn(payload) : this.#quotes.copiedIn(payload);
  }

  #track({ type, payload, session, imported }: RuntimeEvent, located: Located): void {
    if (imported) return;
    if (type === "model.requested" && payload.purpose === "agent") this.#open.set(session, located);
    else if ((type === "model.responded" || type === "model.failed") && payload.purpose !== "summary")
      this.#open.delete(session);
    else if (type === "tool.started" || type === "tool.finished") {
      const key = `${session} ${payload.call?.eventId} ${payload.call?.index}`;
      if (type === "tool.started") this.#open.set(key, located);
      else this.#open.delete(key);
    }
  }
}
