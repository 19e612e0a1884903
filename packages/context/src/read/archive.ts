import { type NewMediaPart, quote, RunledgerError } from "@runledger/events";
import { cutPage, type Page } from "./page.ts";
import { archivedBytes, entryOf, history, type ReadSources, rowAt } from "./records.ts";
import { archiveRef, invalidRef } from "./refs.ts";

/** A page of images is as costly as a page of text. */
const MAX_PAGE_MEDIA = 4;

export async function readArchive(sources: ReadSources, eventId: string, at: number, pageBytes: number): Promise<Page> {
  const ref = archiveRef(eventId, at);
  const entry = await entryOf(sources, eventId);
  if (!entry) throw new RunledgerError("ref_not_found", `${quote(ref)} is not a result of this session.`);
  const seq = (await rowAt(sources, entry.seq))?.replaces ?? entry.seq;
  const { value: shown } = await history(sources, seq, seq).next();
  if (!shown || (shown.textSeq ?? seq) !== entry.seq) {
    throw new RunledgerError("ref_not_found", `${quote(ref)} was excluded from this session, or replaced.`);
  }
  if (at > entry.bytes) throw invalidRef(ref, `the result ends at byte ${entry.bytes}`);

  const ahead = entry.media?.filter(({ offset }) => offset >= at) ?? [];
  const room = Math.min(pageBytes, (ahead[MAX_PAGE_MEDIA]?.offset ?? Infinity) - at);
  const { text, end } = await cutPage(archivedBytes(sources, entry), at, room);
  const parts: NewMediaPart[] = [];
  for (const media of ahead.filter(({ offset }) => offset < end)) {
    const data = await archivedBytes(sources, media).slice(0, media.bytes);
    parts.push({
      type: "media",
      mediaType: media.mediaType,
      ...(media.filename !== undefined && { filename: media.filename }),
      data,
    });
  }
  return { text, ...(end < entry.bytes && { next: archiveRef(eventId, end) }), ...(parts.length > 0 && { parts }) };
}
