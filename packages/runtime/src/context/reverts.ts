import type { NewEvent } from "@runledger/events";
import type { Checkpoint } from "@runledger/projections";
import type { Journal } from "../journal/journal.ts";

/** The events that revert the `chosen` checkpoints, of those that apply or could apply again. */
export async function checkpointReverts(
  { engine, log }: Journal,
  chosen: (checkpoint: Checkpoint) => boolean,
  reason: string,
): Promise<NewEvent[]> {
  return (await engine.checkpoints(log))
    .filter(
      (each) =>
        (each.status === "in-force" || each.status === "superseded") && each.method !== "client" && chosen(each),
    )
    .map(({ seq }) => ({ type: "context.reverted", payload: { seq, reason } }));
}
