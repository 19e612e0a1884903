import type { Backlog, Ledger } from "@runledger/runtime";
import { within } from "./deadline.ts";
import { logFields } from "./errors.ts";
import type { LogEntry } from "./log.ts";

export type Health = "ok" | "degraded" | "down";

const LEDGER_TIMEOUT_MS = 5000;
const BACKLOG_TIMEOUT_MS = 2000;
/** No uid sorts after this, so listing from it asks the ledger and reads nothing. */
const LAST_UID = "Z".repeat(26);

/** What health and metrics ask of the stores. Each gives `undefined` if its store fails or is slow. */
export interface Probes {
  ledger(): Promise<object | undefined>;
  backlog(): Promise<Backlog[] | undefined>;
}

export function probesOf(ledger: Ledger, log: (entry: LogEntry) => void): Probes {
  /** The health route takes no token, so concurrent callers share one probe, and a hung store is not asked again. */
  function shared<T>(timeoutMs: number, ask: () => Promise<T>): () => Promise<T | undefined> {
    let probing: Promise<T | undefined> | undefined;
    const probe = (): Promise<T | undefined> =>
      ask()
        .catch((error: unknown) => void log({ level: "error", event: "health", ...logFields(error) }))
        .finally(() => {
          probing = undefined;
        });
    return () => {
      probing ??= within(timeoutMs, probe());
      return probing;
    };
  }
  return {
    ledger: shared(LEDGER_TIMEOUT_MS, () => ledger.sessions({ after: LAST_UID }).next()),
    backlog: shared(BACKLOG_TIMEOUT_MS, () => ledger.backlog()),
  };
}

export async function healthOf(probes: Probes): Promise<Health> {
  if (!(await probes.ledger())) return "down";
  return (await probes.backlog())?.every(({ parkedCount }) => parkedCount === 0) ? "ok" : "degraded";
}
