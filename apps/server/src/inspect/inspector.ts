import { reproduce } from "@runledger/audit";
import type { Page } from "@runledger/context";
import { type Engine, SessionReader, sessionNotFound } from "@runledger/engine";
import { hasCode, LedgerDamagedError, LedgerRegressedError, Lock, RunledgerError } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import { trustedCursors } from "@runledger/projections";
import { LRUCache } from "lru-cache";
import { checkCheckpoint, checkpointsIn } from "./checkpoints.ts";
import { clip } from "./clip.ts";
import { pageMeter, shown } from "./difference.ts";
import { erasuresIn } from "./erasures.ts";
import { isUnreadable } from "./events.ts";
import { messagesOf } from "./messages.ts";
import { answerTo, failureAt, type Seen, type Subject, seenAt, subjectAt } from "./prompt.ts";
import { checkedPage } from "./refs.ts";
import { Revisions } from "./revisions.ts";
import { detailOf, type Search, searchSessions } from "./sessions.ts";
import { Survey } from "./survey.ts";
import { type Filter, followRows, matchesOf, rowsOf } from "./timeline.ts";
import { titleOf } from "./title.ts";
import type * as Reply from "./types.ts";

/** What is remembered of one session. All of it is dropped with its revision. */
interface Memory {
  revision: string;
  survey: Survey;
  /** The prompt that was last asked for, whose other pages are likely to follow. */
  last?: { seq: number; seen: Seen; bytes: number };
}

type Services = Pick<Engine, "events" | "projections">;

const CACHE = { sessions: 16, bytes: 128 * 1024 * 1024, idleMs: 5 * 60_000 };
const TEXT_PAGE_LENGTH = 64 * 1024;
const BLOCK_BYTES = 256;
const MAX_MEDIA_ITEMS = 16;

