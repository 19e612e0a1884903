import { isDeepStrictEqual } from "node:util";
import { checkName, LIMITS, overLimit, quote, type RawEvent, RunledgerError } from "@runledger/events";
import type { ReadOptions } from "./reading.ts";
import type { Draft, Receipt } from "./seal.ts";

/** The guards of `session.append`. */
export interface AppendOptions {
  /** Refuse the batch, with the code `conflict`, unless this is the session's last seq. */
  expectedSeq?: number;
  /** Appending the same batch with the same key again stores nothing, and gives the first result. */
  idempotencyKey?: string;
}

/** A batch that is durable. */
export interface Appended {
  /** The seq of the batch's last event. */
  seq: number;
  events: Receipt[];
  /** The idempotency key was used before, and this is that batch. */
  repeated: boolean;
}

/** Refuses a batch of that many events, or of that many bytes of payloads. */
export function checkBatchSize(events: number, bytes: number): void {
  const advice = "Nothing of it was stored. Append it in parts.";
  if (events > LIMITS.batchEvents) throw overLimit("The batch", LIMITS.batchEvents, "events", advice);
  if (bytes > LIMITS.batchBytes) throw overLimit("The batch", LIMITS.batchBytes, "bytes", advice);
}

export function checkBatch(drafts: readonly Draft[], { expectedSeq, idempotencyKey }: AppendOptions): void {
  if (drafts.length === 0) throw new RunledgerError("invalid_input", "A batch needs at least one event.");
  checkBatchSize(
    drafts.length,
    drafts.reduce((sum, { bytes }) => sum + bytes, 0),
  );
  if (expectedSeq !== undefined && !(Number.isSafeInteger(expectedSeq) && expectedSeq >= 0)) {
    throw new RunledgerError("invalid_input", `expectedSeq must be a whole number, not ${String(expectedSeq)}.`);
  }
  if (idempotencyKey !== undefined) checkName("idempotency key", idempotencyKey);
}

/** A batch that is sent again, as after a crash, is usually part of another trace. */
function untraced(payload: unknown): object {
  return { ...Object(payload), trace: undefined };
}

/** The receipts of the batch that used `key` at seq `from`. Throws unless that batch equals `drafts`. */
export async function matchRepeat(
  log: { name: string; read(options: ReadOptions): AsyncIterable<RawEvent> },
  from: number,
  key: string | undefined,
  drafts: readonly Draft[],
): Promise<Receipt[]> {
  const to = from + drafts.length - 1;
  const receipts: Receipt[] = [];
  for await (const event of log.read({ from, to })) {
    const { id, seq, hash, type, actor, causedBy } = event;
    const draft = drafts[seq - from];
    if (event.batchEnd !== to || (seq === from && event.key !== key)) break;
    if (draft?.type !== type || draft.actor !== actor || draft.causedBy !== causedBy) break;
    // The order of an object's keys is no difference.
    if (!event.erased && !isDeepStrictEqual(untraced(JSON.parse(draft.text)), untraced(event.payload))) break;
    receipts.push({ id, seq, hash });
  }
  if (receipts.length === drafts.length) return receipts;
  throw new RunledgerError(
    "idempotency_mismatch",
    `Session ${quote(log.name)} used this idempotency key at seq ${from}, and does not hold these events there. Use a new key.`,
  );
}
