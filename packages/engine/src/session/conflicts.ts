import { hasCode, RunledgerError } from "@runledger/events";

const MAX_TRIES = 100;

/** Repeats `attempt`, which reads the session and appends at the position that it read, while other writers get in first. */
export async function retryConflicts<T>(attempt: () => Promise<T>, maxTries = MAX_TRIES): Promise<T> {
  for (let tries = 0; tries < maxTries; tries++) {
    try {
      return await attempt();
    } catch (error) {
      if (!hasCode(error, "conflict")) throw error;
    }
  }
  throw new RunledgerError("conflict", "Other writers kept appending to this session first. Try again.");
}
