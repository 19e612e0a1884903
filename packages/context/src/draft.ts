import { type Checkpointed, type Cut, scaledSize, tryCheckpoint } from "./plan/cut.ts";
import type { PlanInput } from "./plan/input.ts";
import type { CheckpointOrder } from "./plan/orders.ts";
import type { PlannerPort } from "./planner-port.ts";
import { carriedOver, tokensCarried } from "./summary/carried.ts";
import { shownDecisions } from "./summary/decisions.ts";
import { type Facts, factsOf } from "./summary/facts.ts";
import type { SummaryJob } from "./summary/job.ts";
import { modelFreeSummary } from "./summary/model-free.ts";
import { summarise } from "./summary/summarise.ts";

const MIN_NOTES_TOKENS = 120;
/** What joining the summary to its heading and the facts may add. */
const SEPARATOR_TOKENS = 8;

/** What a model has made of the covered messages: a text, or the provider's own state. */
export type Written = Pick<Checkpointed, "summary" | "state">;

/** A model's summary for the checkpoint that is ordered, or `undefined` if none can be had. */
export async function writeSummary(
  input: PlanInput,
  { cut, limit, isCached }: CheckpointOrder,
  job: SummaryJob,
): Promise<Written | undefined> {
  const { room, freed } = roomFor(input, cut, undefined);
  const tokens = Math.floor(Math.min(cut.roomTokens, Math.max(freed, MIN_NOTES_TOKENS)) - room / 3);
  const summary = await summarise(input, { throughSeq: cut.throughSeq, tokens, limit, isCached }, job);
  return summary === undefined ? undefined : { summary };
}

/** A checkpoint, not yet recorded. Without anything `written` it holds excerpts. */
export async function draftCheckpoint(
  port: PlannerPort,
  input: PlanInput,
  { cut, reason }: Pick<CheckpointOrder, "cut" | "reason">,
  written?: Written,
): Promise<Checkpointed> {
  const { view, estimator, measure } = input;
  const { throughSeq, covered, keep, labels } = cut;
  const previous = view.checkpoint;
  const { room, freed } = roomFor(input, cut, written?.state && written);
  const facts = await factsOf(previous, covered, input.calls, room / 3, estimator.count);
  const { summary, state } = written ?? { summary: await excerpts(input, cut, facts, room) };

  // What is carried over takes at most half of what else is newly freed, and a third of the room that is left.
  const used = tokensAdded(input, cut, { summary, state, ...facts }) / measure.scale;
  const inherited = previous ? tokensCarried({ ...previous, decisions: shownDecisions(previous) }, estimator.count) : 0;
  const slack = cut.slackTokens + cut.roomTokens - used;
  const tokens = Math.min(slack / 3, (freed + inherited - (state ? room / 3 : used)) / 2);
  const pinned = view.pins.filter((seq) => seq <= throughSeq);
  const payload: Checkpointed = {
    fromSeq: Math.min((previous?.throughSeq ?? 0) + 1, throughSeq),
    throughSeq,
    sourceHash: (await port.hashAt(throughSeq)) ?? "",
    predecessor: previous?.id,
    reason,
    method: state ? "native" : written ? "summary" : "model-free",
    summary,
    state,
    keep: keep.length > 0 ? keep : undefined,
    pinned: pinned.length > 0 ? pinned : undefined,
    labels,
    ...facts,
    ...(await carriedOver(input, cut, { tokens, isSummarised: written !== undefined, files: facts.files })),
  };
  const tokensAfter = scaledSize(input, tryCheckpoint(view, payload)).tokens;
  return {
    ...payload,
    tokensBefore: measure.tokens,
    tokensAfter,
    scale: measure.scale === 1 ? undefined : measure.scale,
  };
}

/** In estimated tokens: what the cut frees, and the `room` for facts and excerpts, which no model writes. */
function roomFor(input: PlanInput, cut: Cut, native: Written | undefined): { room: number; freed: number } {
  const { view, budget, estimator, measure } = input;
  const previous = view.checkpoint;
  const taken = native ? tokensAdded(input, cut, native) : 0;
  const freed = Math.max(0, scaledSize(input, view).tokens - cut.floor.tokens - taken) / measure.scale;
  // Facts and excerpts take at most half of what is newly freed, so that the context gets smaller. If nothing is freed,
  // they still get a minimum, because a short note is better than a blank one.
  const inherited = previous?.state ? 0 : Math.min(freed, estimator.count(previous?.summary ?? ""));
  const spend = freed === 0 ? MIN_NOTES_TOKENS : (freed + inherited) / 2;
  const besideNative = native ? (budget.limit.tokens - cut.floor.tokens - taken) / measure.scale : Infinity;
  return { room: Math.min(cut.roomTokens, besideNative, spend), freed };
}

/** What these fields add to a checkpoint that is otherwise empty. */
function tokensAdded(input: PlanInput, cut: Cut, fields: Partial<Checkpointed>): number {
  return scaledSize(input, tryCheckpoint(input.view, { ...cut, ...fields })).tokens - cut.floor.tokens;
}

function excerpts(input: PlanInput, cut: Cut, facts: Facts, room: number): Promise<string> {
  const { view, estimator, measure } = input;
  const { summary = "", kept = [] } = view.checkpoint ?? {};
  const factTokens = tokensAdded(input, cut, facts) / measure.scale;
  const most = (cut.roomTokens * 2) / 3;
  const tokens = Math.max((room * 2) / 3, Math.min(most, room - factTokens - SEPARATOR_TOKENS));
  return modelFreeSummary(
    summary,
    [...kept, ...cut.covered],
    [...cut.keep, ...view.pins],
    { tokens, most },
    estimator.count,
  );
}
