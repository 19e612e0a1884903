import { closeSync, fstatSync, openSync, read, readSync, writeSync } from "node:fs";
import { promisify } from "node:util";

// `secure_delete` zeroes what is deleted. But when SQLite rebalances a b-tree, it can leave old copies of the rows that
// it moved in a page's unused space, where no statement reaches them. This finds and zeroes them in the file itself.
// The layout is that of https://www.sqlite.org/fileformat2.html#b_tree_pages.

/** The size of a b-tree page's header, by its first byte. */
const HEADER_BYTES = new Map([
  [2, 12],
  [5, 12],
  [10, 8],
  [13, 8],
]);
const [WAL_HEADER_BYTES, FRAME_HEADER_BYTES] = [32, 24];
const SCAN_BYTES = 1024 * 1024;
const ZEROS = Buffer.alloc(65_536);

type Range = [from: number, to: number];

/** The unused ranges of a b-tree page that are not zero. Any other page has none, and nor has one that is damaged. */
function staleRanges(page: Buffer, pageCount: number): Range[] {
  const type = page.readUInt8(0);
  const header = HEADER_BYTES.get(type);
  // Overflow and freelist pages start with a page number, whose first byte looks like a type only in a file over 128
  // GiB.
  if (header === undefined || page.readUInt32BE(0) <= pageCount) return [];
  const [pointersEnd, content] = [header + 2 * page.readUInt16BE(3), page.readUInt16BE(5) || 65_536];
  if (pointersEnd > content || content > page.length) return [];
  const unused: Range[] = [[pointersEnd, content]];
  for (let at = page.readUInt16BE(1), least = content; at !== 0; at = page.readUInt16BE(at)) {
    if (at < least || at + 4 > page.length) return [];
    least = at + page.readUInt16BE(at + 2);
    if (least < at + 4 || least > page.length) return [];
    unused.push([at + 4, least]);
  }
  const stale = unused.filter(([from, to]) => page.compare(ZEROS, 0, to - from, from, to) !== 0);
  for (let at = header; stale.length > 0 && at < pointersEnd; at += 2) {
    const cell = page.readUInt16BE(at);
    if (stale.some(([from, to]) => cell >= from && cell < to)) return [];
  }
  return stale;
}

/** The numbers of the pages that the first `frames` frames of a WAL have written with stale bytes. */
export function stalePagesInWal(path: string, frames: number, pageBytes: number): Set<number> {
  const pages = new Set<number>();
  const frame = FRAME_HEADER_BYTES + pageBytes;
  const fd = openSync(path, "r");
  try {
    const chunk = Buffer.allocUnsafe(64 * frame);
    for (let first = 0; first < frames; first += 64) {
      const length = readSync(fd, chunk, 0, Math.min(64, frames - first) * frame, WAL_HEADER_BYTES + first * frame);
      for (let at = 0; at + frame <= length; at += frame)
        if (staleRanges(chunk.subarray(at + FRAME_HEADER_BYTES, at + frame), 0).length > 0)
          pages.add(chunk.readUInt32BE(at));
    }
  } finally {
    closeSync(fd);
  }
  return pages;
}

/** The numbers of a database's pages that hold stale bytes. It takes no lock, and reads off the event loop. */
export async function stalePagesInFile(fd: number, pageBytes: number): Promise<number[]> {
  const pages: number[] = [];
  const chunk = Buffer.allocUnsafe(SCAN_BYTES);
  for (let start = 0; ; start += SCAN_BYTES) {
    const { bytesRead } = await promisify(read)(fd, chunk, 0, SCAN_BYTES, start);
    for (let at = 0; at + pageBytes <= bytesRead; at += pageBytes)
      if (staleRanges(chunk.subarray(at, at + pageBytes), 0).length > 0) pages.push((start + at) / pageBytes + 1);
    if (bytesRead < SCAN_BYTES) return pages;
  }
}

/**
 * Zeroes the stale bytes of these pages in the file. The caller must keep checkpoints out meanwhile. Readers may go on,
 * since they never look at these bytes. No other byte is written, so a crash at any point leaves the same database.
 */
export function zeroStaleBytes(fd: number, pages: Iterable<number>, pageBytes: number): void {
  const pageCount = fstatSync(fd).size / pageBytes;
  const page = Buffer.allocUnsafe(pageBytes);
  for (const number of pages) {
    const start = (number - 1) * pageBytes;
    if (readSync(fd, page, 0, pageBytes, start) < pageBytes) continue;
    for (const [from, to] of staleRanges(page, pageCount)) writeSync(fd, ZEROS, 0, to - from, start + from);
  }
}
