import { planOpaque } from "@runledger/context";
import type { SessionWriter } from "@runledger/engine";
import { checkpointReverts } from "../conversation/reverts.ts";

/** Stops sending signed or encrypted state that a provider has refused. `false` if there was none to drop. */
export async function dropProviderState(
  writer: SessionWriter,
  kind: "reasoning" | "compaction" | undefined,
): Promise<boolean> {
  const { view } = await writer.transcript();
  const items = planOpaque(view);
  if (view.checkpoint?.state && (kind !== "reasoning" || items.length === 0))
    await abandonNative(writer, "The provider has refused it.");
  else if (items.length > 0) await writer.record([{ type: "context.pruned", payload: { items } }]);
  else return false;
  return true;
}

/** Reverts every native checkpoint that could still apply, so that the original events do. */
export async function abandonNative(writer: SessionWriter, reason: string): Promise<void> {
  const reverts = await checkpointReverts(writer, ({ method }) => method === "native", reason);
  if (reverts.length > 0) await writer.record(reverts);
}
