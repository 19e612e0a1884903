import { type ContentPart, encodeText, mediaOf, partsOf, type RuntimeEvent, textOf } from "@runledger/events";
import type { Fold, Projector } from "../projector.ts";
import type { RowReader } from "../rows.ts";
import { inputParts } from "../transcript/revisions.ts";
import { type StoredObject, writeObject } from "./objects.ts";

interface ArchivedMedia extends StoredObject {
  mediaType: string;
  filename?: string;
  /** The byte at which its description starts in the entry's text. */
  offset: number;
}

/** An event's content as one text, in which each piece of media is described by its own hash. */
export interface ArchiveEntry extends StoredObject {
  seq: number;
  media?: ArchivedMedia[];
}

/** Archives every tool result, and every message that is injected or has media, because a prune can hide those too. */
export const archiveProjector: Projector<null> = {
  name: "archive",
  version: 1,
  archives: true,
  initial: () => null,
  async apply(_state, event, fold) {
    const content = inputIn(event);
    if (content === undefined) return;
    const media = mediaOf(event).length > 0 ? await archiveMedia(event, content, fold) : undefined;
    const injected = event.type === "user.message" && event.payload.origin === "injected";
    const isResult =
      event.type === "tool.finished" || (event.type === "message.revised" && event.payload.role === "tool");
    if (!media && !isResult && !injected) return;
    const text = writeObject(encodeText(textOf(content)), fold);
    fold.put(event.id, { seq: event.seq, ...text, media } satisfies ArchiveEntry);
  },
};

/** What a user, the system or a tool says in an event. */
function inputIn({ type, payload }: RuntimeEvent): ContentPart[] | undefined {
  if (type === "message.revised") return payload.role === "assistant" ? undefined : inputParts(payload);
  return type === "tool.finished" || type === "user.message" || type === "system.message"
    ? partsOf(payload.content)
    : undefined;
}

async function archiveMedia(event: RuntimeEvent, content: ContentPart[], fold: Fold): Promise<ArchivedMedia[]> {
  const media: ArchivedMedia[] = [];
  let offset = 0;
  for (const part of content) {
    if (part.type === "media") {
      const stored = writeObject(await fold.source.blob(part.digest, event.seq), fold);
      media.push({ ...stored, mediaType: part.mediaType, filename: part.filename, offset });
    }
    offset += Buffer.byteLength(textOf([part])) + "\n".length;
  }
  return media;
}

export function findEntry(rows: RowReader, eventId: string): Promise<ArchiveEntry | undefined> {
  return rows.get<ArchiveEntry>(eventId);
}
