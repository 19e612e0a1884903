import { RunledgerError } from "@runledger/events";
import type { Receipt } from "@runledger/ledger";
import { compactForCost, writeCheckpoint } from "./compaction.ts";
import type { Checkpointed } from "./plan/cut.ts";
import type { PlanInput } from "./plan/input.ts";
import { pressureOrder, priceOrder, recoveryOrder } from "./plan/orders.ts";
import { checkpointPayback, isCold } from "./plan/payback.ts";
import type { PlannerPort } from "./planner-port.ts";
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
export async function fit<S extends PlanInput>(
  port: PlannerPort<S>,
  jobFor: (input: S, optional: boolean) => SummaryJob | undefined,
): Promise<{ fit: Fit; input: S }> {
  let input = await port.planInput();
  const result: Fit = { tokensBefore: input.measure.tokens, tokensAfter: 0, actions: [] };
  for (let round = 0; round < MAX_ROUNDS; round++) {
    let raced = false;
    // A prune ends the provider's reading, so what it left is worked out from that reading while it is at hand.
    let tokens = input.measure.tokens;
    for (const rung of [bound, retireMedia, pruneStale]) {
      const outcome = await rung(port, input);
      if (typeof outcome !== "string") {
        result.actions.push(...outcome);
        for (const { tokensBefore, tokensAfter } of outcome) tokens -= tokensBefore - tokensAfter;
      } else if (round === 0 && (rung === pruneStale || outcome === "archive-failed")) result.reason ??= outcome;
      raced ||= outcome === "lost-race";
      if (typeof outcome !== "string" || raced) input = await port.planInput();
    }
    if (raced) continue;

    const { recovery } = input.budget;
    const order = await (recovery ? recoveryOrder(input, recovery) : pressureOrder(input, tokens));
    let written: (Checkpointed & Receipt) | undefined;
    if (order) written = await writeCheckpoint(port, input, order, jobFor(input, false));
    else {
      // Price gets one try, so that it can neither pay twice nor use up the rounds.
      const due = round === 0 && checkpointPayback(input, isCold(input, port.now())) >= 1;
      const job = due ? jobFor(input, true) : undefined;
      const forPrice = job && (await priceOrder(input));
      if (!job || !forPrice) return { fit: { ...result, tokensAfter: input.measure.tokens }, input };
      written = await compactForCost(port, input, forPrice, job);
    }
    if (written) {
      const { seq, id, reason, method, throughSeq, tokensBefore = 0, tokensAfter = 0 } = written;
      result.actions.push({ type: "compact", seq, id, reason, method, throughSeq, tokensBefore, tokensAfter });
    }
    input = await port.planInput();
  }
  throw new RunledgerError("conflict", "The context kept changing while it was being fitted. Try again.");
}
