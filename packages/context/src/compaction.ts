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
  return recordCheckpoint(port, input, await draftCheckpoint(port, input, order, native ?? job));
}

/**
 * Writes a checkpoint that is only meant to save money, so there is no model-free fallback. If no summary can be had,
 * the failure is recorded, which restarts the count of what the old tokens have cost.
 */
export async function compactForCost(
  port: PlannerPort,
  input: PlanInput,
  order: CheckpointOrder,
  job: SummaryJob,
): Promise<(Checkpointed & Receipt) | undefined> {
  const native = await nativeSummary(input, order, job);
  const author = native ?? (isOpaque(input) ? undefined : job);
  const payload = author && (await draftCheckpoint(port, input, order, author));
  if (payload && payload.method !== "model-free") return recordCheckpoint(port, input, payload);
  const { summaryFailedSeq = 0 } = (await port.planInput()).activity;
  if (summaryFailedSeq <= input.at.seq) await job.refused("No summary could be asked for.");
  return undefined;
}

/** Whether the checkpoint in force is a provider's state alone, from which no text can be rolled forward. */
function isOpaque({ view: { checkpoint } }: PlanInput): boolean {
  return checkpoint?.state !== undefined && checkpoint.summary === "";
}

async function recordCheckpoint(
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
