import { interpret, type Payload, partsOf, type RuntimeEvent } from "@runledger/events";
import { type Decision, decisionOf, isDecision, type Lapse, type Standing, standingOf } from "../decisions.ts";
import { type Projector, type Source, seqKey, seqRange } from "../projector.ts";
import type { RowReader } from "../rows.ts";
import { answerText } from "../transcript/history.ts";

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

export interface DecisionRow extends Decision {
  checkpoint?: RecordedCheckpoint;
}

const PREFIX = "d";

/** Lists checkpoints, together with the decisions that can make one lapse. */
export const checkpointsProjector: Projector<null> = {
  name: "checkpoints",
  version: 1,
  initial: () => null,
  async apply(_state, event, { source, put }) {
    const row = await decisionRowOf(event, source);
    if (row) put(seqKey(PREFIX, event.seq), row);
  },
};

/** The row of an event that is a checkpoint, or can make one lapse. */
export async function decisionRowOf(event: RuntimeEvent, source: Source): Promise<DecisionRow | undefined> {
  if (!isDecision(event) || /\.(pruned|pinned|revised)$/.test(event.type)) return undefined;
  const row: DecisionRow = await decisionOf(event, source);
  if (event.type === "context.compacted") {
    const { state: _opaque, ...payload } = event.payload;
    const summary = payload.summarySeq ? await textAt(source, payload.summarySeq) : payload.summary;
    row.checkpoint = { id: event.id, seq: event.seq, time: event.time, ...payload, summary };
  }
  return row;
}

async function textAt(source: Source, seq: number): Promise<string> {
  const raw = await source.event(seq);
  const { payload } = (raw && interpret(raw, source.name)) ?? {};
  return payload && "content" in payload ? answerText(partsOf(payload.content)) : "";
}

/** Every checkpoint of the session, oldest first. */
export async function listCheckpoints(rows: RowReader): Promise<Checkpoint[]> {
  const decisions: DecisionRow[] = [];
  for await (const row of rows.scan<DecisionRow>(seqRange(PREFIX))) decisions.push(row);
  return checkpointsOf(decisions);
}

/** What a checkpoint covers and whether it applies, without its text. */
export type CheckpointOutline = Pick<Checkpoint, "id" | "seq" | "throughSeq" | "method" | "keep" | "pinned" | "status">;

/** {@link listCheckpoints} without the text, which in a long session comes to tens of megabytes. */
export async function outlineCheckpoints(rows: RowReader): Promise<CheckpointOutline[]> {
  const decisions: Decision[] = [];
  const outlines: Omit<CheckpointOutline, "status">[] = [];
  for await (const { checkpoint, ...decision } of rows.scan<DecisionRow>(seqRange(PREFIX))) {
    decisions.push(decision);
    if (!checkpoint) continue;
    const { id, seq, throughSeq, method, keep, pinned } = checkpoint;
    outlines.push({ id, seq, throughSeq, method, keep, pinned });
  }
  const statusAt = statusesOf(decisions);
  return outlines.map((outline) => ({ ...outline, status: statusAt(outline.seq) }));
}

/** The rewinds, exclusions and reverts that were recorded from `from` on. */
export async function removalsFrom(rows: RowReader, from: number): Promise<Pick<Standing, "removals" | "revertedAt">> {
  const decisions: Decision[] = [];
  for await (const { checkpoint: _, ...decision } of rows.scan<DecisionRow>(seqRange(PREFIX, from)))
    decisions.push(decision);
  return standingOf(decisions);
}

function statusesOf(decisions: readonly Decision[]): (seq: number) => Checkpoint["status"] {
  const { lapsed, inForce } = standingOf(decisions);
  const latest = inForce ?? decisions.findLast(({ kind }) => kind === "revised");
  return (seq) => lapsed.get(seq) ?? (seq === latest?.seq ? "in-force" : "superseded");
}

export function checkpointsOf(decisions: readonly DecisionRow[]): Checkpoint[] {
  const statusAt = statusesOf(decisions);
  return decisions.flatMap(({ checkpoint, kind, seq }) =>
    checkpoint ? [{ ...checkpoint, verified: kind === "compacted" || kind === "revised", status: statusAt(seq) }] : [],
  );
}
