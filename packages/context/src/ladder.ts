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
 * Makes the context fit with the mildest measures that suffice: bound oversized results, retire media, prune stale
 * results, then write a checkpoint. Returns what was done, and the session as it then is. `jobFor` gets `optional` for
 * a summary that is only meant to save money.
 */
export async function fit<S extends PlanInput>(
  port: PlannerPort<S>,
  jobFor: (input: S, optional: boolean) => SummaryJob | undefined,
): Promise<{ fit: Fit; input: S }> {
  let input = await port.planInput();
  const result: Fit = { tokensBefore: input.measure.tokens, tokensAfter: 0, actions: [] };
  for (let round = 0; round < MAX_ROUNDS; round++) {
    let raced = false;
    // A prune invalidates the provider's token count, so savings are subtracted from that count here.
    let tokens = input.measure.tokens;
    for (const shrink of [bound, retireMedia, pruneStale]) {
      const outcome = await shrink(port, input);
      if (typeof outcome !== "string") {
        result.actions.push(...outcome.actions);
        for (const { tokensBefore, tokensAfter } of outcome.actions) tokens -= tokensBefore - tokensAfter;
      } else if (round === 0 && (shrink === pruneStale || outcome === "archive-failed")) result.reason ??= outcome;
      raced ||= typeof outcome === "string" ? outcome === "lost-race" : outcome.raced;
      if (typeof outcome !== "string" || raced) input = await port.planInput();
    }
    if (raced) continue;

    const { recovery } = input.budget;
    const order = await (recovery ? recoveryOrder(input, recovery) : pressureOrder(input, tokens));
    let written: (Checkpointed & Receipt) | undefined;
    if (order) written = await writeCheckpoint(port, input, order, jobFor(input, false));
    else {
      // A summary that only saves money is tried once, so that it is not paid for twice and does not use up the rounds.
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
