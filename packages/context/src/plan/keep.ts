import { type Item, resultsOf } from "@runledger/projections";
import { firstUnseen, type Situation } from "./situation.ts";

/** A step that ends a turn: the model stopped of its own accord, and called nothing. */
export function isFinalAnswer(item: Item): boolean {
  return item.kind === "step" && item.slots.length === 0 && (item.stopReason ?? "end") === "end";
}

function isRequest(item: Item): boolean {
  return item.kind === "user" && !item.injected;
}

/**
 * The seqs that a checkpoint over the first `cut` items must carry verbatim, besides pins: the current request and
 * results that the model has not seen. Within `spareTokens` it also carries the rest of the turn's requests, which
 * that one may only add to, and system messages.
 */
export function planKeep({ view, scales }: Situation, cut: number, spareTokens: number): number[] {
  const carried = view.checkpoint?.kept.filter((item) => view.checkpoint?.keep?.includes(item.seq)) ?? [];
  const all = [...carried, ...view.items];
  const covered = new Set(all.slice(0, carried.length + cut));
  const latest = all.findLastIndex(isRequest);
  const turn = all
    .slice(all.slice(0, Math.max(latest, 0)).findLastIndex(isFinalAnswer) + 1, latest + 1)
    .filter(isRequest);
  const request = turn.pop();
  const last = all.at(-1);
  // With its answer out of view, a finished request would read as one that is still to do.
  const finished = last !== undefined && isFinalAnswer(last);
  const requests = finished && covered.has(last) ? [] : [request, turn.shift(), ...turn.reverse()];

  const required = [finished ? undefined : request].filter((item) => item !== undefined && covered.has(item));
  const unseen = view.items.slice(firstUnseen(view.items), cut).flatMap(resultsOf);
  const keep = new Set([...required, ...unseen]);
  let spare = spareTokens;
  for (const item of [...requests, ...all.filter((each) => each.kind === "system").reverse()]) {
    if (!item || !covered.has(item) || keep.has(item) || scales.item(item).tokens > spare) continue;
    spare -= scales.item(item).tokens;
    keep.add(item);
  }
  return [...keep].flatMap((item) => item?.seq ?? []).sort((a, b) => a - b);
}
