import { failpoint } from "@runledger/events";
import type { Receipt } from "@runledger/ledger";
import { draftCheckpoint } from "./draft.ts";
import { type Checkpointed, scaledSize, tryCheckpoint } from "./plan/cut.ts";
import { isWithin, type PlanInput } from "./plan/input.ts";
import type { CheckpointOrder } from "./plan/orders.ts";
import type { PlannerPort } from "./planner-port.ts";
import type { NativeSummary, SummaryJob } from "./summary/job.ts";
import { viewThrough } from "./summary/request.ts";

/** Writes and records a checkpoint. `undefined` means that the context has changed, and must be planned again. */
export async function writeCheckpoint(
  port: PlannerPort,
  planInput: PlanInput,
  order: CheckpointOrder,
  job?: SummaryJob,
): Promise<(Checkpointed & Receipt) | undefined> {
  const native = job && (await nativeSummary(planInput, order, job));
  if (!native && isOpaque(planInput)) {
    // The summary starts again from the original events.
    await port.abandonNative("A text checkpoint is to replace it.");
    return undefined;
  }
  return recordCheckpoint(port, planInput, await draftCheckpoint(port, planInput, order, native ?? job));
}

/**
 * Writes a checkpoint that the context can do without. So it takes a real summary or nothing, and leaves a failure in
 * the ledger, which starts the rent again.
 */
export async function compactForCost(
  port: PlannerPort,
  planInput: PlanInput,
  order: CheckpointOrder,
  job: SummaryJob,
): Promise<(Checkpointed & Receipt) | undefined> {
  const native = await nativeSummary(planInput, order, job);
  const author = native ?? (isOpaque(planInput) ? undefined : job);
  const payload = author && (await draftCheckpoint(port, planInput, order, author));
  if (payload && payload.method !== "model-free") return recordCheckpoint(port, planInput, payload);
  const { summaryFailedSeq = 0 } = (await port.planInput()).activity;
  if (summaryFailedSeq <= planInput.at.seq) await job.refused("No summary could be asked for.");
  return undefined;
}

/** Whether the checkpoint in force is a provider's state alone, from which no text can be rolled forward. */
function isOpaque({ view: { checkpoint } }: PlanInput): boolean {
  return checkpoint?.state !== undefined && checkpoint.summary === "";
}

async function recordCheckpoint(
  port: PlannerPort,
  planInput: PlanInput,
  payload: Checkpointed,
): Promise<(Checkpointed & Receipt) | undefined> {
  failpoint("checkpoint.before");
  const receipt = await port.change({ type: "context.compacted", payload }, planInput.activity.changeSeq);
  failpoint("checkpoint.after");
  return receipt && { ...receipt, ...payload };
}

async function nativeSummary(
  planInput: PlanInput,
  { cut, limit }: CheckpointOrder,
  job: SummaryJob,
): Promise<NativeSummary | undefined> {
  const { view, budget, measure } = planInput;
  const { throughSeq } = cut;
  // The provider compacts in one request, so it cannot rescue what does not fit one.
  if (!job.compactNatively || !isWithin(scaledSize(planInput, viewThrough(view, throughSeq)), limit)) return undefined;
  const native = await job.compactNatively({ throughSeq, focus: job.focus }, planInput);
  if (!native) return undefined;
  const after = scaledSize(planInput, tryCheckpoint(view, { ...cut, ...native }));
  if (after.tokens < measure.tokens && isWithin(after, budget.limit)) return native;
  await job.refused("The provider's compaction did not make the context small enough.");
  return undefined;
}
