import { setTimeout as sleep } from "node:timers/promises";
import { hasCode } from "@runledger/events";
import type { Change, ChangeReader, Watch } from "./store.ts";

/** A store's list of the sessions that have grown since a watcher was last told. */
export interface DirtyList {
  /** Up to `limit` of them, each with its head's seq. */
  marked(limit: number): Promise<Change[]>;
  /** Takes off the list those that have not grown further, and gives each a number above all earlier ones. */
  clear(changes: readonly Change[]): Promise<void>;
  /**
   * A page of the sessions whose `place` is above `after`, in that order: of those on the list by their row, or of those
   * that were taken off it by their number.
   */
  page(of: "marked" | "cleared", after: number, limit: number): Promise<Placed[]>;
}

/** `seq` is the head's, or 0 for a deleted session. `extent` is that of its last stored event. */
export interface Placed extends Change {
  place: number;
  extent: number;
}

const PAGE = 500;

/** `LedgerStore.watch` for a store that keeps such a list. */
export async function pollChanges(list: DirtyList, { pollMs, signal, deliver }: Watch): Promise<void> {
  while (!signal.aborted) {
    const changes = await list.marked(PAGE);
    if (changes.length > 0) {
      await deliver(changes);
      await list.clear(changes);
    }
    if (changes.length < PAGE) await sleep(pollMs, undefined, { signal }).catch(() => undefined);
  }
}

/** `LedgerStore.changes` for the same. The list is read first, so that a session which leaves it meanwhile is not missed. */
export async function readChanges(list: DirtyList, { from, deliver, takeOver }: ChangeReader): Promise<void> {
  const changesOf = (page: Placed[]): Change[] => page.map(({ uid, seq }) => ({ uid, seq }));
  for await (const page of pagesOf(list, "marked", 0)) {
    await deliver(changesOf(page));
    if (!takeOver) continue;
    await takeOver(changesOf(page));
    await list.clear(page.map(({ uid, extent }) => ({ uid, seq: extent }))).catch((error: unknown) => {
      // A ledger that this process cannot write keeps its list.
      if (!hasCode(error, "store_failed")) throw error;
    });
  }
  for await (const page of pagesOf(list, "cleared", Number(from) || 0))
    await deliver(changesOf(page), String(page.at(-1)?.place));
}

async function* pagesOf(list: DirtyList, of: "marked" | "cleared", start: number): AsyncGenerator<Placed[], void> {
  for (let after = start; ; ) {
    const page = await list.page(of, after, PAGE);
    if (page.length > 0) yield page;
    if (page.length < PAGE) return;
    after = page.at(-1)?.place ?? after;
  }
}
