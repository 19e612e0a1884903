import { RunledgerError } from "@runledger/events";
import { breakdownOf, ContextTooLargeError } from "./breakdown.ts";
import type { Host } from "./host.ts";
import { type Checkpointed, type Cut, type CutGoal, findCut, scaledSize, tryCheckpoint } from "./plan/cut.ts";
import { isWithin, type Situation } from "./plan/situation.ts";
import { sum } from "./size.ts";
import { factsOf } from "./summary/facts.ts";
import { modelFreeSummary } from "./summary/model-free.ts";
import { type SummaryJob, summarise } from "./summary/summarise.ts";

/** The cut for a checkpoint that must bring the context within `goal.limit`. It throws if none can. */
export function fittingCut(situation: Situation, goal: CutGoal): Cut | undefined {
  const cut = findCut(situation, goal);
  const view = cut ? tryCheckpoint(situation.view, cut) : situation.view;
  const needed = cut?.floor ?? scaledSize(situation, view);
  if (isWithin(needed, goal.limit)) return cut;
  throw new ContextTooLargeError(needed, goal.limit, breakdownOf(view, situation.scales, situation.measure.scale));
}

/** The cut for a checkpoint that was asked for, whatever the pressure. */
export function manualCut(situation: Situation): Cut {
  const { view, budget, scales } = situation;
  // Under little pressure the usual tail would be all there is.
  const tailTokens = Math.min(budget.tailTokens, sum(view.items.map(scales.item)).tokens / 4);
  const cut = findCut(situation, { limit: budget.limit, tailTokens, manual: true });
  if (cut) return cut;
  const why =
    view.items.length === 0 ? "it has no messages outside a checkpoint" : "the model has yet to see its messages";
  throw new RunledgerError("nothing_to_compact", `There is nothing to compact in this session: ${why}.`);
}

/** Writes the checkpoint for a cut, by rung 2 or else rung 3, without recording it. */
export async function draftCheckpoint(
  host: Host,
  situation: Situation,
  cut: Cut,
  reason: Checkpointed["reason"],
  job?: SummaryJob,
): Promise<Checkpointed> {
  const { view, scales, measure } = situation;
  const { throughSeq, covered, keep } = cut;
  const previous = view.checkpoint;
  // The checkpoint should leave the context smaller, so it gets no more than half of what it frees.
  const freed = (scaledSize(situation, view).tokens - cut.floor.tokens) / measure.scale;
  const room = Math.min(cut.roomTokens, Math.max(0, freed / 2));
  const facts = factsOf(previous, covered, room / 3, scales.count);
  const allowed = Math.floor(Math.min(cut.roomTokens, Math.max(freed, 0)) - room / 3);
  const written = job && (await summarise(situation, cut, allowed, job));
  const told = [...(previous?.kept ?? []), ...covered];
  const payload: Checkpointed = {
    fromSeq: (previous?.throughSeq ?? 0) + 1,
    throughSeq,
    sourceHash: (await host.hashAt(throughSeq)) ?? "",
    predecessor: previous?.id,
    reason,
    method: written === undefined ? "model-free" : "summary",
    summary:
      written ?? modelFreeSummary(previous?.summary ?? "", told, [...keep, ...view.pins], (room * 2) / 3, scales.count),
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
