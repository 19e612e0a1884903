import { channel } from "node:diagnostics_channel";
import type { Payload } from "@runledger/events";
import type { Draft } from "@runledger/ledger";

/** What the diagnostics channel `runledger:append` publishes for each batch that a session stores. */
export interface AppendMessage {
  /** From handing the batch to the store until it was durable. */
  durationMs: number;
  events: number;
  /** The tokens that the batch takes out of the context, by the planner's measure. */
  prunedTokens: number;
  compactedTokens: number;
}

const appends = channel("runledger:append");

export function publishAppend(drafts: readonly Draft[], durationMs: number): void {
  if (!appends.hasSubscribers) return;
  appends.publish({
    durationMs,
    events: drafts.length,
    prunedTokens: saved(drafts, "context.pruned"),
    compactedTokens: saved(drafts, "context.compacted"),
  } satisfies AppendMessage);
}

function saved(drafts: readonly Draft[], type: "context.pruned" | "context.compacted"): number {
  let tokens = 0;
  for (const draft of drafts) {
    if (draft.type !== type) continue;
    const { tokensBefore = 0, tokensAfter = tokensBefore }: Payload<typeof type> = JSON.parse(draft.text);
    tokens += Math.max(0, tokensBefore - tokensAfter);
  }
  return tokens;
}
