import { RunledgerError } from "@runledger/runtime";
import * as z from "zod";
import { API } from "../env.ts";
import { Refusal } from "../errors.ts";
import { resume, streamAfter } from "./events.ts";
import * as replies from "./inspect-schemas.ts";
import { route, seqIn } from "./route.ts";
import { eventTypes, flag, listOf, sessionUid, whole } from "./schemas.ts";

const INSPECT = `${API}/sessions/{id}/inspect`;
const MAX_ROWS = 500;

const reading = { method: "get", needs: [["read"], ["audit"]] } as const;
const q = z.string().max(1000).optional();
const offset = whole(0).default(0);

function found<T>(value: T | undefined, otherwise: string): T {
  if (value === undefined) throw new Refusal("not_found", otherwise);
  return value;
}

const sessions = route({
  ...reading,
  name: "searchSessions",
  path: `${API}/inspect/sessions`,
  summary: "The sessions that the token reaches, newest first, with their lineage",
  query: z.strictObject({
    q: q.describe("Part of an id, in any case."),
    before: sessionUid.optional().describe("The `next` of a page."),
    limit: whole(1, 500).default(100),
  }),
  reply: replies.sessionPage,
  handle: async ({ inspector, grant: { prefix }, query: { q: text, ...page } }) =>
    inspector.sessions({ prefix, text, ...page }),
});

const session = route({
  ...reading,
  name: "inspectSession",
  path: INSPECT,
  summary: "One session, with its lineage",
  reply: replies.sessionDetail,
  handle: async ({ inspector, id, grant }) => inspector.session(id, grant.prefix),
});

const chart = route({
  ...reading,
  name: "inspectChart",
  path: `${INSPECT}/chart`,
  summary: "The size of the context at each request, with prunes, checkpoints and overflows",
  query: z.strictObject({ after: whole(0).default(0) }),
  reply: replies.chart,
  handle: async ({ inspector, id, query }) => inspector.chart(id, query.after),
});

const rows = route({
  ...reading,
  name: "inspectRows",
  path: `${INSPECT}/rows`,
  summary: `A line for each event of a range, or of a list of seqs. At most ${MAX_ROWS}`,
  query: z.strictObject({
    from: whole(1).optional(),
    to: whole(1).optional(),
    seqs: listOf(z.array(whole(1)).max(MAX_ROWS))
      .optional()
      .describe("Separated by commas, in place of a range."),
  }),
  reply: replies.rows,
  async handle({ inspector, id, query }) {
    const { seqs, from = 1, to = Infinity } = query;
    if (seqs && (query.from ?? query.to)) throw new RunledgerError("invalid_input", "Give a range or seqs, not both.");
    const ranges = seqs
      ? [...new Set(seqs)].sort((a, b) => a - b).map((seq) => ({ from: seq, to: seq }))
      : [{ from, to: Math.min(to, from + MAX_ROWS - 1) }];
    return inspector.rows(id, ranges);
  },
});

const stream = route({
  ...reading,
  name: "streamRows",
  path: `${INSPECT}/rows/stream`,
  summary: "The rows after a seq, then each new one, as server-sent events",
  query: z.strictObject({ after: whole(0).default(0) }),
  headers: resume,
  reply: z.string().describe("As the stream of events, with a Row as each message's data."),
  replyType: "text/event-stream",
  async handle(call) {
    const inspector = call.inspector;
    return streamAfter(call, (_session, from, signal) => inspector.follow(call.id, from, signal));
  },
});

const matches = route({
  ...reading,
  name: "inspectMatches",
  path: `${INSPECT}/matches`,
  summary: "The seqs of the events that pass every filter",
  query: z.strictObject({
    from: whole(1).default(1),
    type: eventTypes,
    q: q.describe("Text in the payload, id or actor, in any case."),
    errors: flag.optional().describe("Only failures, denials, and results that are errors or unknown."),
  }),
  reply: replies.matches,
  handle: async ({ inspector, id, query: { type: types, q: text, ...rest } }) =>
    inspector.matches(id, { types, text, ...rest }),
});

