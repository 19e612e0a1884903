import { decodeText } from "@runledger/events";
import type { HistoryRow } from "@runledger/projections";
import { onCodePoint, preview } from "../text.ts";
import { historyEntry } from "./history.ts";
import { type Bytes, isInsideCharacter, type Page } from "./page.ts";
import { history, type ReadSources, rowBytes, rowLabel } from "./records.ts";
import { archiveRef, historyRef, queryPattern, searchRef } from "./refs.ts";

// There is no index, which would be larger than the ledger. A page scans this much, then gives a continuation.
const SCAN_BYTES = 8 * 1024 * 1024;
/** What opening a message counts as, so that many tiny ones are bounded too. */
const MESSAGE_BYTES = 2048;
const WINDOW_BYTES = 256 * 1024;
const AROUND = 80;

/** Where the scan has got to, and the match there, if any. `start` is the byte at which its excerpt starts. */
interface Progress {
  at: number;
  hit?: { start: number; excerpt: string };
}

/** Lists the places where the query occurs, newest message first. */
export async function search(
  sources: ReadSources,
  ref: { query: string; from?: number; at: number },
  pageBytes: number,
): Promise<Page> {
  const pattern = queryPattern(ref.query);
  let text = "";
  let scanned = 0;
  const more = (row: HistoryRow, at: number): Page => ({
    text: text || "No match yet; older messages are still to be searched.\n",
    next: searchRef(ref.query, row.seq, at),
  });
  for await (const row of history(sources, 1, ref.from ?? Infinity, true)) {
    const from = row.seq === ref.from ? ref.at : 0;
    if (scanned >= SCAN_BYTES) return more(row, from);
    const bytes = await rowBytes(sources, row);
    for await (const { at, hit } of scan(bytes, from, pattern, ref.query.length * 4)) {
      const line = hit ? await hitLine(sources, row, hit, pageBytes) : "";
      if (Buffer.byteLength(text + line) > pageBytes || scanned + at - from >= SCAN_BYTES + WINDOW_BYTES)
        return more(row, at);
      text += line;
    }
    scanned += bytes.length - from + MESSAGE_BYTES;
  }
  return { text: text || (ref.from === undefined ? "No match.\n" : "No more matches.\n") };
}

async function hitLine(
  sources: ReadSources,
  row: HistoryRow,
  hit: NonNullable<Progress["hit"]>,
  pageBytes: number,
): Promise<string> {
  const ref =
    row.role === "tool"
      ? archiveRef(row.archived, hit.start)
      : historyRef(
          row.seq,
          row.seq,
          hit.start && hit.start + Buffer.byteLength((await historyEntry(sources, row)).heading),
        );
  const line = `[${rowLabel(row)}, ${ref}] ${hit.excerpt}\n`;
  // Even the smallest page must take one match, or it would never advance.
  return Buffer.byteLength(line) <= pageBytes ? line : `${ref}\n`;
}

/** Reads `bytes` in windows that overlap by `overlap`, so that a match across two of them is found, and once. */
async function* scan(bytes: Bytes, from: number, pattern: RegExp, overlap: number): AsyncGenerator<Progress, void> {
  for (let at = from; at < bytes.length; ) {
    yield { at };
    const window = await bytes.slice(at, at + WINDOW_BYTES + overlap);
    let own = Math.min(window.length, WINDOW_BYTES);
    while (isInsideCharacter(window[own])) own++;
    const text = decodeText(window);
    let [index, offset, next] = [0, 0, own];
    for (pattern.lastIndex = 0; ; ) {
      const match = pattern.exec(text);
      if (!match) break;
      offset += Buffer.byteLength(text.slice(index, match.index));
      index = match.index;
      if (offset >= own) break;
      const start = onCodePoint(text, index - AROUND);
      const end = onCodePoint(text, index + match[0].length + AROUND);
      const hit = {
        start: at + offset - Buffer.byteLength(text.slice(start, index)),
        excerpt: preview(text.slice(start, end), 3 * AROUND),
      };
      yield { at: at + offset, hit };
      // Matches that this excerpt shows need no line of their own.
      pattern.lastIndex = end;
      next = Math.max(own, offset + Buffer.byteLength(match[0]));
    }
    at += next;
  }
}
