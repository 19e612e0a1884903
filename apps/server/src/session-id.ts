import { headerText } from "@runledger/adapters/gateway";
import { RunledgerError } from "@runledger/runtime";

/** The session id that one segment of a path spells. */
export function decodeSessionId(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    throw new RunledgerError("invalid_input", "The session id in the path is not valid percent-encoding.");
  }
}

/** The session id in a header. */
export function sessionIdInHeader(value: string | null): string | undefined {
  if (value === null) return undefined;
  refuseDots(value);
  return headerText(value);
}

/**
 * Refuses "." and "..". Clients resolve them in a URL however they are encoded, so the session would be unreachable.
 */
export function refuseDots(id: string): void {
  if (id !== "." && id !== "..") return;
  throw new RunledgerError("invalid_input", 'A URL cannot name a session "." or "..". Choose another id.');
}
