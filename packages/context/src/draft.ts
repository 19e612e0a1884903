import { type Checkpointed, type Cut, scaledSize, tryCheckpoint } from "./plan/cut.ts";
import type { PlanInput } from "./plan/input.ts";
import type { CheckpointOrder } from "./plan/orders.ts";
import type { PlannerPort } from "./planner-port.ts";
import { type Facts, factsOf } from "./summary/facts.ts";
import type { NativeSummary, SummaryJob } from "./summary/job.ts";
import { modelFreeSummary } from "./summary/model-free.ts";
import { summarise } from "./summary/summarise.ts";

const MIN_NOTES_TOKENS = 120;
/** What joining the summary to its heading and the facts may add. */
const SEPARATOR_TOKENS = 8;

/** A checkpoint, not yet recorded. It holds the provider's native state, else a summary, else excerpts. */
export async function draftCheckpoint(
  port: PlannerPort,
  input: PlanInput,
  { cut, reason, limit }: CheckpointOrder,
  author?: SummaryJob | NativeSummary,
): Promise<Checkpointed> {
  const { view, estimator, measure } = input;
  const { throughSeq, covered, keep } = cut;
  const previous = view.checkpoint;
  const native = author && "state" in author ? author : undefined;
  const { room, freed } = roomFor(input, cut, native);
  const facts = await factsOf(previous, covered, input.calls, room / 3, estimator.count);
  const tokens = Math.floor(Math.min(cut.roomTokens, Math.max(freed, MIN_NOTES_TOKENS)) - room / 3);
  const written =
    author && "summarise" in author ? await summarise(input, { throughSeq, tokens, limit }, author) : undefined;

  const payload: Checkpointed = {
    fromSeq: Math.min((previous?.throughSeq ?? 0) + 1, throughSeq),
    throughSeq,
    sourceHash: (await port.hashAt(throughSeq)) ?? "",
    predecessor: previous?.id,
    reason,
    method: native ? "native" : written === undefined ? "model-free" : "summary",
    ...(native ?? { summary: written ?? (await excerpts(input, cut, facts, room)) }),
    keep: keep.length > 0 ? keep : undefined,
    ...facts,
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
function roomFor(input: PlanInput, cut: Cut, native: NativeSummary | undefined): { room: number; freed: number } {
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
