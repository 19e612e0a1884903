import { type Attachment, shownAttachments } from "@runledger/context";
import type { SessionReader } from "@runledger/engine";
import { asBuffer } from "@runledger/events";
import type { Failure } from "@runledger/formats";
import type { View } from "@runledger/projections";
import type { Experiment } from "../fit/trial.ts";

/** An experiment. A `spare` one is a long shot, and is skipped if the call has too few attempts left for all. */
export type Candidate = Experiment & { spare?: boolean };

/** What a whole file of each type starts with, and holds near its end. */
const SIGNATURES: Record<string, [start: string, end: string]> = {
  "image/png": ["\x89PNG", "IEND"],
  "image/jpeg": ["\xff\xd8", "\xff\xd9"],
  "image/gif": ["GIF8", ""],
  "image/webp": ["RIFF", ""],
  "application/pdf": ["%PDF", "%%EOF"],
};

async function isDamaged(reader: SessionReader, { part, source }: Attachment): Promise<boolean> {
  if (part.type !== "media" || !Object.hasOwn(SIGNATURES, part.mediaType)) return false;
  const [start = "", end = ""] = SIGNATURES[part.mediaType] ?? [];
  const bytes = asBuffer(await reader.media(part, source));
  return bytes.toString("latin1", 0, start.length) !== start || bytes.lastIndexOf(end, undefined, "latin1") === -1;
}

/**
 * The media that a refused request could go without, the likeliest and smallest loss first. `acceptedSeq` is that of
 * the last request that the model accepted, or 0.
 */
export async function mediaExperiments(
  reader: SessionReader,
  view: View,
  { kind, mediaKind }: Failure,
  acceptedSeq: number,
): Promise<Candidate[]> {
  const all = shownAttachments(view);
  const added = all.filter(({ source }) => source > acceptedSeq);
  const damaged: Attachment[] = [];
  for (const each of added) if (await isDamaged(reader, each)) damaged.push(each);
  const without = (media: Attachment[], spare = false): Candidate[] =>
    media.length > 0 ? [{ cause: "media", media: media.map(({ key }) => key), spare }] : [];
  const within = (limit: Experiment["limit"]): Candidate[] => [{ cause: "media", limit }];

  const images = all.filter((each) => each.kind === "image");
  const newImages = images.filter((each) => added.includes(each)).length;
  const oldImages = images.length - newImages;
  const isUnexplained = kind !== "media";
  // If the model has refused every undamaged image so far, and now refuses another, it probably takes no images.
  const readsNone = isUnexplained && view.withheld?.parts && oldImages === 0 && newImages > 0 && damaged.length === 0;
  const refusedKind = mediaKind ?? (readsNone ? "image" : undefined);
  const latest = added.filter(({ source }) => source === added.at(-1)?.source);
  return [
    ...(refusedKind && all.some((each) => each.kind === refusedKind) ? within({ mediaKinds: [refusedKind] }) : []),
    ...(damaged.length < added.length ? without(damaged) : []),
    // If there are only too many images, the old ones go, so that the model sees the new.
    ...(isUnexplained && oldImages > 0 && newImages > 0 ? within({ maxImages: Math.max(oldImages, newImages) }) : []),
    ...(isUnexplained && newImages > 1 ? without(images.slice(0, -1), true) : []),
    ...(latest.length < added.length ? without(latest, true) : []),
    ...without(added),
    // A link that has worked can expire.
    ...(added.length < all.length
      ? without(
          all.filter(({ part }) => part.type !== "media"),
          true,
        )
      : []),
    ...(added.length < all.length ? without(all, isUnexplained) : []),
  ];
}
