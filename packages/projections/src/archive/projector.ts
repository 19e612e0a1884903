import { type EventOf, encodeText, mediaOf, partsOf, textOf } from "@runledger/events";
import type { Fold, Projector } from "../projector.ts";
import type { RowReader } from "../rows.ts";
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

type MessageEvent = EventOf<"tool.finished" | "user.message" | "system.message">;

/** Archives every tool result, and every message that is injected or has media, because a prune can hide those too. */
export const archiveProjector: Projector<null> = {
  name: "archive",
  version: 1,
  archives: true,
  initial: () => null,
  apply(_state, event, fold) {
    if (event.type !== "tool.finished" && event.type !== "user.message" && event.type !== "system.message")
      return undefined;
    if (mediaOf(event).length > 0) return archiveMedia(event, fold).then((media) => putEntry(event, fold, media));
    const injected = event.type === "user.message" && event.payload.origin === "injected";
    return event.type === "tool.finished" || injected ? putEntry(event, fold) : undefined;
  },
};

function putEntry(event: MessageEvent, fold: Fold, media?: ArchivedMedia[]): void {
  const text = writeObject(encodeText(textOf(event.payload.content)), fold);
  fold.put(event.id, { seq: event.seq, ...text, media } satisfies ArchiveEntry);
}

async function archiveMedia(event: MessageEvent, fold: Fold): Promise<ArchivedMedia[]> {
  const media: ArchivedMedia[] = [];
  let offset = 0;
  for (const part of partsOf(event.payload.content)) {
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
