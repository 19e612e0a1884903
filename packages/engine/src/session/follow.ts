import type { SessionLog } from "@runledger/ledger";
import { untilAborted } from "../abort.ts";

/** How soon another process's append is seen. One in this process is seen at once. */
const POLL_MS = 200;

/** The next poll of each followed session. All its followers share one, so that they add no load on the store. */
const polls = new WeakMap<SessionLog, { done: Promise<unknown>; hurry(): void }>();

/** Tells the session's followers that this process has appended to it. */
export function announce(log: SessionLog): void {
  polls.get(log)?.hurry();
}

/**
 * The runs of seqs from `from` on, each as soon as it is stored, until `signal` aborts. Nothing is queued for a
 * follower: it has only its position, so one that falls behind costs no memory.
 */
export async function* appendedRanges(
  log: SessionLog,
  from: number,
  signal: AbortSignal | undefined,
): AsyncGenerator<{ from: number; to: number }, void> {
  for (let next = from; !signal?.aborted; ) {
    const to = log.seq;
    if (next <= to) {
      yield { from: next, to };
      next = to + 1;
      continue;
    }
    await untilAborted(nextPoll(log), signal).catch((error: unknown) => {
      if (!signal?.aborted) throw error;
    });
  }
}

function nextPoll(log: SessionLog): Promise<unknown> {
  const pending = polls.get(log);
  if (pending) return pending.done;
  let hurry = (): void => undefined;
  const done = new Promise((resolve) => {
    const timer = setTimeout(() => {
      polls.delete(log);
      resolve(log.head());
    }, POLL_MS);
    hurry = () => {
      clearTimeout(timer);
      polls.delete(log);
      resolve(undefined);
    };
  });
  polls.set(log, { done, hurry });
  return done;
}
