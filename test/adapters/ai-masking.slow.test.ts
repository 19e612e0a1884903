// What a caller masks, or the ledger removes, must not reach the provider by any other way.
import { ledgerMiddleware, ledgerTools } from "@runledger/adapters/ai";
import { describe, expect, onTestFinished, test } from "vitest";
import { startProvider } from "../provider/index.ts";
import { agentRequests, refusals } from "../support/driver.ts";
import { eventsOf, testStore, words } from "../support/harness.ts";
import { load } from "./agents/ai-models.mjs";
import { CARD, fetchTool, mapParts, maskCards, reader } from "./ai-programs.ts";
import { runner } from "./ai-support.ts";

const PAGES = 12;
const WINDOW = 9000;
const prepareStep = ({ messages }) => ({ messages: mapParts(messages, maskCards) });

/** Reads every page, and then asks Read for the first of them in each way that it can. */
function digger(request) {
  const reply = reader(request);
  if (reply.calls || request.purpose === "summary") return reply;
  const read = (...refs) => ({ thinking: true, calls: refs.map((ref) => ({ name: "Read", input: { ref } })) });
  const results = request.lastResults.filter(({ name }) => name === "Read").map(({ text }) => text);
  if (results.length === 0) return read("ledger://search?q=PAGE 1 holds", "ledger://history/1-9");
  const [hit] = (results.length === 2 && /ledger:\/\/archive\/[^\]\s]+/.exec(results[0])) || [];
  return hit ? read(hit) : { text: /PAGE \d+ holds \S+/.exec(results[0])?.[0] ?? "Not found." };
}

async function setUp({ major, vendor, streams }, script, limits = {}) {
  const provider = await startProvider({ binding: true, script, ...limits });
  onTestFinished(() => provider.close());
  const { sdk, model: bare } = await load(major, vendor, provider.url);
  const store = await testStore();
  const runs = [];
  /** The program, as a new process starts it. */
  const start = async (settings, padding = undefined) => {
    const session = await (await store.reopen()).session("s", limits);
    const middleware = ledgerMiddleware(session, { retry: { attempts: 1 } });
    const tools = fetchTool({ sdk, runs, guard: (all) => ledgerTools(session, all) }, padding);
    return runner(sdk, sdk.wrapLanguageModel({ model: bare, middleware }), streams)({ tools, ...settings });
  };
  const expectNoLeak = async () => {
    expect(provider.requests.flatMap(({ raw, text }) => `${raw}${text}`.match(CARD) ?? [])).toEqual([]);
    expect(await store.ledger.verify(undefined, { requests: true })).toMatchObject({ ok: true });
  };
  return { provider, store, runs, start, expectNoLeak };
}

describe.each([
  { major: 6, vendor: "anthropic", streams: false },
  { major: 7, vendor: "anthropic", streams: true },
  { major: 6, vendor: "openai", streams: true },
  { major: 7, vendor: "openai", streams: false },
  { major: 7, vendor: "chat", streams: true },
  { major: 6, vendor: "google", streams: false },
])("AI SDK $major on $vendor, streaming: $streams", (setup) => {
  const long = { prompt: `Read up to page ${PAGES}.`, prepareStep };
  const padding = (page) => `\n${words(1200, `part${page}`)}`;
  const allPages = Array.from({ length: PAGES }, (_, index) => index + 1);

  test("masked text is in no request under pressure, and Read serves the mask", async () => {
    const { provider, store, start, expectNoLeak } = await setUp(setup, digger, { window: WINDOW });
    expect((await start(long, padding)).text).toMatch(/^PAGE \d+ holds \[masked\]/);
    const edits = await eventsOf(await store.ledger.session("s"), "context.pruned", "context.compacted");
    expect(edits.length).toBeGreaterThan(0);
    expect(refusals(provider)).toEqual([]);
    await expectNoLeak();
  });

  test("masked text is in no summary request", async () => {
    // Long answers cannot be pruned, so only a checkpoint makes room.
    const talker = (request) => {
      const reply = reader(request);
      return reply.calls ? { ...reply, text: words(700, `remark${reply.calls[0].id}`) } : reply;
    };
    const { provider, start, expectNoLeak } = await setUp(setup, talker, { window: WINDOW });
    expect((await start(long)).text).toBe(`I have read ${PAGES}.`);
    const summaries = provider.requests.filter(({ purpose }) => purpose === "summary");
    expect(summaries[0].text).toContain("PAGE 1 holds [masked]");
    expect(refusals(provider)).toEqual([]);
    await expectNoLeak();
  });

  test.each([{}, { window: WINDOW }])("masked text is in no request after a crash, with %j", async (limits) => {
    let crashes = 1;
    const script = (request) => {
      const reply = reader(request);
      return reply.calls?.[0].input.page === PAGES - 2 && crashes-- > 0 ? { die: true, after: 0 } : reply;
    };
    const { provider, runs, start, expectNoLeak } = await setUp(setup, script, limits);
    await expect(start(long, padding)).rejects.toThrow(/other side closed|Failed to process successful response/);
    expect((await start(long, padding)).text).toBe(`I have read ${PAGES}.`);
    expect(runs).toEqual(allPages);
    // One request for each page, one for the answer, and the one that broke.
    expect(agentRequests(provider)).toHaveLength(PAGES + 2);
    expect(refusals(provider)).toEqual([]);
    await expectNoLeak();
  });

  test("an answer that was erased does not come back through its id", async () => {
    const replies = [{ thinking: true, text: "It is card-1." }, { text: "Fine." }];
    const { provider, store, start } = await setUp(setup, () => replies.shift());
    const opening = { role: "user", content: "Which is it?" };
    const { messages } = await start({ messages: [opening] });
    const session = await store.ledger.session("s");
    const [answer] = await eventsOf(session, "model.responded");
    await store.ledger.erase("s", answer.seq);
    await start({ messages: [opening, ...messages, { role: "user", content: "Thanks." }] });
    expect(refusals(provider)).toEqual([]);
    expect(provider.requests).toHaveLength(2);
    expect(provider.requests[1].text).not.toMatch(CARD);
  });
});
