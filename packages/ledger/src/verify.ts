import { mediaOf, type Position, prepareEvent } from "@runledger/events";
import { ChainRules, TAIL_LOST } from "./rules.ts";
import type { SessionLog } from "./session-log.ts";

/** Checks every event, link and piece of media of a session. Gives its head and what is erased, or throws at the first fault. */
export async function verifyChain(
  log: SessionLog,
  onProgress?: (seq: number, last: number) => void,
): Promise<Position & { erased: Map<number, string> }> {
  const head = await log.head();
  const checked = new Set<string>();
  const rules = new ChainRules(log.name);
  // The log refuses a missing payload itself, because only a store knows of an erasure that is under way.
  for await (const page of log.pages({ to: head.seq })) {
    for (const raw of page) {
      const event = rules.add(raw);
      for (const { digest } of event ? mediaOf(event) : []) {
        if (!checked.has(digest)) await log.blob(digest, raw.seq);
        checked.add(digest);
      }
    }
    onProgress?.(page.at(-1)?.seq ?? 0, head.seq);
  }
  rules.finish(log.uid);
  return { ...head, erased: rules.erased };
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