/** The read-only queries behind the web inspector. What they give is checked against the ledger as it now is. */
export class Inspector {
  readonly #engine: Services;
  readonly #revisions = new Revisions();
  readonly #locks = new WeakMap<SessionLog, Lock>();
  readonly #memories = new LRUCache<string, Memory>({
    max: CACHE.sessions,
    maxSize: CACHE.bytes,
    // Cap the size so that an oversized session is still cached, alone. Otherwise each page would replay it.
    sizeCalculation: ({ survey, last }) => Math.min(CACHE.bytes, 1 + survey.bytes + (last?.bytes ?? 0)),
    ttl: CACHE.idleMs,
    ttlAutopurge: true,
  });

  constructor(engine: Services) {
    this.#engine = engine;
  }

  sessions(search: Search): Promise<Reply.SessionPage> {
    return searchSessions(this.#engine.events, search);
  }

  async session(id: string, prefix: string): Promise<Reply.SessionDetail> {
    return detailOf(this.#engine.events, (await this.#log(id)).info, prefix);
  }

  async revision(id: string): Promise<string> {
    return (await this.#revisions.of(await this.#log(id), "all")).revision;
  }

  async title(id: string): Promise<string | undefined> {
    return titleOf(await this.#log(id));
  }

  async checkpoints(id: string): Promise<Reply.Checkpoints> {
    return checkpointsIn(await this.#log(id));
  }

  async checkpoint(id: string, seq: number): Promise<Reply.CheckpointCheck | undefined> {
    const log = await this.#log(id);
    return checkCheckpoint(log, seq, await this.#lostTail(log));
  }

  async erasures(id: string): Promise<Reply.Erasure[]> {
    return erasuresIn(await this.#log(id));
  }

  async read(id: string, ref: string, pageBytes: number): Promise<Page> {
    return checkedPage(this.#reader(await this.#log(id)), ref, pageBytes);
  }

  async request(id: string, seq: number): Promise<string> {
    return reproduce(this.#reader(await this.#log(id)), seq);
  }

  async rows(id: string, ranges: readonly { from: number; to: number }[]): Promise<Reply.Rows> {
    return rowsOf(await this.#log(id), ranges);
  }

  async *follow(id: string, from: number, signal: AbortSignal): AsyncGenerator<Reply.Row, void> {
    yield* followRows(await this.#log(id), from, signal);
  }

  async matches(id: string, filter: Filter): Promise<Reply.Matches> {
    return matchesOf(await this.#log(id), filter);
  }

  async messages(id: string, range: { from: number; to?: number; limit: number }): Promise<Reply.Messages> {
    return messagesOf(await this.#log(id), range);
  }

  chart(id: string, after: number): Promise<Reply.Chart> {
    return this.#surveyed(id, after > 0 ? "new" : "all", async ({ survey }, _log, head) => survey.chart(after, head));
  }

  /** The live tail asks for this after every event, so it costs only what is new. */
  unsettled(id: string): Promise<number> {
    return this.#surveyed(id, "new", async ({ survey }) => survey.calls.unsettled);
  }

  calls(id: string, offset: number): Promise<Reply.UnknownCalls> {
    return this.#surveyed(id, "all", async ({ survey }, log) => ({
      ...(await survey.calls.page(log, offset)),
      problem: survey.stopped?.message,
    }));
  }

  /** Nothing if the session has no such event, or no point. */
  prompt(
    id: string,
    seq: number,
    { show, offset, limit }: { show: "all" | "changes"; offset: number; limit: number },
  ): Promise<Reply.PromptView | undefined> {
    return this.#seen(id, seq, offset > 0, async ({ facts, entries }, subject, survey, log) => {
      const selected = entries.filter(({ change }) => (show === "all" ? change !== "removed" : change));
      const isFull = pageMeter();
      const page = selected.slice(offset, offset + limit).map(shown);
      const blocks = page.slice(0, page.findIndex(isFull) + 1 || limit);
      const end = offset + blocks.length;
      const point = survey.pointAt(subject.seq);
      const { answerSeq, failureSeq, reported } = point ?? (await answerTo(log, subject.seq));
      return {
        seq: subject.seq,
        time: subject.sourceTime ?? subject.time,
        ...facts,
        reported,
        window: point?.window,
        answerSeq,
        failure: await failureAt(log, failureSeq),
        previous: survey.points[survey.indexAt(subject.seq) - 1]?.seq,
        next: survey.points[survey.indexAt(subject.seq + 1)]?.seq,
        blocks,
        offset,
        total: selected.length,
        nextOffset: end < selected.length ? end : undefined,
      };
    });
  }

  /** Nothing if the prompt has no such block. */
  text(id: string, seq: number, { key, at }: { key: string; at: number }): Promise<Reply.BlockText | undefined> {
    return this.#seen(id, seq, true, async ({ entries }) => {
      const entry = entries.find(({ block }) => block.key === key);
      if (!entry) return undefined;
      const page = clip(entry.block.text, at, TEXT_PAGE_LENGTH);
      const end = at + page.text.length;
      return { ...page, next: end < page.length ? end : undefined };
    });
  }

  async #log(id: string): Promise<SessionLog> {
    const log = await this.#engine.events.find(id);
    if (!log) throw sessionNotFound(id);
    return log;
  }

  /** A ledger that has lost its last events is a sound chain, and only the projections' cursors show the loss. */
  async #lostTail(log: SessionLog): Promise<RunledgerError | undefined> {
    try {
      await trustedCursors(this.#engine.projections.stores.projections, log);
      return undefined;
    } catch (error) {
      if (error instanceof LedgerRegressedError || error instanceof LedgerDamagedError) return error;
      throw error;
    }
  }

  /** A reader for one query. The engine's own would serve media from its cache, whatever has become of the store's. */
  #reader(log: SessionLog): SessionReader {
    const media = new LRUCache<string, Uint8Array>({ max: MAX_MEDIA_ITEMS });
    return new SessionReader({ projections: this.#engine.projections, media }, log);
  }

  /** A prompt is checked afresh for its first page, since a revision does not cover media. */
  #seen<T>(
    id: string,
    seq: number,
    isLaterPage: boolean,
    use: (seen: Seen, subject: Subject, survey: Survey, log: SessionLog) => Promise<T>,
  ): Promise<T | undefined> {
    return this.#surveyed(id, "all", async (memory, log, head) => {
      const { survey } = memory;
      if (seq > head) return undefined;
      if (survey.stopped && seq > survey.at.seq) throw survey.stopped;
      const subject = await subjectAt(log, survey, seq);
      if (!subject) return undefined;
      if (!isLaterPage || memory.last?.seq !== subject.seq) {
        const damage = hasCode(survey.stopped, "ledger_damaged") ? survey.stopped : await this.#lostTail(log);
        const seen = await seenAt(this.#reader(log), survey, subject, damage);
        const bytes = seen.entries.reduce((sum, { block }) => sum + block.text.length + BLOCK_BYTES, 0);
        memory.last = { seq: subject.seq, seen, bytes };
      }
      return use(memory.last.seen, subject, survey, log);
    });
  }

  /** Runs `use` on a survey that has reached the head. A lock per session lets concurrent requests share one pass. */
  async #surveyed<T>(
    id: string,
    reread: "all" | "new",
    use: (memory: Memory, log: SessionLog, head: number) => Promise<T>,
  ): Promise<T> {
    const log = await this.#log(id);
    // The survey reads no further than the revision has seen, so that any later change to its events ends the revision.
    const { revision, seq: head } = await this.#revisions.of(log, reread);
    const lock = this.#locks.get(log) ?? new Lock();
    this.#locks.set(log, lock);
    return lock.run(async () => {
      const kept = this.#memories.get(log.uid);
      // A pass that fails may have applied half an event, so only one that succeeds is put back.
      this.#memories.delete(log.uid);
      const memory = kept?.revision === revision ? kept : { revision, survey: new Survey(log) };
      await memory.survey.advance(head).catch((error: unknown) => {
        if (!(error instanceof RunledgerError) || !isUnreadable(error)) throw error;
        memory.survey.stopped = error;
      });
      try {
        return await use(memory, log, head);
      } finally {
        if (!memory.survey.stopped) this.#memories.set(log.uid, memory);
      }
    });
  }
}
