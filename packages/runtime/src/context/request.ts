import { promptOf, summaryPrompt } from "@runledger/context";
import {
  type Dialect,
  type MediaPart,
  type NewEvent,
  type Part,
  type Payload,
  partsOf,
  type SummaryRecipe,
} from "@runledger/events";
import {
  type Bodies,
  bodyDigest,
  isAllWords,
  nativeCompaction,
  type Prompt,
  type RenderTarget,
  render,
} from "@runledger/formats";
import { type Item, type View, viewAt } from "@runledger/projections";
import type { Journal } from "../journal/journal.ts";
import { canRead, modelOf, type Rendering, type Target } from "./target.ts";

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
  onOmitted?: RenderTarget["onOmitted"],
): Promise<Bodies[D]> {
  return renderPrompt(
    journal,
    view,
    promptOf(view, { ...rendering, version: rendering.renderer }),
    rendering,
    onOmitted,
  );
}

/** The body of a summary request, and the headers that only such a request needs. */
export async function renderSummary(
  journal: Journal,
  view: View,
  recipe: SummaryRecipe,
  rendering: Rendering,
): Promise<{ body: object; headers?: Record<string, string> }> {
  const prompt = summaryPrompt(view, recipe, { ...rendering, version: rendering.renderer });
  const body = await renderPrompt(journal, view, prompt, rendering);
  return (!recipe.chunk && nativeCompaction(rendering.dialect)?.request(body, recipe.focus)) || { body };
}

/** The media that a view shows, each with the seq of the event that holds it. */
function shownMedia({ config, systemSeq, checkpoint, items }: View, prompt: Prompt): [MediaPart, number][] {
  const found: [MediaPart, number][] = [];
  const addParts = (seq: number, content: readonly Part[]): void => {
    for (const part of content) if (part.type === "media") found.push([part, seq]);
  };
  const addItem = (item: Item): void => {
    if (item.kind === "step" || !item.mediaRetired) addParts(item.seq, item.content);
    if (item.kind === "step") for (const slot of item.slots) if (typeof slot !== "string") addItem(slot);
  };
  addParts(systemSeq, partsOf(config.system ?? []));
  if (isAllWords(prompt)) return found;
  checkpoint?.kept.forEach(addItem);
  items.forEach(addItem);
  return found;
}

async function renderPrompt<D extends Dialect>(
  { engine, log }: Journal,
  view: View,
  prompt: Prompt,
  { dialect, renderer, params, capabilities }: Rendering<D>,
  onOmitted?: RenderTarget["onOmitted"],
): Promise<Bodies[D]> {
  const blobs = new Map<string, Uint8Array>();
  for (const [part, seq] of shownMedia(view, prompt)) blobs.set(part.digest, await engine.media(log, part, seq));
  const media = (digest: string): Uint8Array => {
    const bytes = blobs.get(digest);
    if (!bytes) throw new Error(`media ${digest} is in the prompt but not in its view`);
    return bytes;
  };
  const model = modelOf(params);
  return render(dialect, prompt, { version: renderer, model, params, capabilities, media, onOmitted });
}

/** The recipe of a request. The body itself is never stored. */
export function requestEvent(
  { dialect, renderer, capabilities, params }: Rendering,
  body: object,
  facts: Pick<Payload<"model.requested">, "position" | "tokens" | "summary">,
): NewEvent<"model.requested"> {
  const purpose = facts.summary ? "summary" : "agent";
  const recipe = { dialect, renderer, capabilities, params };
  return {
    type: "model.requested",
    payload: { purpose, ...facts, ...recipe, ...bodyDigest(body) },
  };
}
