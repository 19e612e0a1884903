import { perSession, sessionNotFound } from "@runledger/engine";
import { Lock } from "@runledger/events";
import type { EventLedger, SessionLog } from "@runledger/ledger";
import { LRUCache } from "lru-cache";
import { Conversation, type Rewrite } from "./conversation.ts";
import { Outline } from "./outline.ts";
import type { Range } from "./read.ts";
import type { Thread } from "./schemas.ts";
import { Threads } from "./threads.ts";

/** A result nearly always follows its call at once. */
const NEARBY_EVENTS = 100;
const CACHE = { events: 1_000_000, idleMs: 15 * 60_000 };

/** The conversations of one store. It reads the ledger alone, and trusts no projection. */
export class Conversations {
  readonly #events: EventLedger;
  readonly #rewrite: Rewrite;
  readonly #threads: Threads;
  readonly #lockOf = perSession(() => new Lock());
  readonly #outlines = new LRUCache<string, Outline>({
    maxSize: CACHE.events,
    // Cap the size so that an oversized session is still cached, alone. Otherwise each page would replay it.
    sizeCalculation: ({ head }) => Math.min(CACHE.events, head + 1),
    ttl: CACHE.idleMs,
    ttlAutopurge: true,
  });

  constructor(events: EventLedger, rewrite: Rewrite = (event) => event) {
    this.#events = events;
    this.#rewrite = rewrite;
    this.#threads = new Threads(events, rewrite);
  }

  async open(id: string): Promise<Conversation> {
    return this.#on(await this.#log(id));
  }

  /**
   * The conversation as far as the events around a range tell it, which takes no pass over the session. It lacks a
   * result, a prune or a rewind that came much later.
   */
  async openNear(id: string, { from, to }: Range): Promise<Conversation> {
    const log = await this.#log(id);
    const head = await log.readableEnd();
    const outline = new Outline(Math.max(1, Math.min(head, from - NEARBY_EVENTS)));
    await outline.advance(log, Math.min(head, to + NEARBY_EVENTS));
    return new Conversation(log, outline, this.#rewrite, () => {});
  }

  /** A session's threads and subagents, each followed by its own. Those whose id lacks `prefix` are left out. */
  async threads(id: string, prefix = ""): Promise<Thread[]> {
    return this.#threads.of(await this.#log(id), prefix, (log) => this.#on(log));
  }

  async #log(id: string): Promise<SessionLog> {
    const log = await this.#events.find(id);
    if (!log) throw sessionNotFound(id);
    return log;
  }

  /** The lock lets concurrent requests share one pass over the session. */
  #on(log: SessionLog): Promise<Conversation> {
    return this.#lockOf(log).run(async () => {
      const head = await log.readableEnd();
      const kept = this.#outlines.get(log.uid);
      // A pass that fails may have applied some events, so only one that succeeds is put back.
      this.#outlines.delete(log.uid);
      const outline = kept && (await kept.isCurrent(log)) ? kept : new Outline();
      await outline.advance(log, head);
      this.#outlines.set(log.uid, outline);
      return new Conversation(log, outline, this.#rewrite, () => this.#outlines.delete(log.uid));
    });
  }
}
