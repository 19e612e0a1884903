import type { LedgerStore, Place, SessionInfo } from "@runledger/ledger";

/** The sessions, retired or not, that hold an event: the one that recorded it, and then those that inherit it. */
export async function holdersOf(store: LedgerStore, [uid, seq]: Place): Promise<SessionInfo[]> {
  const owner = await store.findSession({ uid });
  const holders = owner ? [owner] : [];
  for (const holder of holders) {
    for (const fork of await store.forks(holder.uid)) if ((fork.parent?.seq ?? 0) >= seq) holders.push(fork);
  }
  return holders;
}

/** A live session that inherits from another, and up to which seq. */
export interface Heir {
  session: string;
  throughSeq: number;
}

/** The live sessions that inherit from this one, directly or through retired ones, other than those in `without`. */
export async function heirsOf(store: LedgerStore, uid: string, without?: ReadonlySet<string>): Promise<Heir[]> {
  const heirs: Heir[] = [];
  const pending = [{ uid, throughSeq: Infinity }];
  for (const ancestor of pending) {
    for (const fork of await store.forks(ancestor.uid)) {
      const throughSeq = Math.min(ancestor.throughSeq, fork.parent?.seq ?? 0);
      if (fork.retired || without?.has(fork.uid)) pending.push({ uid: fork.uid, throughSeq });
      else heirs.push({ session: fork.name, throughSeq });
    }
  }
  return heirs;
}
