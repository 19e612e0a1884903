import { promptOf, summaryPrompt } from "@runledger/context";
import type { SessionReader } from "@runledger/engine";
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
import { canRead, modelOf, type Rendering, type Target } from "./target.ts";

/** The view at `seq` as `target` can take it: without native checkpoints that are another provider's. */
export async function viewFor({ log }: SessionReader, view: View, seq: number, { origin }: Target): Promise<View> {
  const state = view.checkpoint?.state;
  if (!state || canRead(origin, state.origin)) return view;
  return viewAt(log, seq, ({ payload }) => !payload.state || canRead(origin, payload.state.origin));
}

/** The body of the agent's next request. */
export function renderView<D extends Dialect>(
  reader: SessionReader,
  view: View,
  rendering: Rendering<D>,
  onOmitted?: RenderTarget["onOmitted"],
): Promise<Bodies[D]> {
  return renderPrompt(
    reader,
    view,
    promptOf(view, { ...rendering, version: rendering.renderer }),
    rendering,
    onOmitted,
  );
}

/** The body of a summary request, and the headers that only such a request needs. */
export async function renderSummary(
  reader: SessionReader,
  view: View,
  recipe: SummaryRecipe,
  rendering: Rendering,
): Promise<{ body: object; headers?: Record<string, string> }> {
  const prompt = await summaryPrompt(view, recipe, { ...rendering, version: rendering.renderer });
  const body = await renderPrompt(reader, view, prompt, rendering);
  const isNative = !recipe.chunk && !recipe.extension;
  return (isNative && nativeCompaction(rendering.dialect)?.request(body, recipe.focus)) || { body };
}

/** The media that a view shows, each with the seq of the event that holds it. */
function shownMedia({ config, systemSeq, checkpoint, items }: View, inMessages: boolean): [MediaPart, number][] {
  const found: [MediaPart, number][] = [];
  const addParts = (seq: number, content: readonly Part[]): void => {
    for (const part of content) if (part.type === "media") found.push([part, seq]);
  };
  const addItem = (item: Item): void => {
    if (item.kind === "step" || !item.mediaRetired) addParts(item.version ?? item.seq, item.content);
    if (item.kind === "step") for (const slot of item.slots) if (typeof slot !== "string") addItem(slot);
  };
  addParts(systemSeq, partsOf(config.system ?? []));
  if (!inMessages) return found;
  checkpoint?.kept.forEach(addItem);
  items.forEach(addItem);
  return found;
}

/** What rendering a view takes, with its media loaded. With `inMessages` false, the messages are known to have none. */
export async function renderTarget(
  reader: SessionReader,
  view: View,
  { renderer, params, capabilities }: Rendering,
  inMessages = true,
): Promise<RenderTarget> {
  const blobs = new Map<string, Uint8Array>();
  for (const [part, seq] of shownMedia(view, inMessages)) blobs.set(part.digest, await reader.media(part, seq));
  const media = (digest: string): Uint8Array => {
    const bytes = blobs.get(digest);
    if (!bytes) throw new Error(`media ${digest} is in the prompt but not in its view`);
    return bytes;
  };
  return { version: renderer, model: modelOf(params), params, capabilities, media };
}

async function renderPrompt<D extends Dialect>(
  reader: SessionReader,
  view: View,
  prompt: Prompt,
  rendering: Rendering<D>,
  onOmitted?: RenderTarget["onOmitted"],
): Promise<Bodies[D]> {
  const target = await renderTarget(reader, view, rendering, !isAllWords(prompt));
  return render(rendering.dialect, prompt, { ...target, onOmitted });
}

/** The recipe of a request. The body, or its JSON text, is never stored. */
export function requestEvent(
  { dialect, renderer, capabilities, params }: Rendering,
  body: object | string,
  facts: Pick<
    Payload<"model.requested">,
    "position" | "attempt" | "asked" | "tokens" | "summary" | "caller" | "withheld" | "experiment"
  >,
): NewEvent<"model.requested"> {
  const purpose = facts.summary ? "summary" : "agent";
  const recipe = { dialect, renderer, capabilities, params };
  const digest = typeof body === "string" ? { bytes: Buffer.byteLength(body), hash: sha256(body) } : bodyDigest(body);
  return { type: "model.requested", payload: { purpose, ...facts, ...recipe, ...digest } };
}
