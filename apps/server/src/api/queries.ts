// The routes that are answered from the index.
import { changesFile } from "@runledger/conversation";
import { eventAt, sessionNotFound } from "@runledger/engine";
import { count, jsonObject } from "@runledger/events";
import type { IndexedSession, SearchHit, UsageOptions } from "@runledger/runtime";
import * as z from "zod";
import { API } from "../env.ts";
import { withSums } from "../inspect/costs.ts";
import { type Grant, prefixWithin } from "../tokens.ts";
import { route } from "./route.ts";
import { flag, named, seq, sessionId, sessionUid, time, whole } from "./schemas.ts";
import { relativesShownTo } from "./sessions.ts";

const MAX_WAIT_MS = 60_000;

const reading = { method: "get", needs: [["read"], ["audit"]] } as const;
const moment = z
  .union(
    [whole(0, 8.64e15), z.iso.date(), z.iso.datetime({ offset: true })],
    "milliseconds since 1970, or an ISO date or time with its zone, is required",
  )
  .optional();
const pair = z.string().regex(/^[^=]+=/, "KEY=VALUE is required");
const waitMs = whole(0, MAX_WAIT_MS)
  .optional()
  .describe("How long to wait for the index to catch up. The default is 2,000.");
const scope = z.strictObject({
  prefix: z.string().optional().describe("The start of the sessions' ids."),
  metadata: z
    .union([pair, z.array(pair)], "KEY=VALUE is required")
    .optional()
    .describe("KEY=VALUE. Repeat it for several keys."),
  since: moment.describe("The start of a period."),
  until: moment.describe("Its end, which is not part of it."),
  waitMs,
});
const limit = whole(1, 1000).default(100);
const paged = { after: z.string().optional().describe("The `next` of a page."), limit };

/** A query as the library takes it, within what the token reaches. */
function within<Query extends z.infer<typeof scope>>(
  grant: Grant,
  { metadata = [], since, until, ...rest }: Query,
): Omit<Query, "metadata" | "since" | "until"> & Pick<UsageOptions, "prefix" | "metadata" | "since" | "until"> {
  const pairs = [metadata].flat().map((each) => [each.split("=", 1)[0], each.slice(each.indexOf("=") + 1)]);
  const date = (given?: string | number): Date | undefined => (given === undefined ? undefined : new Date(given));
  const prefix = prefixWithin(grant, rest.prefix);
  return { ...rest, prefix, metadata: Object.fromEntries(pairs), since: date(since), until: date(until) };
}

const lag = named(
  "Lag",
  z.object({ sessions: count, events: count, unreadable: count }).describe("How far the index is behind the ledger."),
);
const totals = {
  requests: count,
  inputTokens: count,
  cacheReadTokens: count,
  cacheWriteTokens: count,
  outputTokens: count,
  cost: z.number().nullable().describe("US dollars at list prices, or null if that is not known."),
  knownCost: z.number().optional().describe("Where `cost` is null, the part that is known."),
  withoutUsage: count.optional(),
};
const session = named(
  "IndexedSession",
  z.object({
    id: sessionId,
    uid: sessionUid,
    events: count,
    title: z.string().optional(),
    format: z.string().optional(),
    project: z.string().optional(),
    metadata: jsonObject,
    createdAt: time,
    startedAt: time,
    activeAt: time,
    models: z.array(z.string()),
    ...totals,
    failures: count,
    unknownOutcomes: count,
    waitingApprovals: count,
    forkedFrom: z.object({ session: sessionId.optional(), seq }).optional(),
    spawnedBy: sessionId.optional(),
    thread: z.string().optional(),
    error: z.string().optional(),
  }),
);

const shownTo = (grant: Grant, found: IndexedSession): z.infer<typeof session> => ({
  ...found,
  ...relativesShownTo(grant, found),
});

