import { type ErasedFingerprint, PAYLOADS, type RuntimeEvent } from "@runledger/events";

/** The `custom` event that tells a session of an erasure in one of its threads. Its data is the erasure's payload. */
export const THREAD_ERASURE = "runledger.thread-erasure";

/** An erased message or prompt that a caller may send again. */
export interface Erased extends ErasedFingerprint {
  /** The id of the erased event, and its seq if this conversation holds it. */
  eventId: string;
  seq?: number;
  /** The id of the event that records the erasure. */
  recordedIn: string;
}

export function erasedIn({ id, type, payload }: RuntimeEvent): Erased | undefined {
  const isOfThread = type === "custom" && payload.name === THREAD_ERASURE;
  const own = type === "payload.erased" ? payload : undefined;
  const { eventId, fingerprint } = (isOfThread ? PAYLOADS["payload.erased"].safeParse(payload.data).data : own) ?? {};
  return eventId && fingerprint ? { ...fingerprint, eventId, seq: own?.seq, recordedIn: id } : undefined;
}
