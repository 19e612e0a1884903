import { memoize, promptOf, summaryPrompt } from "@runledger/context";
import {
  type Dialect,
  type MediaPart,
  type NewEvent,
  type Part,
  type Payload,
  partsOf,
  type SummaryRecipe,
  sha256,
} from "@runledger/events";
import { type Bodies, bodyBytes, nativeCompaction, type Prompt, RENDERER_VERSION, render } from "@runledger/formats";
import { type Item, resultsOf, type View, viewAt } from "@runledger/projections";
import type { Journal } from "./journal.ts";
import { canRead, type Rendering, type Target } from "./target.ts";

/** The view at `seq` as `target` can take it: without native checkpoints that are another provider's. */
export async function viewFor({ log }: Journal, view: View, seq: number, { origin }: Target): Promise<View> {
  const state = view.checkpoint?.state;
  if (!state || canRead(origin, state.origin)) return view;
  return viewAt(log, seq, ({ payload }) => !payload.state || canRead(origin, payload.state.origin));
}

/** The body of the agent's next request. */
export function renderView<D extends Dialect>(
  journal: Journal,
  view: View,
  rendering: Rendering<D>,
): Promise<Bodies[D]> {
  return renderPrompt(journal, view, promptOf(view), rendering);
}

/** The body of a summary request, and the headers that only such a request needs. */
export async function renderSummary(
  journal: Journal,
  view: View,
  recipe: SummaryRecipe,
  rendering: Rendering,
): Promise<{ body: object; headers?: Record<string, string> }> {
  const body = await renderPrompt(journal, view, summaryPrompt(view, recipe), rendering);
  return (!recipe.chunk && nativeCompaction(rendering.dialect)?.request(body, recipe.focus)) || { body };
}

function mediaIn(seq: number, content: readonly Part[]): [MediaPart, number][] {
  return content.flatMap((part): [MediaPart, number][] => (part.type === "media" ? [[part, seq]] : []));
}

/** The media that an item shows, each with the seq of the event that holds it. */
const shownMedia = memoize((item: Item): [MediaPart, number][] => {
  const messages: Item[] = item.kind === "step" ? [item, ...resultsOf(item)] : [item];
  return messages.flatMap((each) => (each.kind !== "step" && each.mediaRetired ? [] : mediaIn(each.seq, each.content)));
});

async function renderPrompt<D extends Dialect>(
  { engine, log }: Journal,
  view: View,
  prompt: Prompt,
  { dialect, params, capabilities }: Rendering<D>,
): Promise<Bodies[D]> {
  const blobs = new Map<string, Uint8Array>();
  const system = mediaIn(view.systemSeq, partsOf(view.config.system ?? []));
  for (const [part, seq] of system.concat(
    ...[view.checkpoint?.kept ?? [], view.items].map((items) => items.flatMap(shownMedia)),
  )) {
    blobs.set(part.digest, await engine.media(log, part, seq));
  }
  const media = (digest: string): Uint8Array => {
    const bytes = blobs.get(digest);
    if (!bytes) throw new Error(`media ${digest} is in the prompt but not in its view`);
    return bytes;
  };
  const model = typeof params.model === "string" ? params.model : undefined;
  return render(dialect, prompt, { model, params, capabilities, media });
}

/** The recipe of a request. The body itself is never stored. */
export function requestEvent(
  { dialect, capabilities, params }: Rendering,
  body: object,
  facts: Pick<Payload<"model.requested">, "position" | "tokens" | "summary">,
): NewEvent<"model.requested"> {
  const bytes = bodyBytes(body);
  const purpose = facts.summary ? "summary" : "agent";
  const recipe = { dialect, renderer: RENDERER_VERSION, capabilities, params };
  return {
    type: "model.requested",
    payload: { purpose, ...facts, ...recipe, bytes: bytes.length, hash: sha256(bytes) },
  };
}
