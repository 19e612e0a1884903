import type { SessionLog } from "@runledger/ledger";
import { untilAborted } from "../abort.ts";

/** How soon another process's append is seen. One in this process is seen at once. */
const POLL_MS = 200;

/** The next look at each followed session. Its followers share it, so that many cost the store no more than one. */
const looks = new WeakMap<SessionLog, { done: Promise<unknown>; hurry(): void }>();

/** Tells the session's followers that this process has appended to it. */
export function announce(log: SessionLog): void {
  looks.get(log)?.hurry();
}

/**
 * The runs of seqs from `from` on, each as soon as it is stored, until `signal` aborts. Nothing is queued for a
 * follower: it has only its position, so one that falls behind costs no memory.
 */
export async function* growth(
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
    await untilAborted(nextLook(log), signal).catch((error: unknown) => {
      if (!signal?.aborted) throw error;
    });
  }
}

function nextLook(log: SessionLog): Promise<unknown> {
  const pending = looks.get(log);
  if (pending) return pending.done;
  let hurry = (): void => undefined;
  const done = new Promise((resolve) => {
    const timer = setTimeout(() => {
      looks.delete(log);
      resolve(log.head());
    }, POLL_MS);
    hurry = () => {
      clearTimeout(timer);
      looks.delete(log);
      resolve(undefined);
    };
  });
  looks.set(log, { done, hurry });
  return done;
}
