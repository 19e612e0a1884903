import type { Session } from "@runledger/runtime";

// What the model and tool wrappers of one session share.

const stops = new WeakMap<Session, { error: unknown }>();

/** Remembers a ledger failure in a tool. Frameworks swallow what tools throw, so the next model call throws it. */
export function stop(session: Session, error: unknown): void {
  // A replay remembers its own failure, which must not end the session's next real run.
  if (!stops.has(session) && !session.isReplayed) stops.set(session, { error });
}

/** Throws the remembered failure, if any. A model call also clears it. A tool passes `keep`, so the run still ends. */
export function throwIfStopped(session: Session, { keep = false } = {}): void {
  const stopped = stops.get(session);
  if (!keep) stops.delete(session);
  if (stopped) throw stopped.error;
}
