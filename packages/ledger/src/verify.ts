import {
  interpret,
  isEventType,
  isJsonObject,
  LedgerDamagedError,
  LedgerRegressedError,
  mediaOf,
  PAYLOAD_VERSION,
  type Position,
  prepareEvent,
  type RawEvent,
} from "@runledger/events";
import { erasedBy, erasureIn } from "./erasures.ts";
import type { SessionLog } from "./session-log.ts";

/** The `custom` event that records an operator's acceptance of a batch that lost its end. */
const TAIL_LOST = "runledger.tail-lost";

/** Checks every event, link and piece of media of a session. Gives its head and what is erased, or throws at the first fault. */
export async function verifyChain(
  log: SessionLog,
  onProgress?: (seq: number, last: number) => void,
): Promise<Position & { erased: Map<number, string> }> {
  const head = await log.head();
  const checked = new Set<string>();
  const erased = new Map<number, string>();
  let batchEnd = 0;
  for await (const page of log.pages({ to: head.seq })) {
    for (const raw of page) {
      if (raw.seq <= batchEnd && raw.batchEnd !== batchEnd && !endsBatch(raw))
        throw new LedgerRegressedError(log.name, batchEnd);
      batchEnd = raw.batchEnd;
      if (raw.erased) erased.set(raw.seq, raw.type);
      const erasure = erasureIn(raw);
      const back = erasure && erasedBy(erasure).find((seq) => !erased.has(seq));
      if (back) throw new LedgerDamagedError(log.name, back, `its payload is there, though event ${raw.seq} erased it`);
      // An event from a newer release still verifies, though its media cannot be found.
      const event = isEventType(raw.type) && raw.version === PAYLOAD_VERSION ? interpret(raw, log.name) : undefined;
      for (const { digest } of event ? mediaOf(event) : []) {
        if (!checked.has(digest)) await log.blob(digest, raw.seq);
        checked.add(digest);
      }
    }
    onProgress?.(page.at(-1)?.seq ?? 0, head.seq);
  }
  if (batchEnd > head.seq) throw new LedgerRegressedError(log.name, batchEnd);
  return { ...head, erased };
}

/** A fork may start inside its parent's batch. */
function endsBatch({ type, payload }: RawEvent): boolean {
  return type === "session.started" || (type === "custom" && isJsonObject(payload) && payload.name === TAIL_LOST);
}

/** Takes the ledger as it now is. If it ends inside a batch, the loss is recorded, so that it verifies again. */
export async function acceptLostTail(log: SessionLog): Promise<void> {
  log.forgetHead();
  const { seq } = await log.head();
  const batchEnd = await log.cutBatchEnd();
  if (batchEnd === undefined) return;
  const payload = { name: TAIL_LOST, data: { lostThroughSeq: batchEnd } };
  await log.appendUnchecked([prepareEvent({ type: "custom", payload }, "event")], { expectedSeq: seq });
}
