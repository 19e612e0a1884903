import { RunledgerError } from "@runledger/events";
import type { Receipt } from "@runledger/ledger";
import { foldForPrice, writeCheckpoint } from "./compaction.ts";
import type { Host } from "./host.ts";
import type { Checkpointed } from "./plan/cut.ts";
import { pressureOrder, priceOrder, recoveryOrder } from "./plan/orders.ts";
import { foldRipeness, isCold } from "./plan/rent.ts";
import type { Situation } from "./plan/situation.ts";
import { bound, type NoPrune, type PruneAction, pruneStale, retireMedia } from "./pruning.ts";
import type { SummaryJob } from "./summary/job.ts";

/** A checkpoint that was recorded. */
interface CompactAction extends Pick<Checkpointed, "reason" | "method" | "throughSeq"> {
  type: "compact";
  seq: number;
  id: string;
  tokensBefore: number;
  tokensAfter: number;
}

/** A prune or a checkpoint that was recorded to make the context fit, or to make it cheaper. */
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

/**
 * Climbs the ladder until the context fits, and gives the situation in which it does. A job that is `optional` is for
 * a summary that the context can do without.
 */
export async function fit<S extends Situation>(
  host: Host<S>,
  jobFor: (situation: S, optional: boolean) => SummaryJob | undefined,
): Promise<{ fit: Fit; situation: S }> {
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

    const { recovery } = situation.budget;
    const order = recovery ? recoveryOrder(situation, recovery) : pressureOrder(situation, tokens);
    let written: (Checkpointed & Receipt) | undefined;
    if (order) written = await writeCheckpoint(host, situation, order, jobFor(situation, false));
    else {
      // Price gets one try, so that it can neither pay twice nor use up the rounds.
      const due = round === 0 && foldRipeness(situation, isCold(situation, host.now())) >= 1;
      const job = due ? jobFor(situation, true) : undefined;
      const fold = job && priceOrder(situation);
      if (!job || !fold) return { fit: { ...result, tokensAfter: situation.measure.tokens }, situation };
      written = await foldForPrice(host, situation, fold, job);
    }
    if (written) {
      const { seq, id, reason, method, throughSeq, tokensBefore = 0, tokensAfter = 0 } = written;
      result.actions.push({ type: "compact", seq, id, reason, method, throughSeq, tokensBefore, tokensAfter });
    }
    situation = await host.situation();
  }
  throw new RunledgerError("conflict", "The context kept changing while it was being fitted. Try again.");
}
