import { failpoint, RunledgerError } from "@runledger/events";
import type { Receipt } from "@runledger/ledger";
import { breakdownOf, ContextTooLargeError } from "./breakdown.ts";
import type { Recovery } from "./budget.ts";
import type { Host } from "./host.ts";
import { type Checkpointed, type Cut, type CutGoal, findCut, scaledSize, tryCheckpoint } from "./plan/cut.ts";
import { isWithin, type Situation } from "./plan/situation.ts";
import { type Size, sum } from "./size.ts";
import { factsOf } from "./summary/facts.ts";
import type { NativeSummary, SummaryJob } from "./summary/job.ts";
import { modelFreeSummary } from "./summary/model-free.ts";
import { viewThrough } from "./summary/request.ts";
import { summarise } from "./summary/summarise.ts";

/** A checkpoint that is to be written. */
export interface CheckpointOrder {
  cut: Cut;
  reason: Checkpointed["reason"];
  /** What each summary request must stay within. */
  limit: Size;
}

const MIN_NOTES_TOKENS = 120;
/** What joining the summary to its heading and the facts may add. */
const SEPARATOR_TOKENS = 8;

/** The cut for a checkpoint that must bring the context within `goal.limit`. It throws if none can. */
export function fittingCut(situation: Situation, goal: CutGoal): Cut | undefined {
  const cut = findCut(situation, goal);
  const view = cut ? tryCheckpoint(situation.view, cut) : situation.view;
  const needed = cut?.floor ?? scaledSize(situation, view);
  if (isWithin(needed, goal.limit)) return cut;
  const { scales, measure, budget } = situation;
  throw new ContextTooLargeError(needed, goal.limit, breakdownOf(view, scales, measure.scale), budget.learned);
}

/** A checkpoint that was asked for, whatever the pressure. */
export function manualOrder(situation: Situation): CheckpointOrder {
  const { view, budget, scales } = situation;
  // Under little pressure the usual tail would be all there is.
  const tailTokens = Math.min(budget.tailTokens, sum(view.items.map(scales.item)).tokens / 4);
  const cut = findCut(situation, { limit: budget.limit, tailTokens, manual: true });
  if (cut) return { cut, reason: "manual", limit: budget.limit };
  const why =
    view.items.length === 0 ? "it has no messages outside a checkpoint" : "the model has yet to see its messages";
  throw new RunledgerError("nothing_to_compact", `There is nothing to compact in this session: ${why}.`);
}

/** The checkpoint that a refusal calls for. It aims far below the limit, so that one retry is enough. */
export function recoveryOrder(
  situation: Situation,
  { reason, aim, summaryLimit, tailBytes }: Recovery,
): CheckpointOrder | undefined {
  const { limit, tailTokens } = situation.budget;
  const deep = findCut(situation, { limit: aim, tailTokens, tailBytes, manual: false });
  // Where what must stay is over the aim, the least that is over it may still pass.
  const cut = deep && isWithin(deep.floor, aim) ? deep : fittingCut(situation, { limit, tailTokens: 0, manual: false });
  return cut && { cut, reason, limit: summaryLimit };
}

/** Writes and records a checkpoint. `undefined` means that the context has changed, and must be planned again. */
export async function writeCheckpoint(
  host: Host,
  situation: Situation,
  order: CheckpointOrder,
  job?: SummaryJob,
): Promise<(Checkpointed & Receipt) | undefined> {
  const native = job && (await nativeSummary(situation, order, job));
  const previous = situation.view.checkpoint;
  if (!native && previous?.state && previous.summary === "") {
    // Text cannot be rolled forward from opaque state, so it starts again from the original events.
    await host.abandonNative("A text checkpoint is to replace it.");
    return undefined;
  }
  return recordCheckpoint(host, situation, await draftCheckpoint(host, situation, order, native ?? job));
}

export async function recordCheckpoint(
  host: Host,
  situation: Situation,
  payload: Checkpointed,
): Promise<(Checkpointed & Receipt) | undefined> {
  failpoint("checkpoint.before");
  const receipt = await host.change({ type: "context.compacted", payload }, situation.activity.changeSeq);
  failpoint("checkpoint.after");
  return receipt && { ...receipt, ...payload };
}

export async function nativeSummary(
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

/** A checkpoint, not yet recorded: around the provider's state, else by rung 2, else by rung 3. */
export async function draftCheckpoint(
  host: Host,
  situation: Situation,
  { cut, reason, limit }: CheckpointOrder,
  author?: SummaryJob | NativeSummary,
): Promise<Checkpointed> {
  const { view, scales, measure } = situation;
  const { throughSeq, covered, keep } = cut;
  const previous = view.checkpoint;
  const native = author && "state" in author ? author : undefined;
  const taken = native
    ? scaledSize(situation, tryCheckpoint(view, { ...cut, ...native })).tokens - cut.floor.tokens
    : 0;
  const freed = Math.max(0, scaledSize(situation, view).tokens - cut.floor.tokens - taken) / measure.scale;
  // The checkpoint should leave the context smaller, so code spends no more than half of what is newly freed. Where
  // the history is too short for that, it is still better told than left blank.
  const inherited = previous?.state ? 0 : Math.min(freed, scales.count(previous?.summary ?? ""));
  const spend = freed === 0 ? MIN_NOTES_TOKENS : (freed + inherited) / 2;
  const room = Math.min(
    native
      ? Math.min(cut.roomTokens, (situation.budget.limit.tokens - cut.floor.tokens - taken) / measure.scale)
      : cut.roomTokens,
    spend,
  );
  const facts = factsOf(previous, covered, situation.calls, room / 3, scales.count);
  const factTokens =
    (scaledSize(situation, tryCheckpoint(view, { ...cut, ...facts })).tokens - cut.floor.tokens) / measure.scale;
  const tokens = Math.floor(Math.min(cut.roomTokens, Math.max(freed, MIN_NOTES_TOKENS)) - room / 3);
  const written =
    author && "summarise" in author ? await summarise(situation, { throughSeq, tokens, limit }, author) : undefined;
  const most = (cut.roomTokens * 2) / 3;
  const excerptRoom = {
    tokens: Math.max((room * 2) / 3, Math.min(most, room - factTokens - SEPARATOR_TOKENS)),
    most,
  };
  const excerpts = (): string =>
    modelFreeSummary(
      previous?.summary ?? "",
      [...(previous?.kept ?? []), ...covered],
      [...keep, ...view.pins],
      excerptRoom,
      scales.count,
    );

  const payload: Checkpointed = {
    fromSeq: Math.min((previous?.throughSeq ?? 0) + 1, throughSeq),
    throughSeq,
    sourceHash: (await host.hashAt(throughSeq)) ?? "",
    predecessor: previous?.id,
    reason,
    method: native ? "native" : written === undefined ? "model-free" : "summary",
    ...(native ?? { summary: written ?? excerpts() }),
    keep: keep.length > 0 ? keep : undefined,
    ...facts,
  };
  const tokensAfter = scaledSize(situation, tryCheckpoint(view, payload)).tokens;
  return {
    ...payload,
    tokensBefore: measure.tokens,
    tokensAfter,
    scale: measure.scale === 1 ? undefined : measure.scale,
  };
}
