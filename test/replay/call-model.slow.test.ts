import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import Anthropic from "@anthropic-ai/sdk";
import { replayFetch, replaySession } from "@runledger/replay";
import { expect, test } from "vitest";
import { eventsOf, png, say, words } from "../support/harness.ts";
import { failureOf, world } from "./support.ts";

const STEPS = 60;
const tools = [{ name: "page", parameters: { type: "object", properties: { n: { type: "number" } } } }];

/** Fetches pages two at a time, and uses Read once. */
function pager(steps) {
  return ({ purpose, text }) => {
    const done = Math.max(0, ...[...text.matchAll(/PAGE (\d+)/g)].map(([, n]) => Number(n)));
    if (purpose === "summary") return { text: `The last was PAGE ${done}.` };
    if (done >= 2 * steps) return { text: "All read." };
    const read = done === 2 ? [{ name: "Read", input: { ref: "ledger://search?q=story" } }] : [];
    return { thinking: true, calls: [...read, ...[1, 2].map((more) => ({ name: "page", input: { n: done + more } }))] };
  };
}

async function loopWorld(steps, settings = {}) {
  const shop = await world({ script: pager(steps), settings: { system: "You read.", tools, ...settings } });
  const client = new Anthropic({ baseURL: shop.provider.url, apiKey: "test", maxRetries: 0 });
  const send = (body, info) => client.messages.create(body, info);
  /** It gives all that the loop has seen. `between` is called after each step. */
  async function loop(session, { task = "Read it all.", params, between, approval } = {}) {
    const seen = [];
    await say(session, [{ type: "text", text: task }, png(8, 8)]);
    for (let step = 1; ; step++) {
      let streamed = "";
      const { calls, text, usage, stopReason, response } = await session.callModel("anthropic", send, {
        params: { model: "claude-opus-5-5", max_tokens: 1000, stream: true, ...params },
        onEvent: ({ delta }) => {
          streamed += delta?.text ?? "";
        },
      });
      seen.push({
        text,
        streamed,
        usage,
        stopReason,
        content: response.content,
        inputs: calls.map(({ input }) => input),
      });
      if (calls.length === 0) return seen;
      const page = async ({ n }) => {
        shop.effects.push(n);
        await new Promise((resolve) => setTimeout(resolve, n % 2));
        return { page: `PAGE ${n}`, text: words(300) };
      };
      const run = async (call) => {
        const first = await session.runTool(call, page, { approval: approval && call.name === "page" });
        if (first.outcome !== "pending") return first;
        await session.resolveApproval(call, { approved: true, actor: "reviewer" });
        return session.runTool(call, page);
      };
      for (const { outcome, text, value } of await Promise.all(calls.map(run)))
        seen.push({ outcome, text, page: value?.page });
      await between?.(session, step);
    }
  }
  return { ...shop, loop };
}

test("a long loop of one's own, with prunes, summaries and Read, sees the same again from its export", async () => {
  const shop = await loopWorld(STEPS, { window: 12_000 });
  const seen = await shop.loop(shop.session);
  await shop.recorded();
  expect(shop.provider.requests.some(({ purpose }) => purpose === "summary")).toBe(true);
  const session = await replaySession(await shop.exported());
  expect(await shop.loop(session)).toEqual(seen);
  const countOf = async (each) => (await eventsOf(each, "tool.finished")).length;
  expect(await countOf(session)).toBe(await countOf(shop.session));
  expect(await session.finish()).toEqual({ requests: STEPS + 1, results: 2 * STEPS + 1 });
  expect(shop.effects).toEqual([]);
  await shop.expectUntouched();
});

const note = (text) => async (session, step) => step === 2 && session.pin((await say(session, text)).seq);

test.each([
  [{ task: "Read it well." }, 1, "messages[0].content[0].text"],
  [{ params: { max_tokens: 500 } }, 1, "max_tokens"],
  [{ params: { system: "You skim." } }, 1, "system"],
  [
    { params: { tools: [{ name: "page", input_schema: { type: "object", properties: { n: { type: "string" } } } }] } },
    1,
    "tools[0].parameters.properties.n.type",
  ],
  [{ between: note("Slow down.") }, 3, "messages[8].content[0].text"],
  [{ between: (session, step) => step === 2 && say(session, "Hurry.") }, 3, "messages[9]"],
])("a loop that differs in %o is stopped at request %i, at %s", async (changes, request, path) => {
  const shop = await loopWorld(3);
  await shop.loop(shop.session, { between: note("Hurry.") });
  await shop.recorded();
  const session = await replaySession(shop.session);
  await expect(shop.loop(session, { between: note("Hurry."), ...changes })).rejects.toMatchObject({
    code: "replay_diverged",
    divergence: { request, path },
  });
  await shop.expectUntouched();
});

test("approvals are not waited for, and no summariser is called", async () => {
  const shop = await loopWorld(3, { summariser: () => shop.effects.push("summary") && "So far PAGE 4." });
  const changes = { approval: true, between: (session, step) => step === 2 && session.compact() };
  const seen = await shop.loop(shop.session, changes);
  expect(shop.effects).toContain("summary");
  await shop.recorded();
  const session = await replaySession(shop.session);
  const send = () => shop.effects.push("sent");
  const between = (each, step) => step === 2 && each.compact({ dialect: "anthropic", send });
  expect(await shop.loop(session, { ...changes, between })).toEqual(seen);
  expect(shop.effects).toEqual([]);
});

test("a live loop goes on in the fork, with what it has set, said and pinned", async () => {
  const shop = await loopWorld(3);
  await shop.loop(shop.session, { between: note("Hurry.") });
  await shop.recorded();
  const session = await replaySession(shop.session, { live: true, ignore: ["system"] });
  await session.configure({ system: "You skim." });
  await shop.loop(session, { between: note("Slow down.") });
  expect(await session.finish()).toMatchObject({ requests: 2, fork: { session: "s-live-1" } });
  expect(shop.effects).toEqual([5, 6]);
  const [first, ...rest] = shop.provider.requests.slice(4);
  expect([first.text, rest.length]).toEqual([expect.stringMatching(/You skim\..*PAGE 4.*Slow down\./s), 1]);
  const [pinned] = await eventsOf(session, "context.pinned");
  expect((await eventsOf(session, "user.message")).at(-1)).toMatchObject({
    seq: pinned.payload.seq,
    payload: { content: "Slow down." },
  });
  expect((await shop.store.ledger.verify(undefined, { requests: true })).findings).toEqual([]);
});

test("a loop that continued an imported transcript replays from where that ended", async () => {
  const shop = await loopWorld(1);
  const file = join(shop.store.dir, "chat.json");
  const messages = [
    { role: "user", content: "Hi" },
    { role: "assistant", content: "Hello." },
  ];
  await writeFile(file, JSON.stringify({ messages }));
  await shop.store.ledger.import(file, { session: "old" });
  const source = await shop.store.ledger.session("old", { tools });
  const seen = await shop.loop(source);
  const session = await replaySession(source);
  expect(await shop.loop(session)).toEqual(seen);
  expect(await session.finish()).toEqual({ requests: 2, results: 2 });
});

test("a client cannot replay what a loop recorded, and is told so", async () => {
  const shop = await loopWorld(1);
  await shop.loop(shop.session);
  const fetch = replayFetch(shop.session);
  expect((await failureOf(fetch, shop.ask(fetch, "Read it all."))).message).toMatch(/came through callModel/);
});
