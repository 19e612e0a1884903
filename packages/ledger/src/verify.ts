import { mediaOf, nextTurn, type Position, prepareEvent, type RuntimeEvent, shouldYield } from "@runledger/events";
import type { ReadEvent } from "./recent.ts";
import { ChainRules, TAIL_LOST } from "./rules.ts";
import type { SessionLog } from "./session-log.ts";

/** An event that has passed every check. One from a newer release has no `event`. */
export interface Verified {
  raw: ReadEvent;
  event: RuntimeEvent | undefined;
}

/**
 * Checks every event, link and piece of media of a session, and hands each page on for further checks. Gives its head
 * and what is erased, or throws at the first fault.
 */
export async function verifyChain(
  log: SessionLog,
  onPage: (page: Verified[], seq: number, last: number) => void | Promise<void>,
): Promise<Position & { erased: Map<number, string> }> {
  const head = await log.head();
  const checked = new Set<string>();
  const rules = new ChainRules(log.name);
  // The log refuses a missing payload itself, because only a store knows of an erasure that is under way.
  for await (const page of log.pages({ to: head.seq })) {
    const verified: Verified[] = [];
    for (const raw of page) {
      if (shouldYield()) await nextTurn();
      const event = rules.add(raw);
      for (const { digest } of event ? mediaOf(event) : []) {
        if (!checked.has(digest)) await log.blob(digest, raw.seq);
        checked.add(digest);
      }
      verified.push({ raw, event });
    }
    await onPage(verified, rules.head.seq, head.seq);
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
