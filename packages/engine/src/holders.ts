import type { LedgerStore, Place, SessionInfo } from "@runledger/ledger";

/** The sessions, deleted ones included, that hold an event: first the one that recorded it, then the forks that inherit it. */
export async function holdersOf(store: LedgerStore, [uid, seq]: Place): Promise<SessionInfo[]> {
  const owner = await store.findSession({ uid });
  const holders = owner ? [owner] : [];
  for (const holder of holders) {
    for (const fork of await store.forks(holder.uid)) if ((fork.parent?.seq ?? 0) >= seq) holders.push(fork);
  }
  return holders;
}
