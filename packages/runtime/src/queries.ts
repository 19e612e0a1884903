import { bound, callback, checkOptions, type Engine, flag, type Lag, optionsSchema, text } from "@runledger/engine";
import { hasCode } from "@runledger/events";
import type { IndexedSession, PendingCall, SearchHit, UsageRow } from "@runledger/indexing";
import * as z from "zod";

const DEFAULT_WAIT_MS = 2000;

const time = z.union(
  [z.date(), z.number().min(-8.64e15).max(8.64e15)],
  "a Date or milliseconds since 1970 is required",
);
const limit = z.int().min(1).max(1000).optional();

const indexOptions = optionsSchema({
  /** Only the sessions whose id starts with this. */
  prefix: text,
  /** Only those whose metadata has these values, by path, as in `{ "customer.id": 7 }`. A thread has its session's. */
  metadata: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])).optional(),
  /** The start of a period. */
  since: time.optional(),
  /** Its end, which is not part of it. */
  until: time.optional(),
  /** How long to wait for the index to catch up with the ledger. The default is 2,000. `0` and `Infinity` are allowed. */
  waitMs: bound,
  /** Told how many of the sessions that were behind have been indexed. */
  onProgress: callback<(done: number, total: number) => void>(),
});

/** What every query of the index takes. */
export interface IndexOptions extends z.input<typeof indexOptions> {}

export const findOptions = optionsSchema({
  ...indexOptions.shape,
  /** Only the session with this id. */
  id: text,
  /** Only those whose id or title holds this text. */
  named: text,
  /** Only those that have used this model. */
  model: text,
  /** Only those with a failed request or a tool's error. */
  failures: flag,
  /** Only those with a call whose outcome is unknown. */
  unknown: flag,
  /** Only those with a call that waits for approval. */
  waiting: flag,
  /** With `false`, threads are not listed, and count with their sessions. */
  threads: flag,
  /** `started` (the default), `active`, `created`, `id`, `model`, `tokens`, `failures`, `unknown`, `waiting` or `metadata.KEY`. */
  sort: text,
  /** The newest or the largest first. */
  descending: flag,
  /** The `next` of the page before. */
  after: text,
  /** The size of a page: 100 by default, and at most 1,000. */
  limit,
});

/** The options of `ledger.findSessions`. */
export interface FindOptions extends IndexOptions, z.input<typeof findOptions> {}

export const searchOptions = optionsSchema({
  ...indexOptions.shape,
  /** Only the session with this id. */
  id: text,
  /** Only in the calls of the tool with this name. */
  tool: text,
  /** The `next` of the page before. */
  after: text,
  /** The most hits in a page: 100 by default, and at most 1,000. */
  limit,
});

/** The options of `ledger.search`. */
export interface SearchOptions extends IndexOptions, z.input<typeof searchOptions> {}

export const usageOptions = optionsSchema({
  ...indexOptions.shape,
  /** `day` (the default), `session`, `model`, `prefix`, `tool` or `metadata.KEY`. */
  by: text,
  /** Only the requests to this model. */
  model: text,
  /** Gives a row for each key and model. */
  perModel: flag,
});

/** The options of `ledger.usage`. */
export interface UsageOptions extends IndexOptions, z.input<typeof usageOptions> {}

export const pendingOptions = optionsSchema({
  ...indexOptions.shape,
  /** How many calls to give: 100 by default, and at most 1,000. */
  limit,
});

/** The options of `ledger.pendingCalls`. */
export interface PendingOptions extends IndexOptions, z.input<typeof pendingOptions> {}

/** A page of `ledger.findSessions`. */
export interface SessionPage {
  sessions: IndexedSession[];
  /** Absent on the last page. */
  next?: string;
  lag: Lag;
}

/** A page of `ledger.search`. */
export interface SearchPage {
  hits: SearchHit[];
  /** The sessions of these hits. */
  sessions: IndexedSession[];
  /** Absent on the last page. A page that has it may have few hits, or none. */
  next?: string;
  /** Sessions that may hold the text, and could not be read. */
  unreadable: string[];
  lag: Lag;
}

/** The result of `ledger.usage`. */
export interface UsageReport {
  rows: UsageRow[];
  lag: Lag;
}

/** The result of `ledger.pendingCalls`. */
export interface PendingCalls {
  calls: PendingCall[];
  /** How many there are, whatever the limit. */
  total: number;
  lag: Lag;
}

type InMilliseconds<Options> = Omit<Options, "since" | "until"> & { since?: number; until?: number };

/** Checks a query's options, lets the index catch up, and runs it. */
export async function queryIndex<Options extends IndexOptions, Result>(
  engine: Engine,
  [call, schema]: [call: string, schema: z.ZodObject],
  options: Options,
  run: (query: InMilliseconds<Options>) => Promise<Result>,
): Promise<Result & { lag: Lag }> {
  checkOptions(call, options, schema);
  const { prefix, waitMs = DEFAULT_WAIT_MS, onProgress, since, until } = options;
  const attempt = async (): Promise<Result & { lag: Lag }> => {
    const before = await engine.indexCatchUp.run({ prefix, waitMs, onProgress });
    const result = await run({ ...options, since: since?.valueOf(), until: until?.valueOf() });
    // A rebuild or an erasure may have taken a session out of the index meanwhile.
    const after = await engine.indexCatchUp.lag(prefix);
    return { ...result, lag: after.sessions > before.sessions ? after : before };
  };
  // A store that finds itself damaged starts afresh.
  return attempt().catch((error: unknown) =>
    hasCode(error, "projection_damaged") ? attempt() : Promise.reject(error),
  );
}
