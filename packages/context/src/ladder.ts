import { RunledgerError } from "@runledger/events";
import { draftCheckpoint, fittingCut } from "./compaction.ts";
import type { Host } from "./host.ts";
import type { Checkpointed } from "./plan/cut.ts";
import { isWithin, type Situation } from "./plan/situation.ts";
import { bound, type NoPrune, type PruneAction, pruneStale, retireMedia } from "./pruning.ts";
import type { SummaryJob } from "./summary/summarise.ts";

/** A checkpoint that was recorded. */
export interface CompactAction extends Pick<Checkpointed, "method" | "throughSeq"> {
  type: "compact";
  seq: number;
  id: string;
  tokensBefore: number;
  tokensAfter: number;
}

export type Action = PruneAction | CompactAction;

/** What it took to make the context fit. */
export interface Fit {
  tokensBefore: number;
  tokensAfter: number;
  actions: Action[];
  /** Why nothing stale was pruned, if nothing was. */
  reason?: NoPrune;
}

/** The round after a checkpoint finds that the context fits, unless another writer has changed it. */
const MAX_ROUNDS = 8;

/** Climbs the ladder until the context fits, and gives the situation in which it does. */
export async function fit(host: Host, job?: SummaryJob): Promise<{ fit: Fit; situation: Situation }> {
  let situation = await host.situation();
  const result: Fit = { tokensBefore: situation.measure.tokens, tokensAfter: 0, actions: [] };
  for (let round = 0; round < MAX_ROUNDS; round++) {
    let raced = false;
    // A prune ends the provider's reading, so what it left is worked out from that reading while it is at hand.
    let tokens = situation.measure.tokens;
    for (const rung of [bound, retireMedia, pruneStale]) {
      const outcome = await rung(host, situation);
      if (typeof outcome !== "string") {
        result.actions.push(outcome);
        tokens -= outcome.tokensBefore - outcome.tokensAfter;
      } else if (round === 0 && (rung === pruneStale || outcome === "archive-failed")) result.reason ??= outcome;
      raced ||= outcome === "lost-race";
      if (typeof outcome !== "string" || raced) situation = await host.situation();
    }
    if (raced) continue;

    const { limit, tailTokens } = situation.budget;
    const fits = isWithin(situation.measure, limit) && tokens <= limit.tokens;
    const cut = fits ? undefined : fittingCut(situation, { limit, tailTokens, manual: false });
    if (!cut) return { fit: { ...result, tokensAfter: situation.measure.tokens }, situation };

    const payload = await draftCheckpoint(host, situation, cut, "pressure", job);
    const receipt = await host.change({ type: "context.compacted", payload }, situation.activity.changeSeq);
    const { method, throughSeq, tokensBefore = 0, tokensAfter = 0 } = payload;
    if (receipt)
      result.actions.push({
        type: "compact",
        seq: receipt.seq,
        id: receipt.id,
        method,
        throughSeq,
        tokensBefore,
        tokensAfter,
      });
    situation = await host.situation();
  }
  throw new RunledgerError("conflict", "The context kept changing while it was being fitted. Try again.");
}