const prompt = route({
  ...reading,
  name: "inspectPrompt",
  path: `${INSPECT}/prompts/{seq}`,
  summary: "What the model saw at a request or an answer, and its difference from the one before",
  query: z.strictObject({
    show: z.enum(["all", "changes"]).default("all"),
    offset,
    limit: whole(1, 1000).default(200),
  }),
  reply: replies.promptView,
  handle: async (call) =>
    found(
      await call.inspector.prompt(call.id, seqIn(call), call.query),
      "The session has no such event, or no request or answer yet.",
    ),
});

const text = route({
  ...reading,
  name: "inspectBlock",
  path: `${INSPECT}/prompts/{seq}/text`,
  summary: "A page of the text of one of a prompt's blocks",
  query: z.strictObject({ key: z.string(), at: offset }),
  reply: replies.blockText,
  handle: async (call) =>
    found(
      await call.inspector.text(call.id, seqIn(call), call.query),
      "There is no such prompt, or it has no block with that key.",
    ),
});

const messages = route({
  ...reading,
  name: "inspectMessages",
  path: `${INSPECT}/messages`,
  summary: "The messages of a range as they were recorded, such as those that a checkpoint replaced",
  query: z.strictObject({ from: whole(1).default(1), to: whole(1).optional(), limit: whole(1, 500).default(100) }),
  reply: replies.messages,
  handle: async ({ inspector, id, query }) => inspector.messages(id, query),
});

const calls = route({
  ...reading,
  name: "inspectCalls",
  path: `${INSPECT}/calls`,
  summary: "The tool calls whose outcome is, or once was, unknown",
  query: z.strictObject({ offset }),
  reply: replies.unknownCalls,
  handle: async ({ inspector, id, query }) => inspector.calls(id, query.offset),
});

const unsettled = route({
  ...reading,
  name: "countUnsettled",
  path: `${INSPECT}/calls/count`,
  summary: "How many tool calls have an unknown outcome",
  reply: z.object({ unsettled: z.int() }),
  handle: async ({ inspector, id }) => ({ unsettled: await inspector.unsettled(id) }),
});

const revision = route({
  ...reading,
  name: "inspectRevision",
  path: `${INSPECT}/revision`,
  summary: "A name for the state of the stored events, which lasts while the session only grows",
  reply: z.object({ revision: z.string().describe("When it changes, drop all that you have read of the session.") }),
  handle: async ({ inspector, id }) => ({ revision: await inspector.revision(id) }),
});

const title = route({
  ...reading,
  name: "inspectTitle",
  path: `${INSPECT}/title`,
  summary: "The session's title, read from the ledger. It is absent if its event is damaged",
  reply: z.object({ title: z.string().optional() }),
  handle: async ({ inspector, id }) => ({ title: await inspector.title(id) }),
});

const checkpoints = route({
  ...reading,
  name: "inspectCheckpoints",
  path: `${INSPECT}/checkpoints`,
  summary: "Every checkpoint, oldest first, read from the ledger",
  reply: replies.checkpoints,
  handle: async ({ inspector, id }) => inspector.checkpoints(id),
});

const checkpoint = route({
  ...reading,
  name: "checkCheckpoint",
  path: `${INSPECT}/checkpoints/{seq}`,
  summary: "Whether a checkpoint matches the events that it stands for. It reads the whole session",
  reply: replies.checkpointCheck,
  handle: async (call) => found(await call.inspector.checkpoint(call.id, seqIn(call)), "That event is no checkpoint."),
});

const erasures = route({
  ...reading,
  name: "inspectErasures",
  path: `${INSPECT}/erasures`,
  summary: "Each erasure, with the event that was meant and those that went with it",
  reply: z.object({ erasures: z.array(replies.erasure) }),
  handle: async ({ inspector, id }) => ({ erasures: await inspector.erasures(id) }),
});

export const INSPECT_ROUTES = [
  sessions,
  session,
  revision,
  title,
  chart,
  rows,
  stream,
  matches,
  prompt,
  text,
  messages,
  calls,
  unsettled,
  checkpoints,
  checkpoint,
  erasures,
];
