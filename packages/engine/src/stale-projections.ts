import { setImmediate as nextTurn } from "node:timers/promises";
import { messageOf, RunledgerError } from "@runledger/events";
import { erasuresOf, type SessionLog } from "@runledger/ledger";
import {
  type Cursor,
  cursorOf,
  foldedSince,
  ifDamaged,
  type ProjectorId,
  trustedCursors,
} from "@runledger/projections";
import { holdersOf } from "./holders.ts";
import type { Notice } from "./notices.ts";
import { pendingOperationsOf } from "./pending-operations.ts";
import type { Projections } from "./projections.ts";
import type { Stores } from "./stores.ts";

type Cursors = readonly (Cursor & ProjectorId)[];

/**
 * An erasure or a deletion purges the projections that its own process uses. This purges any others, such as an
 * auditor's or an old copy that was put back, in the first process that opens them and meets the erasure.
 */
export class StaleProjections {
  readonly #stores: Stores;
  readonly #projections: Projections;
  readonly #notify: (notice: Notice) => void;
  readonly #isSeparate: boolean;
  /** Up to this seq, a session has no erasure that its stored projections have missed. */
  readonly #checked = new WeakMap<SessionLog, number>();
  readonly #waiting = new Set<SessionLog>();
  #running: Promise<void> = Promise.resolve();

  /** `isSeparate` says whether the projections have a location of their own. */
  constructor(stores: Stores, projections: Projections, notify: (notice: Notice) => void, isSeparate: boolean) {
    this.#stores = stores;
    this.#projections = projections;
    this.#notify = notify;
    this.#isSeparate = isSeparate;
  }

  /** For a session that is being opened. It reads only the events after its cursors. */
  async check(log: SessionLog, cursors: Cursors): Promise<void> {
    // The cursor of an old projector version never moves, so checking from there would slow every resume.
    const current = this.#isSeparate
      ? cursors
      : cursors.filter((cursor) => this.#projections.all.some(({ id }) => cursorOf([cursor], id)));
    await this.#reporting(log.name, async () => {
      if (await this.#purge(log, current, this.#checked.get(log))) await this.#scrub();
    });
  }

  /** The same for every stored projection of the session. */
  checkAll(log: SessionLog): Promise<void> {
    return this.#reporting(log.name, async () => {
      await log.head();
      if (await this.#purge(log, await trustedCursors(this.#stores.projections, log))) await this.#scrub();
    });
  }

  /** One projection has met an erasure and dropped itself. The others follow, once it has let go of its lock. */
  afterErasure(log: SessionLog): void {
    if (this.#waiting.has(log)) return;
    this.#waiting.add(log);
    this.#running = this.#running.then(() =>
      this.#reporting(log.name, async () => {
        await nextTurn();
        this.#waiting.delete(log);
        await this.#purge(log, await trustedCursors(this.#stores.projections, log));
        await this.#scrub();
      }),
    );
  }

  async dropDeleted(uids: readonly string[]): Promise<void> {
    if (uids.length === 0) return;
    await this.#reporting("", async () => {
      for (const uid of uids) await this.#projections.drop(uid);
      await this.#scrub();
    });
  }

  settled(): Promise<void> {
    return this.#running;
  }

  /** Drops what is derived from the sessions that hold a payload which one of these projections may have read. */
  async #purge(log: SessionLog, cursors: Cursors, checked = 0): Promise<boolean> {
    const { ledger, projections, work } = this.#stores;
    const [from, to] = [Math.max(checked, Math.min(...cursors.map(({ seq }) => seq))) + 1, log.seq];
    if (from > to) return false;
    const holders = new Set<string>();
    for await (const { at, seq } of erasuresOf(log, { from, to })) {
      for (const { projector, version } of cursors.filter((cursor) => cursor.seq < at)) {
        // A projection that was rebuilt after the erasure never saw the payload.
        if ((await foldedSince(projections, { projector, version, session: log.uid })) >= at) continue;
        for (const { uid } of await holdersOf(ledger, [log.ownerOf(seq), seq])) holders.add(uid);
        break;
      }
    }
    if (holders.size === 0) this.#checked.set(log, to);
    // An erasure that is under way may be about to purge these very projections.
    if (holders.size === 0 || (await pendingOperationsOf(ledger)).some(({ note }) => note.kind === "erase"))
      return false;
    for (const uid of holders) await this.#projections.drop(uid);
    await work.announce([...holders]);
    return true;
  }

  async #scrub(): Promise<void> {
    await this.#stores.projections.scrub().catch(ifDamaged([]));
  }

  /** Only a store's failure is reported here. Damage to a session is reported by the next call that reads it. */
  async #reporting(session: string, work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (error instanceof RunledgerError && error.code !== "store_failed") return;
      const message = `The projections could not be checked for erased content: ${messageOf(error)}`;
      this.#notify({ level: "warning", code: "upkeep-failed", session, message });
    }
  }
}
