// Media that one model has refused. They stay in the context, and only that model's requests go without them.
import { type ContentPart, type MediaKey, type MediaKind, mediaKindOf, type Withheld } from "@runledger/events";
import { type Input, type Item, type Result, resultsOf, type View } from "@runledger/projections";

/** A piece of media in a message or a result. */
export interface Attachment {
  key: MediaKey;
  kind: MediaKind;
  part: ContentPart;
  /** The seq of the event that holds it. */
  source: number;
}

/** What a model is known not to take. */
export interface MediaLimits {
  kinds?: MediaKind[];
  parts: readonly MediaKey[];
  maxImages?: number;
}

/** Surplus images are withheld down to this share of the limit, so that the next one does not edit the prefix again. */
const HEADROOM = 0.7;

function attachmentsOf({ seq, version, content, mediaRetired }: Input | Result): Attachment[] {
  const found: Attachment[] = [];
  let index = 0;
  for (const part of content) {
    const kind = mediaKindOf(part);
    if (!kind) continue;
    const size = part.type === "media" ? part.bytes : part.type === "url" ? part.url.length : 0;
    const key: MediaKey = [seq, index++, size];
    if (!mediaRetired || part.type !== "media") found.push({ key, kind, part, source: version ?? seq });
  }
  return found;
}

function holdersIn({ checkpoint, items }: View): (Input | Result)[] {
  return [...(checkpoint?.kept ?? []), ...items].flatMap((item) => (item.kind === "step" ? resultsOf(item) : [item]));
}

/** The media that a view shows, oldest first. */
export function shownAttachments(view: View): Attachment[] {
  return holdersIn(view).flatMap((holder) =>
    attachmentsOf(holder).filter(({ part }) => !holder.withheld?.includes(part)),
  );
}

/** What the request at `seq` must go without, given what the model's last accepted request did. */
export function planWithheld(
  view: View,
  seq: number,
  { kinds, parts, maxImages = Infinity }: MediaLimits,
  earlier: Withheld | undefined,
): Withheld | undefined {
  if (!kinds && !earlier && parts.length === 0 && maxImages === Infinity) return undefined;
  const before = new Set(earlier?.parts?.map(String));
  const named = new Set([...before, ...parts.map(String)]);
  const all = shownAttachments(view);
  const images = all.filter(({ key, kind }) => kind === "image" && !kinds?.includes(kind) && !named.has(String(key)));
  if (images.length > maxImages) {
    const latest = images.filter(({ source }) => source === images.at(-1)?.source).length;
    const kept = Math.max(Math.min(latest, maxImages), Math.ceil(maxImages * HEADROOM));
    for (const { key } of images.slice(0, images.length - kept)) named.add(String(key));
  }
  const keys = all.map(({ key }) => key).filter((key) => named.has(String(key)));
  if (keys.length === 0 && !all.some(({ kind }) => kinds?.includes(kind))) return undefined;
  const isSame = String(kinds) === String(earlier?.kinds) && keys.every((key) => before.has(String(key)));
  return { kinds, parts: keys.length > 0 ? keys : undefined, since: earlier && isSame ? earlier.since : seq };
}

/** The view with a mark on each piece of media that is withheld. */
export function withholding(view: View, withheld: Withheld | undefined): View {
  if (!withheld) return view;
  const named = new Set(withheld.parts?.map(String));
  let isEdited = false;
  const marked = <T extends Input | Result>(holder: T): T => {
    const parts = attachmentsOf(holder)
      .filter(({ key, kind }) => withheld.kinds?.includes(kind) || named.has(String(key)))
      .map(({ part }) => part);
    isEdited ||= parts.length > 0;
    return parts.length > 0 ? { ...holder, withheld: parts } : holder;
  };
  const markedItem = (item: Item): Item => {
    if (item.kind !== "step") return marked(item);
    // The model saw the withheld media when it wrote this step, so its prefix has changed.
    const isVoid = isEdited && item.seq <= withheld.since && !item.prefixChanged;
    const slots = item.slots.map((slot) => (typeof slot === "string" ? slot : marked(slot)));
    if (!isVoid && slots.every((slot, at) => slot === item.slots[at])) return item;
    return { ...item, slots, prefixChanged: isVoid || item.prefixChanged };
  };
  const kept = view.checkpoint?.kept.map(markedItem) ?? [];
  const checkpoint = view.checkpoint && isEdited ? { ...view.checkpoint, kept } : view.checkpoint;
  return { ...view, checkpoint, items: view.items.map(markedItem), withheld };
}
