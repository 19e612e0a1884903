import { hasCode, type StoredRecord } from "@runledger/events";
import type { RecordRange } from "@runledger/ledger";
import { Chunks } from "./chunks.ts";
import { decodeEntry, decodeParcel, type RecordEntry } from "./entries.ts";
import { STREAM } from "./layout.ts";
import { baseOf, type Existing } from "./sessions.ts";
import { damaged, PAGE_BYTES, type Streams } from "./streams.ts";

const PAGE_EVENTS = 256;
const NO_BYTES = new Uint8Array();

/** The entries of the session's own records in a range, fetched as they are asked for. */
export async function* entriesOf(
  streams: Streams,
  tail: Existing,
  range: RecordRange,
): AsyncGenerator<RecordEntry, void> {
  const { uid, state, head } = tail;
  const [from, to] = [Math.max(range.from, baseOf(state) + 1), Math.min(range.to, head?.seq ?? 0)];
  if (!head || from > to) return;
  // Only marks come between records, so counting from each end of the stream bounds the revisions to read.
  const end = tail.revision - (head.seq - to);
  let parcel: { revision: number; entries: Map<number, RecordEntry> } | undefined;
  for (let next = state.start + from - baseOf(state); next <= end; ) {
    const page = await streams.read(STREAM.session(uid), next, Math.min(end - next + 1, PAGE_EVENTS));
    for (const event of page.filter(({ revision }) => revision <= end)) {
      const entry = decodeEntry(event);
      if (entry.kind === "mark" || entry.seq < from || entry.seq > to) continue;
      if (entry.kind === "stub" && parcel?.revision !== entry.parcel) {
        const entries = decodeParcel(await streams.at(STREAM.chunks(uid, state.life), entry.parcel));
        parcel = { revision: entry.parcel, entries: new Map(entries.map((each) => [each.seq, each])) };
      }
      const record = entry.kind === "stub" ? parcel?.entries.get(entry.seq) : entry;
      if (!record) throw damaged(event);
      yield record;
    }
    next = (page.at(-1)?.revision ?? end) + 1;
  }
}

export async function readPage(streams: Streams, tail: Existing, range: RecordRange): Promise<StoredRecord[]> {
  const chunks = new Chunks(streams, tail);
  const page: StoredRecord[] = [];
  let pageBytes = 0;
  try {
    for await (const { seq, type, hash, body } of entriesOf(streams, tail, range)) {
      const wanted = !range.unwanted?.includes(type);
      const bytes = Array.isArray(body) ? (wanted ? await chunks.get(body) : NO_BYTES) : body;
      page.push({ seq, type, hash, bytes });
      pageBytes += bytes.length;
      if (pageBytes >= PAGE_BYTES || page.length >= PAGE_EVENTS) break;
    }
  } catch (error) {
    // Return the records before the damage, so that the next read fails at exactly the damaged seq.
    if (page.length === 0 || !hasCode(error, "ledger_damaged")) throw error;
  }
  return page;
}
