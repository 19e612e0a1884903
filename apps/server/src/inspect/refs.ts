import { entryOf, type Page, parseRef, readRef } from "@runledger/context";
import type { SessionReader } from "@runledger/engine";
import { mediaOf } from "@runledger/events";
import type { ReadOptions, SessionLog } from "@runledger/ledger";
import { known } from "./events.ts";

/** A page of a ref. It comes from projections, which outlast damage to the ledger, so its events are checked too. */
export async function checkedPage(reader: SessionReader, ref: string, pageBytes: number): Promise<Page> {
  const { log } = reader;
  const sources = reader.readSources();
  const page = await readRef(sources, [], ref, pageBytes);
  const [place, next] = [parseRef(ref.trim()), page.next === undefined ? undefined : parseRef(page.next)];
  if (place.kind === "archive") {
    const seq = (await entryOf(sources, place.eventId))?.seq;
    await check(log, { from: seq, to: seq });
    return page;
  }
  const reached = next?.kind === "archive" ? undefined : next?.from;
  // A search goes backwards.
  const range =
    place.kind === "history" ? { from: place.from, to: reached ?? place.to } : { from: reached, to: place.from };
  await check(log, range);
  // A caller's new wording is read in the place of the message, and may have been recorded at any time since.
  await check(log, { from: range.from, types: ["message.revised"] });
  return page;
}

async function check(log: SessionLog, range: ReadOptions): Promise<void> {
  for await (const raw of log.read(range)) {
    const event = known(log, raw);
    for (const { digest } of event ? mediaOf(event) : []) await log.blob(digest, raw.seq);
  }
}
