import * as replies from "@runledger/conversation";
import { type Conversation, Conversations, clip, startsOf } from "@runledger/conversation";
import { asBuffer, digest } from "@runledger/events";
import type { Ledger } from "@runledger/runtime";
import * as z from "zod";
import { API } from "../env.ts";
import { Refusal } from "../errors.ts";
import { type Call, route, seqIn } from "./route.ts";
import { flag, whole } from "./schemas.ts";

const CONVERSATION = `${API}/sessions/{id}/conversation`;
const MAX_PAGE_EVENTS = 200;
const MAX_SCANNED_EVENTS = 10_000;
/** How much of each block comes with its entry, and how much with each request for more. */
const START_LENGTH = 4000;
const PAGE_LENGTH = 32_000;

const reading = { method: "get", needs: [["read"], ["audit"]] } as const;
const q = z.string().min(1).max(1000).describe("Literal text, in any case.");
const part = whole(0).default(0).describe("The entry's place among those of its event.");
const nearby = flag
  .optional()
  .describe("Answer at once from the events nearby, without a result, a prune or a rewind that came much later.");
const rangeOf = (most: number): { from: z.ZodDefault<z.ZodType<number>>; limit: z.ZodDefault<z.ZodType<number>> } => ({
  from: whole(1).default(1),
  limit: whole(1, most).default(most).describe("How many events."),
});
const span = ({ from, limit }: { from: number; limit: number }): { from: number; to: number } => ({
  from,
  to: from + limit - 1,
});

const ofLedger = new WeakMap<Ledger, Conversations>();

function conversationsOf(ledger: Ledger): Conversations {
  const conversations = ofLedger.get(ledger) ?? new Conversations(ledger.engine.events);
  ofLedger.set(ledger, conversations);
  return conversations;
}

const open = ({ ledger, id }: { ledger: Ledger; id: string }): Promise<Conversation> =>
  conversationsOf(ledger).open(id);

/** For a request about one event, or about the range that its query gives. */
function openAround(
  call: Call<{ nearby?: boolean }, unknown>,
  range = { from: seqIn(call), to: seqIn(call) },
): Promise<Conversation> {
  return call.query.nearby ? conversationsOf(call.ledger).openNear(call.id, range) : open(call);
}

function missing(what: string): never {
  throw new Refusal("not_found", `The conversation has no such ${what}.`);
}

const extent = route({
  ...reading,
  name: "getConversation",
  path: CONVERSATION,
  summary: "How far the conversation reaches, damaged events included. The first request reads the whole session",
  reply: replies.extent,
  handle: async (call) => ({ head: (await open(call)).head }),
});

const entries = route({
  ...reading,
  name: "conversationEntries",
  path: `${CONVERSATION}/entries`,
  summary: "The messages, calls and marks of a range of events. A call comes with its result",
  query: z.strictObject({ ...rangeOf(MAX_PAGE_EVENTS), nearby }),
  reply: replies.entryPage,
  async handle(call) {
    const page: replies.Entry[] = [];
    const range = span(call.query);
    for await (const { entry, blocks } of (await openAround(call, range)).entries(range))
      page.push({ ...entry, blocks: entry.folded ? [] : startsOf(blocks(), START_LENGTH) });
    return { entries: page };
  },
});

const entry = route({
  ...reading,
  name: "conversationEntry",
  path: `${CONVERSATION}/entries/{seq}`,
  summary: "One entry, unfolded, with the start of each block",
  query: z.strictObject({ part, nearby }),
  reply: replies.entry,
  async handle(call) {
    const found = (await (await openAround(call)).entriesAt(seqIn(call)))[call.query.part] ?? missing("entry");
    return { ...found.entry, blocks: startsOf(found.blocks(), START_LENGTH) };
  },
});

const text = route({
  ...reading,
  name: "conversationText",
  path: `${CONVERSATION}/entries/{seq}/text`,
  summary: "Up to 32,000 characters of one of an entry's blocks",
  query: z.strictObject({
    part,
    block: whole(0).default(0),
    at: whole(0).default(0),
    nearby,
  }),
  reply: replies.textBlock,
  async handle(call) {
    const { part, block, at } = call.query;
    const found = (await (await openAround(call)).entriesAt(seqIn(call)))[part]?.blocks()[block];
    return found?.type === "text" ? clip(found, at, PAGE_LENGTH) : missing("text");
  },
});

const media = route({
  ...reading,
  name: "conversationMedia",
  path: `${CONVERSATION}/media/{seq}`,
  summary: "Media that an event names, as base64",
  query: z.strictObject({ digest }),
  reply: z.object({ data: z.string() }),
  async handle(call) {
    const seq = seqIn(call);
    const conversation = await conversationsOf(call.ledger).openNear(call.id, { from: seq, to: seq });
    const bytes = (await conversation.media(seq, call.query.digest)) ?? missing("media");
    return { data: asBuffer(bytes).toString("base64") };
  },
});

const place = route({
  ...reading,
  name: "conversationPlace",
  path: `${CONVERSATION}/places/{seq}`,
  summary: "The entry that shows an event, one of its calls, or a match in it",
  query: z.strictObject({
    call: whole(0).optional(),
    q: q.optional(),
    match: whole(0).default(0).describe("Which of the event's matches, from 0."),
    nearby,
  }),
  reply: replies.place,
  async handle(call) {
    const conversation = await openAround(call);
    return seqIn(call) > conversation.head ? missing("event") : conversation.locate(seqIn(call), call.query);
  },
});

const matches = route({
  ...reading,
  name: "conversationMatches",
  path: `${CONVERSATION}/matches`,
  summary: "How often each event of a range holds a text, in messages, decoded arguments and results",
  query: z.strictObject({ ...rangeOf(MAX_SCANNED_EVENTS), q }),
  reply: replies.matchCounts,
  handle: async (call) => (await open(call)).matches(span(call.query), call.query.q),
});

const contents = route({
  ...reading,
  name: "conversationContents",
  path: `${CONVERSATION}/contents`,
  summary: "The user's prompts in a range of events, and the files that its calls changed",
  query: z.strictObject(rangeOf(MAX_SCANNED_EVENTS)),
  reply: replies.contents,
  handle: async (call) => (await open(call)).contents(span(call.query)),
});

const threads = route({
  ...reading,
  name: "conversationThreads",
  path: `${CONVERSATION}/threads`,
  summary: "The threads and subagents that the token reaches, at any depth, with where each was started",
  reply: replies.threadList,
  handle: async ({ ledger, id, grant }) => ({ threads: await conversationsOf(ledger).threads(id, grant.prefix) }),
});

export const CONVERSATION_ROUTES = [extent, entries, entry, text, media, place, matches, contents, threads];
