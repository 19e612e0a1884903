// A conversation takes one model call at a time. A second is refused, since it would be answered without the first.

import { quote, RunledgerError } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";

const calling = new WeakSet<SessionLog>();

export function isCallingModel(log: SessionLog): boolean {
  return calling.has(log);
}

export function busyError(log: SessionLog): RunledgerError {
  const message = `Session ${quote(log.name)} is already calling a model. Wait for that call, or fork it.`;
  return new RunledgerError("session_busy", message);
}

export function refuseIfCalling(log: SessionLog): void {
  if (calling.has(log)) throw busyError(log);
}

/** Runs `call` as the session's only model call. */
export async function asOnlyCall<T>(log: SessionLog, call: () => Promise<T>): Promise<T> {
  refuseIfCalling(log);
  calling.add(log);
  try {
    return await call();
  } finally {
    calling.delete(log);
  }
}
