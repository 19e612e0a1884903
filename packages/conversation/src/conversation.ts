import { isJsonObject, nextTurn, partsOf, type RuntimeEvent, shouldYield, spokenText } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import type { Setting } from "./entries/calls.ts";
import { linesOf } from "./entries/edits.ts";
import { entriesOf, type LazyEntry } from "./entries/index.ts";
import { callOf, Outline } from "./outline.ts";
import { isUnreadable, type Range, type Reading, readingAt, readingsIn } from "./read.ts";
import type { Contents, MatchCounts, Place } from "./schemas.ts";
import { lineOf, relativeTo } from "./words.ts";

/** Rewrites an event before anything is taken from it. */
export type Rewrite = (event: RuntimeEvent) => RuntimeEvent;

/** How many events are taken at a time. A scan holds up other requests for as long as one batch takes. */
const BATCH = 50;

/** One session as a person reads it. Every answer is made from events that were read, and checked, for it. */
export class Conversation {
  readonly log: SessionLog;
  readonly #setting: Setting;
  readonly #rewrite: Rewrite;
  readonly #onOutdated: () => void;

  constructor(log: SessionLog, outline: Outline, rewrite: Rewrite, onOutdated: () => void) {
    this.log = log;
    this.#setting = { outline, folder: undefined };
    this.#rewrite = rewrite;
    this.#onOutdated = onOutdated;
  }

  get outline(): Outline {
    return this.#setting.outline;
  }

  get head(): number {
    return this.outline.head;
  }

