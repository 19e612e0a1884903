import type { CallRef } from "@runledger/events";
/** The same for every run of one call, and different for every other call, even an identical one. */
export function idempotencyKeyOf({ eventId, index }: CallRef): string {
  return `${eventId}-${index}`;
}
