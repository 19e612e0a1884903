import {
  type ArchiveEntry,
  type ArchiveStore,
  findEntry,
  type HistoryRow,
  inRanges,
  type Projection,
  readLongText,
  readObject,
  type StoredObject,
  scanHistory,
  type TranscriptState,
} from "@runledger/projections";
import { type Bytes, bytesOf } from "./page.ts";

/** The projections that Read is served from. It never touches the ledger itself. */
export interface ReadSources {
  transcript: Projection<TranscriptState>;
  archive: Projection<null>;
  chunks: ArchiveStore;
}

const BATCH_ROWS = 64;
const BATCH_LENGTH = 1024 * 1024;

/** A history row under its message's seq. If a caller has revised it, `textSeq` is the event that holds its text. */
export type ShownRow = HistoryRow & { textSeq?: number };

export function rowAt({ transcript }: ReadSources, seq: number): Promise<HistoryRow | undefined> {
  return transcript.query(async (rows) => {
    for await (const row of scanHistory(rows, seq, seq)) return row;
    return undefined;
  });
}

/** History rows of a range as the caller last sent them, without those that were excluded or left out on purpose. */
export async function* history(
  sources: ReadSources,
  from: number,
  to: number,
  descending = false,
): AsyncGenerator<ShownRow, void> {
  const { transcript } = sources;
  const view = await transcript.read((state) => ({ ...state.view }));
  const excluded = new Set([...view.excluded, ...view.excludedSteps]);
  const isOut = (key: number | string = 0): boolean =>
    excluded.has(key) || (typeof key === "number" && inRanges(view.omitted, key));
  // Rows are fetched in batches, so that the transcript is not locked while the caller reads the archive.
  for (let [low, high] = [from, to]; low <= high; ) {
    const batch = await transcript.query(async (rows) => {
      const found: HistoryRow[] = [];
      let length = 0;
      for await (const row of scanHistory(rows, low, high, descending)) {
        length += "text" in row && typeof row.text === "string" ? row.text.length : 0;
        if (found.push(row) === BATCH_ROWS || length > BATCH_LENGTH) break;
      }
      return found;
    });
    const last = batch.at(-1);
    if (!last) return;
    for (const row of batch) {
      if (row.replaces || isOut(row.seq) || (row.role === "tool" && isOut(row.stepSeq ?? row.stepId))) continue;
      const textSeq = view.replaced?.[row.seq];
      const revised = textSeq === undefined ? undefined : await rowAt(sources, textSeq);
      if (textSeq === undefined) yield row;
      else if (revised) yield { ...revised, seq: row.seq, textSeq };
    }
    if (descending) high = last.seq - 1;
    else low = last.seq + 1;
  }
}

export function entryOf({ archive }: ReadSources, eventId: string): Promise<ArchiveEntry | undefined> {
  return archive.query((rows) => findEntry(rows, eventId));
}

/** Each read goes through the projection, so a missing or altered chunk is rebuilt and read again. */
export function archivedBytes({ archive, chunks }: ReadSources, object: StoredObject): Bytes {
  return { length: object.bytes, slice: (from, to) => archive.query(() => readObject(chunks, object, from, to)) };
}

/** The whole text of a history row. */
export async function rowBytes(sources: ReadSources, row: ShownRow): Promise<Bytes> {
  if (row.role !== "tool") {
    if (typeof row.text === "string") return bytesOf(row.text);
    const { bytes: length } = row.text;
    return {
      length,
      slice: (from, to) =>
        sources.transcript.query((rows) => readLongText(rows, row.textSeq ?? row.seq, from, Math.min(to, length))),
    };
  }
  const entry = await entryOf(sources, row.archived);
  return entry ? archivedBytes(sources, entry) : bytesOf("");
}

export function rowLabel(row: HistoryRow): string {
  return row.role === "tool"
    ? `#${row.seq} result of ${row.name?.slice(0, 64) ?? "a tool"}`
    : `#${row.seq} ${row.role}`;
}