  /** The entries of the events of a range, in order. A call brings its result, wherever that is. */
  async *entries({ from, to }: Range): AsyncGenerator<LazyEntry & { reading: Reading }, void> {
    this.#setting.folder ??= folderOf(await this.#read(1));
    const end = Math.min(to, this.head);
    for (let start = from; start <= end; start += BATCH) {
      if (start > from && shouldYield()) await nextTurn();
      const batch = await this.#batch({ from: start, to: Math.min(end, start + BATCH - 1) });
      for (const [reading, followers] of batch)
        for (const each of entriesOf(reading, followers, this.#setting)) yield { ...each, reading };
    }
  }

  async entriesAt(seq: number): Promise<LazyEntry[]> {
    const entries: LazyEntry[] = [];
    for await (const each of this.entries({ from: seq, to: seq })) entries.push(each);
    return entries;
  }

  /** The title that was set, if any. */
  async title(): Promise<string | undefined> {
    const reading = this.outline.titleSeq ? await this.#read(this.outline.titleSeq) : undefined;
    return (reading?.type === "session.described" && reading.payload.title) || undefined;
  }

  /** What the user asked, and the files that calls changed. */
  async contents(range: Range): Promise<Contents> {
    const contents: Contents = { prompts: [], changes: [], unreadable: 0 };
    for await (const { entry, edits = [], unconfirmed, reading } of this.entries(range)) {
      const { seq, time, call = 0 } = entry;
      if (entry.kind === "damaged") contents.unreadable++;
      if (entry.kind === "user" && reading.type === "user.message")
        contents.prompts.push({ seq, time, text: lineOf(spokenText(reading.payload.content)) || "(no text)" });
      for (const edit of edits) {
        const [added, removed] = [linesOf([edit], "added"), linesOf([edit], "removed")];
        const path = relativeTo(this.#setting.folder, edit.path);
        contents.changes.push({ seq, call, time, path, action: edit.action, added, removed, unconfirmed });
      }
    }
    return contents;
  }

  /** How often each event holds a text. A result counts with the range that its call is in. */
  async matches(range: Range, text: string): Promise<MatchCounts> {
    const counts = new Map<number, number>();
    let unreadable = 0;
    for await (const each of this.entries(range)) {
      if (each.entry.kind === "damaged") unreadable++;
      for (const { seq } of matchesIn(each, text)) counts.set(seq, (counts.get(seq) ?? 0) + 1);
    }
    return { matches: [...counts].map(([seq, count]) => ({ seq, count })), unreadable };
  }

  /** Where an event is shown: one of its calls, or the match of `q` within it that `match` others come before. */
  async locate(seq: number, { call, q, match }: { call?: number; q?: string; match: number }): Promise<Place> {
    const reading = await this.#read(seq);
    const about = reading && !isUnreadable(reading) ? callOf(reading) : undefined;
    const owner = (about && this.outline.ownerOf(seq)) ?? seq;
    const index = owner === seq ? call : about?.index;
    const all = await this.entriesAt(owner);
    const entries = all.filter(({ entry }) => index === undefined || entry.call === index);
    let first: Place | undefined;
    let before = 0;
    for (const each of entries) {
      for (const { seq: holder, block, at } of q ? matchesIn(each, q) : []) {
        if (holder !== seq) continue;
        const place = { seq: owner, part: each.entry.part, match: block === undefined ? undefined : { block, at } };
        if (before++ === match) return place;
        first ??= place;
      }
    }
    return first ?? { seq: owner, part: (entries[0] ?? all[0])?.entry.part };
  }

  /** The bytes of media, if the event names it. */
  async media(seq: number, digest: string): Promise<Uint8Array | undefined> {
    const reading = await this.#read(seq);
    const payload = reading && !isUnreadable(reading) ? reading.payload : {};
    const content = ("content" in payload && payload.content) || ("system" in payload && payload.system) || [];
    const isNamed = partsOf(content).some((part) => part.type === "media" && part.digest === digest);
    return isNamed ? this.log.blob(digest, seq) : undefined;
  }

  async #read(seq: number): Promise<Reading | undefined> {
    const reading = seq <= this.head ? await readingAt(this.log, seq) : undefined;
    return reading && this.#rewritten(reading);
  }

  #rewritten(reading: Reading): Reading {
    return isUnreadable(reading) ? reading : this.#rewrite(reading);
  }

  /** Each event of a range with those that follow from its calls. */
  async #batch(range: Range, mayRetry = true): Promise<Map<Reading, RuntimeEvent[]>> {
    const read = new Map<number, Reading | undefined>();
    for await (const reading of readingsIn(this.log, range)) read.set(reading.seq, this.#rewritten(reading));
    const batch = new Map<Reading, RuntimeEvent[]>();
    for (const reading of [...read.values()]) {
      const followers: RuntimeEvent[] = [];
      for (const seq of reading ? this.outline.followersOf(reading.seq) : []) {
        const follower = read.get(seq) ?? (await this.#read(seq));
        read.set(seq, follower);
        if (follower && !isUnreadable(follower)) followers.push(follower);
      }
      if (reading) batch.set(reading, followers);
    }
    const isAsOutlined = [...read].every(([seq, each]) => (each?.type === "damaged") === this.outline.damaged.has(seq));
    if (isAsOutlined || !mayRetry) return batch;
    // The results of a call that has been damaged since must now be shown on their own.
    this.#onOutdated();
    const outline = new Outline(this.outline.from);
    await outline.advance(this.log, this.head);
    this.#setting.outline = outline;
    return this.#batch(range, false);
  }
}

/** The agent's working folder, from the first event of its session. */
export function folderOf(started: Reading | undefined): string | undefined {
  const metadata = started?.type === "session.started" ? started.payload.metadata : undefined;
  const folder = isJsonObject(metadata?.imported) ? metadata.imported.cwd : metadata?.cwd;
  return typeof folder === "string" ? folder.replace(/[/\\]$/, "") : undefined;
}

/** Each place in an entry that holds a text, in any case. One with no block is the name of a tool. */
function* matchesIn(
  { entry, blocks }: LazyEntry,
  text: string,
): Generator<{ seq: number; block?: number; at: number }> {
  const pattern = new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "giu");
  if (entry.call !== undefined && entry.title.search(pattern) >= 0) yield { seq: entry.seq, at: 0 };
  for (const [index, block] of blocks().entries()) {
    if (block.type !== "text") continue;
    for (const { index: at } of block.text.matchAll(pattern)) yield { seq: block.seq, block: index, at };
  }
}
