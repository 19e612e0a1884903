import { nextTurn, type Payload, shouldYield, yielding } from "@runledger/events";
import { applyCheckpoint, copyView, type Item, lastSeqOf, placeOf, type View } from "@runledger/projections";
import type { Size } from "../size.ts";
import { firstUnseen, isWithin, lastUnsendable, type PlanInput, startOfLast } from "./input.ts";
import { type Kept, planKeep } from "./keep.ts";

export type Checkpointed = Payload<"context.compacted">;

/** Where a checkpoint would end, and what the context would be around its summary. */
export interface Cut extends Kept {
  covered: readonly Item[];
  throughSeq: number;
  /** The context with an empty summary. */
  floor: Size;
  /** What the summary, and the facts that code adds to it, may take. */
  roomTokens: number;
  /** What is left within the limit after that. */
  slackTokens: number;
}

export interface CutGoal {
  limit: Size;
  tailTokens: number;
  tailBytes?: number;
  /** An operator asked for it, so it may cover messages that the model has not seen if nothing else fits. */
  manual: boolean;
}

/** The most bytes that a token of summary is taken to need. */
const BYTES_PER_TOKEN = 8;

/** The view with a checkpoint applied that is not recorded yet. */
export function tryCheckpoint(view: View, payload: Partial<Checkpointed> & Pick<Checkpointed, "throughSeq">): View {
  const next = copyView(view);
  const blank = { fromSeq: 1, sourceHash: "", reason: "manual", method: "model-free", summary: "" } as const;
  applyCheckpoint(next, { id: "", seq: Infinity, payload: { ...blank, ...payload } });
  return next;
}

export function scaledSize({ estimator, measure }: PlanInput, view: View): Size {
  const size = estimator.view(view);
  return { ...size, tokens: Math.ceil(size.tokens * measure.scale) };
}

/**
 * Chooses where a checkpoint ends: the earliest cut that leaves the tail its budget and fits the limit, else the
 * earliest later one that fits. If none fits, it is the last allowed cut, whose `floor` is over the limit. If no cut is
 * allowed, it is `undefined`.
 */
export async function findCut(input: PlanInput, goal: CutGoal): Promise<Cut | undefined> {
  const { view } = input;
  const unseen = firstUnseen(view.items);
  // Covering nothing new still helps when it is the summary that has become too large.
  const allowed = [...(view.checkpoint && !goal.manual ? [0] : []), ...(await wholeCuts(view.items))];
  const unsendable = lastUnsendable(input);
  const usual = allowed.filter((index) => index > unsendable && index <= unseen);
  const wanted = startOfLast(input, goal.tailTokens, goal.tailBytes);
  const first = usual.findLast((index) => index <= wanted) ?? 0;
  const spare = goal.tailTokens / 2;

  let tightest: Cut | undefined;
  for await (const index of yielding(usual.filter((each) => each >= first))) {
    const cut = await cutAt(input, goal, index, spare);
    // A checkpoint that covers only what it must carry anyway gains nothing.
    if (cut.covered.every((item) => cut.keep.includes(item.seq)) && index < unseen) continue;
    if (cut.roomTokens >= summaryRoom(input)) return cut;
    tightest = cut;
  }
  for await (const index of yielding([...usual.slice(-1), ...lastResorts(input, goal, allowed)])) {
    tightest = await cutAt(input, goal, index, 0);
    if (isWithin(tightest.floor, goal.limit)) break;
  }
  return tightest;
}

/** The cut that ends at `throughSeq`, if the items can be split there. */
export async function cutThrough(input: PlanInput, throughSeq: number): Promise<Cut | undefined> {
  const { view, budget } = input;
  const { limit, tailTokens } = budget;
  const index = view.items.filter((item) => placeOf(item) <= throughSeq).length;
  if (index > firstUnseen(view.items) || !(await wholeCuts(view.items)).includes(index)) return undefined;
  return cutAt(input, { limit, tailTokens, manual: false }, index, tailTokens / 2);
}

function summaryRoom({ budget }: PlanInput): number {
  return budget.summaryTokens * 1.5;
}

/** Cuts that also cover the latest step, in case its own text is what does not fit. Its results are kept verbatim. */
function lastResorts({ view, calls }: PlanInput, goal: CutGoal, allowed: number[]): number[] {
  const unseen = firstUnseen(view.items);
  const latest = view.items[unseen];
  // An imported or inherited call never finishes here, so only the session's own is waited for.
  const running = calls.some(
    (call) => call.eventId === latest?.id && call.startedSeq !== undefined && !call.foreign && !call.reported,
  );
  if (latest?.kind === "step" && latest.sentAt === undefined && running) return [];
  // Messages that came before the step's last result cannot be parted from it, and are kept too.
  const nearest = latest?.kind === "step" ? (allowed.find((index) => index > unseen) ?? 0) : 0;
  const furthest = goal.manual ? Math.max(nearest, view.items.length - 1) : nearest;
  const beyond = allowed.filter((index) => index > unseen && index <= furthest);
  return latest?.kind === "step" || (goal.manual && unseen < view.items.length - 1)
    ? [...new Set([...beyond.slice(0, 1), ...beyond.slice(-1)])]
    : [];
}

async function cutAt(input: PlanInput, { limit, manual }: CutGoal, index: number, spareTokens: number): Promise<Cut> {
  const { view, measure } = input;
  const covered = view.items.slice(0, index);
  const throughSeq = covered.reduce((last, item) => Math.max(last, lastSeqOf(item)), view.checkpoint?.throughSeq ?? 0);
  const kept = planKeep(input, index, spareTokens, manual);
  if (shouldYield()) await nextTurn();
  const floor = scaledSize(input, tryCheckpoint(view, { throughSeq, ...kept }));
  const room = Math.min((limit.tokens - floor.tokens) / measure.scale, (limit.bytes - floor.bytes) / BYTES_PER_TOKEN);
  const roomTokens = Math.max(0, Math.min(summaryRoom(input), Math.floor(room)));
  return { covered, throughSeq, ...kept, floor, roomTokens, slackTokens: Math.max(0, room - roomTokens) };
}

/** The positions at which the items can be split by seq alone, without parting a group. */
async function wholeCuts(items: readonly Item[]): Promise<number[]> {
  const groupsOf = (item: Item): string[] => item.content.flatMap((part) => ("group" in part && part.group) || []);
  const groupEnds = new Map<string, number>();
  for await (const [index, item] of yielding(items.entries())) {
    for (const group of groupsOf(item)) groupEnds.set(group, index);
  }
  const earliestFrom: number[] = [];
  items.reduceRight((earliest, item, index) => {
    earliestFrom[index] = Math.min(earliest, placeOf(item));
    return earliestFrom[index];
  }, Infinity);

  const cuts: number[] = [];
  let [latestSeq, groupEnd] = [0, 0];
  for await (const [index, item] of yielding(items.entries())) {
    latestSeq = Math.max(latestSeq, lastSeqOf(item));
    for (const group of groupsOf(item)) groupEnd = Math.max(groupEnd, groupEnds.get(group) ?? 0);
    if (groupEnd <= index && latestSeq < (earliestFrom[index + 1] ?? Infinity)) cuts.push(index + 1);
  }
  return cuts;
}
