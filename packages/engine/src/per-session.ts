import type { SessionLog } from "@runledger/ledger";

/** State that all of a process's handles on a session share. It is made on first use, and lives as long as they do. */
export function perSession<State>(create: () => State): (log: SessionLog) => State {
  const states = new WeakMap<SessionLog, State>();
  return (log) => {
    const state = states.get(log) ?? create();
    states.set(log, state);
    return state;
  };
}
