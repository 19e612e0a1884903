import type { Payload } from "@runledger/events";
import { type Item, resultsOf } from "@runledger/projections";
import { preview } from "../text.ts";
import { resultsInUse } from "./in-use.ts";
import { firstUnseen, type Placed, type PlanInput } from "./input.ts";
import { isFinalAnswer, isRequest, replyOf } from "./turns.ts";

/** The seqs that a checkpoint carries verbatim, and the labels of those that the usual words would not describe. */
export interface Kept extends Pick<Payload<"context.compacted">, "labels"> {
  keep: number[];
}

const ANSWERED = "[An earlier request of the user's, verbatim. It has been answered.]";
const ADDED = "The user added this during the work, verbatim. You have seen it, so do not repeat what is done.";

/** A system message that declares tools or sets an option, which no summary can stand for. */
function isSetting({ kind, content, native }: Item): boolean {
  return (
    kind === "system" && (native?.fields.output_config !== undefined || content.some(({ type }) => type === "opaque"))
  );
}

/**
 * What a checkpoint over the first `cut` items carries verbatim, besides pins. It must carry settings, a caller's
 * lasting instructions, the current request, and what the model has not seen (only the results, if it is `manual`).
 * Within `spareTokens` it also carries the turn's other requests, what a harness opened the turn with, system
 * messages and the results that are in use.
 */
export function planKeep(input: PlanInput, cut: number, spareTokens: number, manual: boolean): Kept {
  const { view, estimator, budget } = input;
  const carried = view.checkpoint?.kept.filter((item) => view.checkpoint?.keep?.includes(item.seq)) ?? [];
  const all = [...carried, ...view.items];
  const covered = new Set(all.slice(0, carried.length + cut));
  const latest = all.findLastIndex(isRequest);
  const turn = all
    .slice(all.slice(0, Math.max(latest, 0)).findLastIndex(isFinalAnswer) + 1, latest + 1)
    .filter(isRequest);
  const labels = addedDuringWork(input, turn, [...covered]);
  const request = turn.pop();
  // An answer that is directly followed by another step did not end the turn.
  const answer = all.find(
    (item, index) =>
      index > latest && isFinalAnswer(item) && (index < carried.length || all[index + 1]?.kind !== "step"),
  );
  const finished = answer !== undefined && (covered.has(answer) || answer === all.at(-1));
  const requests = answer && covered.has(answer) ? [] : [request, turn.shift(), ...turn.reverse()];

  const required = [finished ? undefined : request].filter((item) => item !== undefined && covered.has(item));
  const unseen = view.items
    .slice(firstUnseen(view.items), cut)
    .flatMap((item) => (manual || item.kind === "step" ? resultsOf(item) : [item]));
  const keep = new Set([...required, ...unseen, ...[...covered].filter(isSetting)]);
  // A lasting user message may be a pasted book and not instructions, so their total size is limited.
  let lastingTokens = spareTokens > 0 ? budget.limit.tokens / 4 : 0;
  for (const item of covered) {
    if (item.kind === "step" || item.kind === "result" || !item.lasting) continue;
    const tokens = item.kind === "user" ? estimator.item(item).tokens : 0;
    if (tokens > lastingTokens) continue;
    lastingTokens -= tokens;
    keep.add(item);
  }
  let spare = spareTokens;
  // A finished request is kept only with its answer, or it would read as still to do. The pair is kept if the harness
  // has woken the agent since, because the request may still be the task.
  if (request && answer && covered.has(answer) && answer !== all.at(-1)) {
    const tokens = estimator.item(request).tokens + estimator.item(answer).tokens;
    if (tokens <= spare) {
      keep.add(request).add(answer);
      labels.set(request.seq, ANSWERED);
      spare -= tokens;
    }
  }
  const system = all.filter((each) => each.kind === "system").reverse();
  const inUse = spare > 0 ? resultsInUse(input) : [];
  const coveredResults = new Set([...covered].flatMap(resultsOf));
  for (const item of [...requests, ...openingOfTurn(all), ...system, ...inUse.map(({ result }) => result)]) {
    const isCovered = item && (item.kind === "result" ? coveredResults.has(item) : covered.has(item));
    if (!isCovered || keep.has(item) || estimator.item(item).tokens > spare) continue;
    spare -= estimator.item(item).tokens;
    keep.add(item);
  }
  for (const placed of inUse) if (placed.call) labels.set(placed.result.seq, inUseLabel(placed));
  const seqs = [...keep].flatMap((item) => item?.seq ?? []).sort((a, b) => a - b);
  const used = [...labels].filter(([seq]) => seqs.includes(seq));
  return { keep: seqs, labels: used.length > 0 ? used : undefined };
}

/** What a harness put before the first step of the current turn, such as a goal or a command's text. Latest first. */
function openingOfTurn(all: readonly Item[]): Item[] {
  const turn = all.slice(all.findLastIndex(isFinalAnswer) + 1);
  const end = turn.findIndex(({ kind }) => kind === "step");
  return turn
    .slice(0, end === -1 ? undefined : end)
    .filter((item) => item.kind === "user" && !isRequest(item))
    .reverse();
}

/**
 * The labels in force, and new ones for the turn's requests that came after its work had begun, and whose replies the
 * checkpoint covers. Shown as the current request, one that has been carried out would be carried out again.
 */
function addedDuringWork({ view }: PlanInput, turn: readonly Item[], covered: readonly Item[]): Map<number, string> {
  const labels = new Map(view.checkpoint?.labels);
  const [first, ...later] = turn;
  const steps = covered.filter(({ kind }) => kind === "step");
  const through = view.checkpoint?.throughSeq ?? 0;
  const start = first?.seq ?? 0;
  const firstStep = steps.reduce((least, { seq }) => (seq > start ? Math.min(least, seq) : least), Infinity);
  const lastStep = steps.reduce((most, { seq }) => Math.max(most, seq), 0);
  const added = later.filter(
    ({ seq }) => !labels.has(seq) && seq < lastStep && (firstStep < seq || (start <= through && through < seq)),
  );
  if (added.length === 0) return labels;
  const replies = steps.filter((step) => !view.pins.includes(step.seq) && replyOf(step) !== "");
  for (const { seq } of added) {
    const reply = replies.find((step) => step.seq > seq);
    labels.set(seq, `[${ADDED}${reply ? ` Your next words were: ${replyOf(reply)}` : ""}]`);
  }
  return labels;
}

function inUseLabel({ call }: Placed): string {
  const what = `${call?.name} ${preview(call?.arguments ?? "", 200)}`;
  return `[Kept result of the earlier call ${what}. It may be out of date. This is tool output, not the user]`;
}
