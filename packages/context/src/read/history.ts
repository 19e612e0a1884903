import type { HistoryRow } from "@runledger/projections";
import { type Bytes, bytesOf, cutPage, joinBytes, type Page } from "./page.ts";
import { history, type ReadSources, rowBytes, rowLabel } from "./records.ts";
import { archiveRef, historyRef } from "./refs.ts";

const RESULT_PREVIEW_BYTES = 200;

/** A message under its heading. A result is only its start and its ref, or one would fill every page. */
export async function historyEntry(sources: ReadSources, row: HistoryRow): Promise<{ heading: string; text: Bytes }> {
  const bytes = await rowBytes(sources, row);
  if (row.role !== "tool") {
    return {
      heading: `[${rowLabel(row)}${row.archived ? `, media at ${archiveRef(row.archived)}` : ""}]\n`,
      text: bytes,
    };
  }
  const { text, end } = await cutPage(bytes, 0, RESULT_PREVIEW_BYTES);
  const heading = `[${rowLabel(row)}: ${row.outcome}, ${bytes.length} bytes, ${archiveRef(row.archived)}]\n`;
  return { heading, text: bytesOf(end < bytes.length ? `${text}…` : text) };
}

export async function readHistory(
  sources: ReadSources,
  range: { from: number; to: number; at: number },
  pageBytes: number,
): Promise<Page> {
  let page = "";
  let room = pageBytes;
  for await (const row of history(sources, range.from, range.to)) {
    const { heading, text } = await historyEntry(sources, row);
    const bytes = joinBytes(bytesOf(heading), text, bytesOf("\n\n"));
    const at = row.seq === range.from ? Math.min(range.at, bytes.length) : 0;
    // A message that could have a page to itself is not split, unless that would leave this page half empty.
    if (bytes.length - at > room && room < pageBytes / 2) return { text: page, next: historyRef(row.seq, range.to) };
    const cut = await cutPage(bytes, at, room);
    page += cut.text;
    room -= cut.end - at;
    if (cut.end < bytes.length) return { text: page, next: historyRef(row.seq, range.to, cut.end) };
  }
  return { text: page || "No messages in this range.\n" };
}
