import { type Engine, sessionNotFound } from "@runledger/engine";
import { hasCode, Lock, RunledgerError } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import { LRUCache } from "lru-cache";
import { clip } from "./blocks.ts";
import { pageMeter, shown } from "./difference.ts";
import { messagesOf } from "./messages.ts";
import { answerTo, type Seen, type Subject, seenAt, subjectAt } from "./prompt.ts";
import { detailOf, type Search, searchSessions } from "./sessions.ts";
import { Survey } from "./survey.ts";
import { type Filter, followRows, matchesOf, rowsOf } from "./timeline.ts";
import type * as Reply from "./types.ts";

/** What is remembered of one session. An erasure drops all of it. */
interface Memory {
  survey: Survey;
  /** The prompt that was last asked for, whose other pages are likely to follow. */
  last?: { seq: number; seen: Seen; bytes: number };
}

const CACHE = { sessions: 16, bytes: 128 * 1024 * 1024, idleMs: 5 * 60_000 };
const TEXT_PAGE_LENGTH = 64 * 1024;
const BLOCK_BYTES = 256;

/** The read-only queries behind the web inspector. It reads the ledger alone, and trusts no projection. */
export class Inspector {
  readonly #engine: Pick<Engine, "events" | "reader">;
  readonly #locks = new WeakMap<SessionLog, Lock>();
  readonly #memories = new LRUCache<string, Memory>({
    max: CACHE.sessions,
    maxSize: CACHE.bytes,
    // Cap the size so that an oversized session is still cached, alone. Otherwise each page would replay it.
    sizeCalculation: ({ survey, last }) => Math.min(CACHE.bytes, 1 + survey.bytes + (last?.bytes ?? 0)),
    ttl: CACHE.idleMs,
    ttlAutopurge: true,
  });

  constructor(engine: Pick<Engine, "events" | "reader">) {
    this.#engine = engine;
  }

  sessions(search: Search): Promise<Reply.SessionPage> {
    return searchSessions(this.#engine.events, search);
  }

  async session(id: string, prefix: string): Promise<Reply.SessionDetail> {
    return detailOf(this.#engine.events, (await this.#log(id)).info, prefix);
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
    return this.#surveyed(id, async ({ survey }, _log, head) => survey.chart(after, head));
  }

  calls(id: string, offset: number): Promise<Reply.UnknownCalls> {
    return this.#surveyed(id, async ({ survey }, log) => ({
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
    return this.#seen(id, seq, async ({ facts, entries }, subject, survey, log) => {
      const selected = entries.filter(({ change }) => (show === "all" ? change !== "removed" : change));
      const isFull = pageMeter();
      const page = selected.slice(offset, offset + limit).map(shown);
      const blocks = page.slice(0, page.findIndex(isFull) + 1 || limit);
      const end = offset + blocks.length;
      const point = survey.pointAt(subject.seq);
      const { answerSeq, reported } = point ?? (await answerTo(log, subject.seq));
      return {
        seq: subject.seq,
        time: subject.sourceTime ?? subject.time,
        ...facts,
        reported,
        window: point?.window,
        answerSeq,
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
    return this.#seen(id, seq, async ({ entries }) => {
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

  #seen<T>(
    id: string,
    seq: number,
    use: (seen: Seen, subject: Subject, survey: Survey, log: SessionLog) => Promise<T>,
  ): Promise<T | undefined> {
    return this.#surveyed(id, async (memory, log, head) => {
      const { survey } = memory;
      if (seq > head) return undefined;
      if (survey.stopped && seq > survey.at.seq) throw survey.stopped;
      const subject = await subjectAt(log, survey, seq);
      if (!subject) return undefined;
      if (memory.last?.seq !== subject.seq || subject.erased) {
        const seen = await seenAt(this.#engine.reader(log), survey, subject);
        const bytes = seen.entries.reduce((sum, { block }) => sum + block.text.length + BLOCK_BYTES, 0);
        memory.last = { seq: subject.seq, seen, bytes };
      }
      return use(memory.last.seen, subject, survey, log);
    });
  }

  /** Runs `use` on a survey that has reached the head. A lock per session lets concurrent requests share one pass. */
  async #surveyed<T>(id: string, use: (memory: Memory, log: SessionLog, head: number) => Promise<T>): Promise<T> {
    const log = await this.#log(id);
    const lock = this.#locks.get(log) ?? new Lock();
    this.#locks.set(log, lock);
    return lock.run(async () => {
      const head = await log.readableEnd();
      const kept = this.#memories.get(log.uid);
      // A pass that fails may have applied half an event, so only one that succeeds is put back.
      this.#memories.delete(log.uid);
      const memory = kept && (await isCurrent(log, kept.survey, head)) ? kept : { survey: new Survey(log) };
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

function isUnreadable(error: unknown): boolean {
  return hasCode(error, "ledger_damaged") || hasCode(error, "unknown_event");
}

/**
 * Whether a cached survey is still valid: it is on the ledger's chain, and nothing was erased since. An erasure event
 * is appended after its payloads are gone, so a survey that has seen the event holds none of them.
 */
async function isCurrent(log: SessionLog, { at }: Survey, head: number): Promise<boolean> {
  try {
    for await (const _ of log.read({ from: at.seq + 1, to: head, types: ["payload.erased"] })) return false;
    return (await log.hashAt(at.seq)) === at.hash;
  } catch (error) {
    if (isUnreadable(error)) return false;
    throw error;
  }
}
