import { planOpaque } from "@runledger/context";
import type { Journal } from "../journal/journal.ts";
import { checkpointReverts } from "./reverts.ts";

/** Stops sending signed or encrypted state that a provider has refused. `false` if there was none to drop. */
export async function dropProviderState(
  journal: Journal,
  kind: "reasoning" | "compaction" | undefined,
): Promise<boolean> {
  const { view } = await journal.transcript();
  const items = planOpaque(view);
  if (view.checkpoint?.state && (kind !== "reasoning" || items.length === 0))
    await abandonNative(journal, "The provider has refused it.");
  else if (items.length > 0) await journal.record([{ type: "context.pruned", payload: { items } }]);
  else return false;
  return true;
}

/** Reverts every native checkpoint that could still apply, so that the original events do. */
export async function abandonNative(journal: Journal, reason: string): Promise<void> {
  const reverts = await checkpointReverts(journal, ({ method }) => method === "native", reason);
  if (reverts.length > 0) await journal.record(reverts);
}
