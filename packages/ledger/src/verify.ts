import { interpret, isEventType, LedgerDamagedError, mediaOf, PAYLOAD_VERSION, type Position } from "@runledger/events";
import type { SessionLog } from "./session-log.ts";

/** Checks every event, link and piece of media of a session. Returns its head, or throws at the first damage. */
export async function verifyChain(
  log: SessionLog,
  onProgress?: (seq: number, last: number) => void,
): Promise<Position> {
  const head = await log.head();
  const checked = new Set<string>();
  for await (const page of log.pages({ to: head.seq })) {
    for (const raw of page) {
      if (raw.seq === head.seq && raw.batchEnd > head.seq) {
        throw new LedgerDamagedError(log.name, head.seq + 1, "it is missing, though its batch was committed");
      }
      // An event from a newer release still verifies, though its media cannot be found.
      const event = isEventType(raw.type) && raw.version === PAYLOAD_VERSION ? interpret(raw, log.name) : undefined;
      for (const { digest } of event ? mediaOf(event) : []) {
        if (!checked.has(digest)) await log.blob(digest, raw.seq);
        checked.add(digest);
      }
    }
    onProgress?.(page.at(-1)?.seq ?? 0, head.seq);
  }
  return head;
}
