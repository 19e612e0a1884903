import type { Payload } from "@runledger/events";
import { type Decision, decisionOf, isDecision, type Lapse, standingOf } from "../decisions.ts";
import { type Projector, seqKey, seqRange } from "../projector.ts";
import type { RowReader } from "../rows.ts";

interface RecordedCheckpoint extends Omit<Payload<"context.compacted">, "state"> {
  /** The id of its `context.compacted` event. */
  id: string;
  seq: number;
  time: number;
}

/** A summary that stands, or once stood, for the start of a session. */
export interface Checkpoint extends RecordedCheckpoint {
  /** Whether `sourceHash` is the chain's hash at `throughSeq`. */
  verified: boolean;
  /** At most one is `in-force`. A `superseded` one would apply again if those after it lapsed. */
  status: "in-force" | "superseded" | Lapse;
}

interface DecisionRow extends Decision {
  checkpoint?: RecordedCheckpoint;
}

const PREFIX = "d";

/** Lists checkpoints, together with the decisions that can make one lapse. */
export const checkpointsProjector: Projector<null> = {
  name: "checkpoints",
  version: 1,
  initial: () => null,
  apply(_state, event, { source, put }) {
    if (!isDecision(event) || event.type === "context.pruned" || event.type === "context.pinned") return undefined;
    return decisionOf(event, source).then((row: DecisionRow) => {
      if (event.type === "context.compacted") {
        const { state: _opaque, ...payload } = event.payload;
        row.checkpoint = { id: event.id, seq: event.seq, time: event.time, ...payload };
      }
      put(seqKey(PREFIX, event.seq), row);
    });
  },
};

/** Every checkpoint of the session, oldest first. */
export async function listCheckpoints(rows: RowReader): Promise<Checkpoint[]> {
  const decisions: DecisionRow[] = [];
  for await (const row of rows.scan<DecisionRow>(seqRange(PREFIX))) decisions.push(row);
  const { lapsed, inForce } = standingOf(decisions);
  return decisions.flatMap(({ checkpoint, kind, seq }) => {
    const status = lapsed.get(seq) ?? (seq === inForce?.seq ? "in-force" : "superseded");
    return checkpoint ? [{ ...checkpoint, verified: kind === "compacted", status }] : [];
  });
}
