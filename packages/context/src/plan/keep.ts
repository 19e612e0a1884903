import { type Item, resultsOf } from "@runledger/projections";
import { firstUnseen, type PlanInput } from "./input.ts";

/** A step that ends a turn: the model stopped of its own accord, and called nothing. */
export function isFinalAnswer(item: Item): boolean {
  return item.kind === "step" && item.slots.length === 0 && (item.stopReason ?? "end") === "end";
}

/** What a person has asked, as opposed to what a harness has added. */
export function isRequest(item: Item): boolean {
  return item.kind === "user" && !item.injected;
}

/** A system message that declares tools or sets an option, which no summary can stand for. */
function isSetting({ kind, content, native }: Item): boolean {
  return (
    kind === "system" && (native?.fields.output_config !== undefined || content.some(({ type }) => type === "opaque"))
  );
}

/**
 * The seqs that a checkpoint over the first `cut` items carries verbatim, besides pins. It must carry settings, a
 * caller's lasting instructions, the current request, and what the model has not seen (only the results, if it is
 * `manual`). Within `spareTokens` it also carries the turn's earlier requests and system messages.
 */
export function planKeep(
  { view, estimator, budget }: PlanInput,
  cut: number,
  spareTokens: number,
  manual: boolean,
): number[] {
  const carried = view.checkpoint?.kept.filter((item) => view.checkpoint?.keep?.includes(item.seq)) ?? [];
  const all = [...carried, ...view.items];
  const covered = new Set(all.slice(0, carried.length + cut));
  const latest = all.findLastIndex(isRequest);
  const turn = all
    .slice(all.slice(0, Math.max(latest, 0)).findLastIndex(isFinalAnswer) + 1, latest + 1)
    .filter(isRequest);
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
      spare -= tokens;
    }
  }
  for (const item of [...requests, ...all.filter((each) => each.kind === "system").reverse()]) {
    if (!item || !covered.has(item) || keep.has(item) || estimator.item(item).tokens > spare) continue;
    spare -= estimator.item(item).tokens;
    keep.add(item);
  }
  return [...keep].flatMap((item) => item?.seq ?? []).sort((a, b) => a - b);
}
