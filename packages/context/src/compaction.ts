import { failpoint } from "@runledger/events";
import type { Receipt } from "@runledger/ledger";
import { draftCheckpoint } from "./draft.ts";
import type { Host } from "./host.ts";
import { type Checkpointed, scaledSize, tryCheckpoint } from "./plan/cut.ts";
import type { CheckpointOrder } from "./plan/orders.ts";
import { isWithin, type Situation } from "./plan/situation.ts";
import type { NativeSummary, SummaryJob } from "./summary/job.ts";
import { viewThrough } from "./summary/request.ts";

/** Writes and records a checkpoint. `undefined` means that the context has changed, and must be planned again. */
export async function writeCheckpoint(
  host: Host,
  situation: Situation,
  order: CheckpointOrder,
  job?: SummaryJob,
): Promise<(Checkpointed & Receipt) | undefined> {
  const native = job && (await nativeSummary(situation, order, job));
  if (!native && isOpaque(situation)) {
    // The summary starts again from the original events.
    await host.abandonNative("A text checkpoint is to replace it.");
    return undefined;
  }
  return recordCheckpoint(host, situation, await draftCheckpoint(host, situation, order, native ?? job));
}

/**
 * Writes a checkpoint that the context can do without. So it takes a real summary or nothing, and leaves a failure in
 * the ledger, which starts the rent again.
 */
export async function foldForPrice(
  host: Host,
  situation: Situation,
  order: CheckpointOrder,
  job: SummaryJob,
): Promise<(Checkpointed & Receipt) | undefined> {
  const native = await nativeSummary(situation, order, job);
  const author = native ?? (isOpaque(situation) ? undefined : job);
  const payload = author && (await draftCheckpoint(host, situation, order, author));
  if (payload && payload.method !== "model-free") return recordCheckpoint(host, situation, payload);
  const { summaryFailedSeq = 0 } = (await host.situation()).activity;
  if (summaryFailedSeq <= situation.at.seq) await job.refused("No summary could be asked for.");
  return undefined;
}

/** Whether the checkpoint in force is a provider's state alone, from which no text can be rolled forward. */
function isOpaque({ view: { checkpoint } }: Situation): boolean {
  return checkpoint?.state !== undefined && checkpoint.summary === "";
}

async function recordCheckpoint(
  host: Host,
  situation: Situation,
  payload: Checkpointed,
): Promise<(Checkpointed & Receipt) | undefined> {
  failpoint("checkpoint.before");
  const receipt = await host.change({ type: "context.compacted", payload }, situation.activity.changeSeq);
  failpoint("checkpoint.after");
  return receipt && { ...receipt, ...payload };
}

async function nativeSummary(
  situation: Situation,
  { cut, limit }: CheckpointOrder,
  job: SummaryJob,
): Promise<NativeSummary | undefined> {
  const { view, budget, measure } = situation;
  const { throughSeq } = cut;
  // The provider compacts in one request, so it cannot rescue what does not fit one.
  if (!job.compactNatively || !isWithin(scaledSize(situation, viewThrough(view, throughSeq)), limit)) return undefined;
  const native = await job.compactNatively({ throughSeq, focus: job.focus }, situation);
  if (!native) return undefined;
  const after = scaledSize(situation, tryCheckpoint(view, { ...cut, ...native }));
  if (after.tokens < measure.tokens && isWithin(after, budget.limit)) return native;
  await job.refused("The provider's compaction did not make the context small enough.");
  return undefined;
}
