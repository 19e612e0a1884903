import { RunledgerError } from "@runledger/events";
import type { Receipt } from "@runledger/ledger";
import { recordCheckpoint, writeCheckpoint } from "./compaction.ts";
import type { Checkpointed } from "./plan/cut.ts";
import type { PlanInput } from "./plan/input.ts";
import { type CheckpointOrder, pressureOrder, priceOrder, recoveryOrder } from "./plan/orders.ts";
import { checkpointPayback, isCold } from "./plan/payback.ts";
import type { PlannerPort } from "./planner-port.ts";
import { preparedCheckpoint } from "./prepared.ts";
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
 * Makes the context fit with the mildest measures that suffice: bound oversized results, retire media, use a summary
 * that is prepared, prune stale results, then write a checkpoint. Only that last step waits for a model. Returns what
 * was done, and the session as it then is.
 */
export async function fit<S extends PlanInput>(
  port: PlannerPort<S>,
  jobFor: (input: S) => SummaryJob | undefined,
): Promise<{ fit: Fit; input: S }> {
  // It is looked for before the session is read, or one that ended in between would be missed, and paid for again.
  let underWay = port.summaryUnderWay?.();
  let input = await port.planInput();
  const result: Fit = { tokensBefore: input.measure.tokens, tokensAfter: 0, actions: [] };
  const note = (written: (Checkpointed & Receipt) | undefined): void => {
    if (!written) return;
    const { seq, id, reason, method, throughSeq, tokensBefore = 0, tokensAfter = 0 } = written;
    result.actions.push({ type: "compact", seq, id, reason, method, throughSeq, tokensBefore, tokensAfter });
  };
  for (let round = 0; round < MAX_ROUNDS; round++) {
    if (round > 0) input = await port.planInput();
    let raced = false;
    // A prune invalidates the provider's token count, so savings are subtracted from that count here.
    let tokens = input.measure.tokens;
    const shrink = async (rung: typeof bound): Promise<void> => {
      const outcome = await rung(port, input);
      if (typeof outcome !== "string") {
        result.actions.push(...outcome.actions);
        for (const { tokensBefore, tokensAfter } of outcome.actions) tokens -= tokensBefore - tokensAfter;
      } else if (round === 0 && (rung === pruneStale || outcome === "archive-failed")) result.reason ??= outcome;
      raced ||= typeof outcome === "string" ? outcome === "lost-race" : outcome.raced;
      if (typeof outcome !== "string" || raced) input = await port.planInput();
    };
    await shrink(bound);
    await shrink(retireMedia);
    const prepared = port.isTentative ? undefined : await preparedCheckpoint(port, input);
    if (prepared) {
      note(await recordCheckpoint(port, input, prepared));
      continue;
    }
    await shrink(pruneStale);
    if (raced) continue;

    const { recovery } = input.budget;
    const needed = await (recovery ? recoveryOrder(input, recovery) : pressureOrder(input, tokens));
    const job = jobFor(input);
    const order =
      needed ?? (round === 0 && !job && !port.isTentative ? await collapseOrder(input, port.now()) : undefined);
    if (needed && !recovery && underWay) {
      await underWay();
      underWay = undefined;
    } else if (order) note(await writeCheckpoint(port, input, order, job));
    else return { fit: { ...result, tokensAfter: input.measure.tokens }, input };
  }
  throw new RunledgerError("conflict", "The context kept changing while it was being fitted. Try again.");
}

/** The checkpoint without a summary that pays. A session that has been given summaries keeps to those. */
async function collapseOrder(input: PlanInput, now: number): Promise<CheckpointOrder | undefined> {
  const { view, budget, summaries } = input;
  const method = view.checkpoint?.method;
  if (!budget.prune || !budget.costPolicy || budget.protectedTools.length > 0) return undefined;
  if (method === "summary" || method === "native" || summaries.prepared) return undefined;
  const pays = checkpointPayback(input, isCold(input, now), "collapse") >= 1;
  return pays ? priceOrder(input, budget.costPolicy.compact.tailTokens) : undefined;
}
