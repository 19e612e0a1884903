import { channel } from "node:diagnostics_channel";

/** The moments around each durable write, at which a crash must lose nothing that was acknowledged. */
export const FAILPOINTS = [
  "append.before",
  "append.uncommitted",
  "append.after",
  "archive.before",
  "archive.after",
  "cursor.uncommitted",
  "cursor.after",
  "prune.before",
  "prune.after",
  "checkpoint.before",
  "checkpoint.after",
  "request.after",
  "response.before",
  "response.after",
  "tool-start.before",
  "tool-start.after",
  "tool-finish.before",
  "tool-finish.after",
] as const;
/** The moments between the steps of an erasure, a deletion or an import, after which it can still be finished. */
export const UPKEEP_FAILPOINTS = [
  "erase.noted",
  "erase.blanked",
  "erase.derived",
  "erase.recorded",
  "erase.purged",
  "delete.retired",
  "import.batch",
  "import.stored",
  "import.named",
] as const;
export type Failpoint = (typeof FAILPOINTS)[number] | (typeof UPKEEP_FAILPOINTS)[number];

const failpoints = channel("runledger:failpoint");

/** Announces a moment on a diagnostics channel, where a crash test listens. With no listener it does nothing. */
export function failpoint(name: Failpoint): void {
  if (failpoints.hasSubscribers) failpoints.publish(name);
}
