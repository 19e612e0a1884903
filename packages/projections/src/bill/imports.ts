// Imported replies that must not be counted a second time.
import { type EventOf, isJsonObject, type RuntimeEvent } from "@runledger/events";

/** The `reason` of the rewind that removes a reply which was imported before it was complete. */
export const SUPERSEDED = "the reply was imported before it was complete";

/** Whether the next imported reply is the last one again, now complete. */
export function supersedes(event: RuntimeEvent): boolean {
  return event.type === "context.rewound" && event.imported === true && event.payload.reason === SUPERSEDED;
}

/** When a transcript was forked from another. The replies from before then are copies, which the other paid for. */
export function branchTimeOf({ imported, payload }: EventOf<"session.started">): number | undefined {
  const source = payload.metadata?.imported;
  const time = imported && isJsonObject(source) ? String(source.branchedAt) : "";
  // A time without a zone would be read in this machine's.
  return (/Z$|[+-]\d\d:\d\d$/.test(time) && Date.parse(time)) || undefined;
}

/** Whether this is the note before an ATIF step that was copied from another trajectory, which paid for it. */
export function announcesCopy({ type, imported, payload }: RuntimeEvent): boolean {
  if (type !== "custom" || !imported || payload.name !== "atif.fields") return false;
  return isJsonObject(payload.data) && payload.data.is_copied_context === true;
}

export function isCopy({ imported, sourceTime }: RuntimeEvent, branchTime = -Infinity): boolean {
  return imported === true && sourceTime !== undefined && sourceTime < branchTime;
}
