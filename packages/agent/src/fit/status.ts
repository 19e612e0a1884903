import { type Breakdown, type Cost, costOf, type LargeItem, type ThreadBill, weigh } from "@runledger/context";
import { type SessionWriter, threadName, threadsOf } from "@runledger/engine";
import { type Dialect, hasCode } from "@runledger/events";
import type { Plan } from "./planner.ts";
import { renderView } from "./render.ts";
import { modelOf, type Target } from "./target.ts";

/** How full a session's context is, with what, and what the session has cost. */
export interface Status {
  session: string;
  seq: number;
  dialect: Dialect;
  model?: string;
  window: number;
  windowSource: Target["windowSource"];
  /** The window, less the room for the answer. */
  usableTokens: number;
  /** The size of the next request. */
  tokens: number;
  /** `provider` is its count of the last request plus an estimate of what came since. */
  tokenSource: "provider" | "estimate";
  /** The provider's last count was so low that it may have cut the prompt. */
  suspectedTruncation: boolean;
  /** By estimate, so with a provider's count these need not add up to `tokens`. */
  breakdown: Breakdown;
  largest: LargeItem[];
  /** Above 4 MiB it is an estimate. */
  requestBytes: number;
  images: number;
  /** The seqs of the pinned messages. */
  pinned: number[];
  /** How many checkpoints have been written, and the id of the one in force. */
  compactions: number;
  checkpoint?: string;
  /** How many calls have no settled outcome. */
  openCalls: number;
  cost: Cost;
}

/** Rendering more than this, only to count its bytes, would hold up other sessions. */
const MAX_RENDERED_BYTES = 4 * 2 ** 20;

export async function statusOf(reader: SessionWriter, plan: Plan): Promise<Status> {
  const { view, target, budget, measure } = plan;
  const checkpoints = await reader.checkpointOutlines();
  return {
    session: reader.log.name,
    seq: plan.at.seq,
    dialect: target.dialect,
    model: modelOf(target.params),
    window: target.window,
    windowSource: target.windowSource,
    usableTokens: budget.usableTokens,
    tokens: measure.tokens,
    tokenSource: measure.source,
    suspectedTruncation: measure.suspectedTruncation,
    ...(await weigh(plan)),
    requestBytes:
      measure.bytes > MAX_RENDERED_BYTES
        ? measure.bytes
        : Buffer.byteLength(JSON.stringify(await renderView(reader, view, target))),
    images: measure.images,
    pinned: [...view.pins],
    compactions: checkpoints.filter(({ seq }) => seq <= plan.at.seq).length,
    checkpoint: view.checkpoint?.id,
    openCalls: plan.calls.length,
    cost: costOf(await billsOf(reader)),
  };
}

async function billsOf(root: SessionWriter): Promise<ThreadBill[]> {
  const bills: ThreadBill[] = [await root.bill()];
  for (const log of await threadsOf(root.events, root.log)) {
    const thread = root.on(log);
    try {
      bills.push({ ...(await thread.bill()), thread: threadName(root, thread) });
    } catch (error) {
      // It has been deleted since it was listed.
      if (!hasCode(error, "session_not_found")) throw error;
    }
  }
  return bills;
}
