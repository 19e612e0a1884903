import type { Receipt } from "@runledger/ledger";
import { type CheckpointOrder, draftCheckpoint, nativeSummary, recordCheckpoint } from "./compaction.ts";
import type { Host } from "./host.ts";
import { type Checkpointed, findCut } from "./plan/cut.ts";
import { isWithin, type Situation } from "./plan/situation.ts";
import type { SummaryJob } from "./summary/job.ts";

/** The checkpoint that price calls for, if one can be cut that makes the context smaller. */
export function priceOrder(situation: Situation): CheckpointOrder | undefined {
  const { view, budget, scales, measure } = situation;
  const { limit, thrift } = budget;
  const cut = thrift && findCut(situation, { limit, tailTokens: thrift.fold.tailTokens, manual: false });
  if (!cut || cut.covered.length === 0 || !isWithin(cut.floor, limit)) return undefined;
  const freed = scales.view(view).tokens - cut.floor.tokens / measure.scale;
  return freed > cut.roomTokens ? { cut, limit, reason: "price" } : undefined;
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
  const previous = situation.view.checkpoint;
  // Text cannot be rolled forward from opaque state.
  const author = native ?? (previous?.state && previous.summary === "" ? undefined : job);
  const payload = author && (await draftCheckpoint(host, situation, order, author));
  if (payload && payload.method !== "model-free") return recordCheckpoint(host, situation, payload);
  const { summaryFailedSeq = 0 } = (await host.situation()).activity;
  if (summaryFailedSeq <= situation.at.seq) await job.refused("No summary could be asked for.");
  return undefined;
}
