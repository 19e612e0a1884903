import type { Session } from "@runledger/runtime";

// What the model and tool wrappers of one session share.

const stops = new WeakMap<Session, { error: unknown }>();

/** Frameworks turn what a tool throws into a message and carry on, so a ledger's failure is kept until it can end the run. */
export function stop(session: Session, error: unknown): void {
  if (!stops.has(session)) stops.set(session, { error });
}

/** Throws the failure that has stopped the run, if any. A model call ends the run with it; a tool only refuses. */
export function throwIfStopped(session: Session, { keep = false } = {}): void {
  const stopped = stops.get(session);
  if (!keep) stops.delete(session);
  if (stopped) throw stopped.error;
}
