import { failpoint } from "@runledger/events";
import type { Receipt } from "@runledger/ledger";
import { draftCheckpoint, type Written, writeSummary } from "./draft.ts";
import { type Checkpointed, scaledSize, tryCheckpoint } from "./plan/cut.ts";
import { isWithin, type PlanInput } from "./plan/input.ts";
import type { CheckpointOrder } from "./plan/orders.ts";
import type { PlannerPort } from "./planner-port.ts";
import type { NativeSummary, SummaryJob } from "./summary/job.ts";
import { viewThrough } from "./summary/request.ts";

/** Writes and records a checkpoint. `undefined` means that the context has changed, and must be planned again. */
export async function writeCheckpoint(
  port: PlannerPort,
  input: PlanInput,
  order: CheckpointOrder,
  job?: SummaryJob,
): Promise<(Checkpointed & Receipt) | undefined> {
  const native = job && (await nativeSummary(input, order, job));
  if (!native && isOpaque(input)) {
    // The summary starts again from the original events.
    await port.abandonNative("A text checkpoint is to replace it.");
    return undefined;
  }
  const written = native ?? (job && (await writeSummary(input, order, job)));
  return recordCheckpoint(port, input, await draftCheckpoint(port, input, order, written));
}

/** The provider's own compaction, or else a summary. `undefined` if neither can be had. */
export async function askForSummary(
  input: PlanInput,
  order: CheckpointOrder,
  job: SummaryJob,
): Promise<Written | undefined> {
  return (await nativeSummary(input, order, job)) ?? (isOpaque(input) ? undefined : writeSummary(input, order, job));
}

/** Whether the checkpoint in force is a provider's state alone, from which no text can be rolled forward. */
function isOpaque({ view: { checkpoint } }: PlanInput): boolean {
  return checkpoint?.state !== undefined && checkpoint.summary === "";
}

export async function recordCheckpoint(
  port: PlannerPort,
  input: PlanInput,
  payload: Checkpointed,
): Promise<(Checkpointed & Receipt) | undefined> {
  failpoint("checkpoint.before");
  const receipt = await port.change({ type: "context.compacted", payload }, input.activity.changeSeq);
  failpoint("checkpoint.after");
  return receipt && { ...receipt, ...payload };
}

async function nativeSummary(
  input: PlanInput,
  { cut, limit }: CheckpointOrder,
  job: SummaryJob,
): Promise<NativeSummary | undefined> {
  const { view, budget, measure } = input;
  const { throughSeq } = cut;
  // The provider compacts in one request, so it cannot rescue what does not fit one.
  if (!job.compactNatively || !isWithin(scaledSize(input, viewThrough(view, throughSeq)), limit)) return undefined;
  const native = await job.compactNatively({ throughSeq, focus: job.focus }, input);
  if (!native) return undefined;
  const after = scaledSize(input, tryCheckpoint(view, { ...cut, ...native }));
  if (after.tokens < measure.tokens && isWithin(after, budget.limit)) return native;
  await job.refused("The provider's compaction did not make the context small enough.");
  return undefined;
}
