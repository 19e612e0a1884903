import { setTimeout as sleep } from "node:timers/promises";
import type { Ledger } from "@runledger/runtime";
import type { LogEntry } from "./app.ts";
import { logFields } from "./errors.ts";

export type Health = "ok" | "degraded" | "down";

const TIMEOUT_MS = 5000;
/** No uid sorts after this, so listing from it asks the ledger and reads nothing. */
const LAST_UID = "Z".repeat(26);

/** Anyone may ask, so callers share the probe that is under way, and a store that hangs is not asked again. */
export function healthCheck(ledger: Ledger, log: (entry: LogEntry) => void): () => Promise<Health> {
  let probing: Promise<Health> | undefined;

  async function probe(): Promise<Health> {
    let failure: Health = "down";
    try {
      await ledger.sessions({ after: LAST_UID }).next();
      failure = "degraded";
      return (await ledger.backlog()).some(({ parkedCount }) => parkedCount > 0) ? "degraded" : "ok";
    } catch (error) {
      log({ level: "error", event: "health", ...logFields(error) });
      return failure;
    } finally {
      probing = undefined;
    }
  }

  return () => {
    probing ??= Promise.race([probe(), sleep<Health>(TIMEOUT_MS, "down", { ref: false })]);
    return probing;
  };
}
