// A framework's own approvals, which the ledger records and does not decide.
import { hasCode } from "@runledger/events";
import type { CallQuery, Session } from "@runledger/runtime";

export type Review = Parameters<Session["noteReview"]>[1];

/**
 * Records an approval request or decision for a call that is not running. Returns whether it still needs a decision.
 */
export async function noteReview(session: Session, query: CallQuery, review: Review): Promise<boolean> {
  try {
    const { session: thread, call } = await session.locateCall(query, false);
    return await thread.noteReview(call, review);
  } catch (error) {
    // A history may hold calls that were made without the ledger.
    if (hasCode(error, "call_not_open")) return true;
    throw error;
  }
}