const find = route({
  ...reading,
  name: "findSessions",
  path: `${API}/index/sessions`,
  summary: "A page of the sessions that pass every filter, with their titles, times and costs",
  query: scope.extend({
    named: z.string().max(1000).optional().describe("Part of an id or a title."),
    model: z.string().optional(),
    failures: flag.optional(),
    unknown: flag.optional(),
    waiting: flag.optional(),
    threads: flag.optional().describe("With false, threads count with their sessions and are not listed."),
    sort: z
      .string()
      .optional()
      .describe("started, active, created, id, model, tokens, failures, unknown, waiting or metadata.KEY."),
    descending: flag.optional(),
    ...paged,
  }),
  reply: z.object({ sessions: z.array(session), next: z.string().optional(), lag }),
  async handle({ ledger, grant, query }) {
    const page = await ledger.findSessions(within(grant, query));
    return { ...page, sessions: page.sessions.map((each) => shownTo(grant, each)) };
  },
});

const one = route({
  ...reading,
  name: "getSession",
  path: `${API}/sessions/{id}/index`,
  summary: "One session's row of the index. It is absent until the session has been indexed",
  query: z.strictObject({ waitMs }),
  reply: z.object({ session: session.optional(), lag }),
  async handle({ ledger, grant, id, query }) {
    if (!(await ledger.engine.events.find(id))) throw sessionNotFound(id);
    const { sessions, lag } = await ledger.findSessions({ ...query, id, prefix: grant.prefix });
    return { session: sessions[0] && shownTo(grant, sessions[0]), lag };
  },
});

const search = route({
  ...reading,
  name: "search",
  path: `${API}/index/search`,
  summary: "A page of the events that hold a literal text, in any case",
  query: scope.extend({
    q: z.string().min(1).max(1000),
    id: sessionId.optional().describe("Only this session."),
    tool: z.string().optional().describe("Only in the calls of this tool."),
    ...paged,
  }),
  reply: z.object({
    hits: z.array(
      z.object({
        session: sessionId,
        seq,
        type: z.string(),
        excerpt: z.string(),
        tool: z.string().optional(),
        changesFile: z.literal(true).optional().describe("The call is to change a file whose path holds the text."),
      }),
    ),
    sessions: z.array(session).describe("The sessions of these hits."),
    next: z.string().optional().describe("A page that has it may have few hits, or none."),
    unreadable: z.array(sessionId),
    lag,
  }),
  async handle({ ledger, grant, query: { q, ...query } }) {
    const page = await ledger.search(q, within(grant, query));
    const hits: (SearchHit & { changesFile?: true })[] = [];
    for (const hit of page.hits) {
      const log = hit.tool === undefined ? undefined : await ledger.engine.events.find(hit.session);
      hits.push(log && changesFile(await eventAt(log, hit.seq), q) ? { ...hit, changesFile: true } : hit);
    }
    return { ...page, hits, sessions: page.sessions.map((each) => shownTo(grant, each)) };
  },
});

const usageRows = z.array(z.object({ key: z.string().nullable(), model: z.string().nullish(), ...totals }));

const usage = route({
  ...reading,
  name: "usage",
  path: `${API}/index/usage`,
  summary: "Requests, tokens and cost across sessions",
  query: scope.extend({
    by: z.string().optional().describe("day, session, model, prefix, tool or metadata.KEY."),
    model: z.string().optional(),
    perModel: flag.optional(),
  }),
  reply: z.object({ rows: usageRows, lag }),
  handle: ({ ledger, grant, query }) => ledger.usage(within(grant, query)),
});

const costs = route({
  ...reading,
  name: "costs",
  path: `${API}/index/costs`,
  summary: "The usage of each day and model, with the sum of each day, of each model, and of all",
  query: scope,
  reply: z.object({ rows: usageRows, days: usageRows, models: usageRows, total: z.object(totals), lag }),
  handle: async ({ ledger, grant, query }) =>
    withSums(await ledger.usage({ ...within(grant, query), by: "day", perModel: true })),
});

const calls = route({
  ...reading,
  name: "pendingCalls",
  path: `${API}/index/calls`,
  summary: "The calls that wait for approval or have an unknown outcome, oldest first",
  query: scope.extend({ limit }),
  reply: z.object({
    calls: z.array(
      z.object({
        session: sessionId,
        title: z.string().optional(),
        seq,
        eventId: z.string(),
        index: count,
        name: z.string(),
        state: z.enum(["awaiting-approval", "unknown"]),
        since: time,
      }),
    ),
    total: count,
    lag,
  }),
  handle: ({ ledger, grant, query }) => ledger.pendingCalls(within(grant, query)),
});

export const QUERY_ROUTES = [find, one, search, usage, costs, calls];
