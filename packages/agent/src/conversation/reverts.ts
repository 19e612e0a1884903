import type { SessionReader } from "@runledger/engine";
import type { NewEvent } from "@runledger/events";
import type { CheckpointOutline } from "@runledger/projections";

/** The events that revert the `chosen` checkpoints, of those that apply or could apply again. */
export async function checkpointReverts(
  reader: SessionReader,
  chosen: (checkpoint: CheckpointOutline) => boolean,
  reason: string,
): Promise<NewEvent[]> {
  return (await reader.checkpointOutlines())
    .filter(
      (each) =>
        (each.status === "in-force" || each.status === "superseded") && each.method !== "client" && chosen(each),
    )
    .map(({ seq }) => ({ type: "context.reverted", payload: { seq, reason } }));
}
