import { promptOf } from "@runledger/context";
import { type Dialect, type NewEvent, partsOf, sha256 } from "@runledger/events";
import { type Bodies, RENDERER_VERSION, render } from "@runledger/formats";
import { type Item, resultsOf, type View } from "@runledger/projections";
import type { Journal } from "./journal.ts";
import type { Target } from "./target.ts";

/** The request body for a view. */
export async function renderView<D extends Dialect>(
  { engine, log }: Journal,
  view: View,
  dialect: D,
  target: Pick<Target, "model" | "capabilities" | "params">,
): Promise<Bodies[D]> {
  const messages = [...(view.checkpoint?.kept ?? []), ...view.items].flatMap((item): Item[] =>
    item.kind === "step" ? [item, ...resultsOf(item)] : [item],
  );
  const shown = messages.filter((each) => each.kind === "step" || !each.mediaRetired);
  const blobs = new Map<string, Uint8Array>();
  for (const { seq, content } of [{ seq: view.systemSeq, content: partsOf(view.config.system ?? []) }, ...shown]) {
    for (const part of content) if (part.type === "media") blobs.set(part.digest, await engine.media(log, part, seq));
  }
  const media = (digest: string): Uint8Array => {
    const bytes = blobs.get(digest);
    if (!bytes) throw new Error(`media ${digest} is in the prompt but not in its view`);
    return bytes;
  };
  return render(dialect, promptOf(view), { ...target, media });
}

/** The recipe of a request that was rendered at `position`. The body itself is never stored. */
export function requestEvent(
  target: Target,
  position: number,
  tokens: number,
  body: unknown,
): NewEvent<"model.requested"> {
  const text = JSON.stringify(body);
  const { dialect, capabilities, model } = target;
  const params = { ...target.params, model };
  const size = { tokens, bytes: Buffer.byteLength(text), hash: sha256(text) };
  return {
    type: "model.requested",
    payload: { purpose: "agent", position, dialect, renderer: RENDERER_VERSION, capabilities, params, ...size },
  };
}
