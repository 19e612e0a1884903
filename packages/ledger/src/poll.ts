import { setTimeout as sleep } from "node:timers/promises";
import type { Change, Watch } from "./store.ts";

/** A store's list of the sessions that have grown since a watcher was last told. */
export interface DirtyList {
  /** Up to `limit` of them, each with its head's seq. */
  marked(limit: number): Promise<Change[]>;
  /** Takes off the list those that have not grown further. */
  clear(changes: readonly Change[]): Promise<void>;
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
