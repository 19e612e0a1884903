import type { SessionReader } from "@runledger/engine";
import type { NewEvent } from "@runledger/events";
import type { Checkpoint } from "@runledger/projections";

/** The events that revert the `chosen` checkpoints, of those that apply or could apply again. */
export async function checkpointReverts(
  reader: SessionReader,
  chosen: (checkpoint: Checkpoint) => boolean,
  reason: string,
): Promise<NewEvent[]> {
  return (await reader.checkpoints())
    .filter(
      (each) =>
        (each.status === "in-force" || each.status === "superseded") && each.method !== "client" && chosen(each),
    )
    .map(({ seq }) => ({ type: "context.reverted", payload: { seq, reason } }));
}
