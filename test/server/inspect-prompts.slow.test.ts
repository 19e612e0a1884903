import { Readable } from "node:stream";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Inspector } from "../../apps/server/src/inspect/inspector.ts";
import { ESTIMATOR } from "../../apps/server/src/inspect/survey.ts";
import { Totals } from "../../apps/server/src/inspect/totals.ts";
import { createProvider } from "../provider/index.ts";
import { ask, inTurn } from "../support/driver.ts";
import { answer, eventsOf, gate, inJson, say, testSession, words, work } from "../support/harness.ts";
import { allow, moves, Player } from "../support/histories.ts";
import { at, outcome, testServer } from "./support.ts";

const ANSWER = { choices: [{ message: { role: "assistant", content: "Hi." }, finish_reason: "stop" }] };
const ALL = { show: "all", offset: 0, limit: 1000 };
const sizeOf = ({ fixed, summary, tail }) => fixed + summary + tail;

async function inspected(settings) {
  const server = await testServer();
  const session = await server.ledger.session("s", settings);
  return { ...server, session, get: (rest) => server.api.ok(at("s", `inspect/${rest}`)) };
}

test("an overflow, its checkpoint and the learned window are charted, and each request can be read", async () => {
  const { session, get } = await inspected({ window: 200_000, system: "Be brief." });
  const provider = createProvider({ window: 30_000, script: inTurn() });
  await say(session, "THE TASK");
  await work(session, 40, 1000);
  await ask(session, provider);
  const head = session.seq;

  const { points, marks } = await get("chart");
  const [refused, retried] = points.slice(40);
  expect(points.map((point) => point.reconstructed)).toEqual([...Array(40).fill(true), undefined, undefined]);
  expect(refused).toMatchObject({ window: 200_000, windowSource: "configured", summary: 0 });
  expect(retried).toMatchObject({ window: (await session.status()).window, windowSource: "learned" });
  expect(retried.reported).toBe((await eventsOf(session, "model.responded")).at(-1).payload.usage.inputTokens);
  expect(marks[0]).toMatchObject({ kind: "overflow", seq: refused.seq + 1, tokensBefore: sizeOf(refused) });
  expect(marks.at(-1)).toMatchObject({ kind: "checkpoint", tokensAfter: sizeOf(retried) });

  const prompt = await get(`prompts/${head}`);
  expect(prompt).toMatchObject({ seq: retried.seq, check: "verified", previous: refused.seq, answerSeq: head });
  expect(prompt.blocks.slice(0, 4)).toMatchObject([
    { kind: "system", text: "Be brief." },
    { kind: "tool-definition", name: "Read" },
    { kind: "summary", change: "added", text: expect.stringContaining("Notes on the work") },
    { kept: true, change: "changed", before: { text: "THE TASK" } },
  ]);
  const { added, changed, removed, ...prefix } = prompt.difference;
  // The session has no tools, so Read comes with the checkpoint.
  expect(prefix).toEqual({ sharedBlocks: 1, sharedTokens: refused.fixed, tokensBefore: sizeOf(refused) });
  expect([removed > 20, (await get(`prompts/${head}?show=changes`)).total]).toEqual([true, added + changed + removed]);

  const asked = (await eventsOf(session, "model.requested")).find(({ payload }) => payload.purpose === "summary");
  const summary = await get(`prompts/${asked.seq}`);
  expect(summary).toMatchObject({ purpose: "summary", check: "verified", answerSeq: asked.seq + 1 });
  expect(summary.blocks[1].text).toContain("THE TASK");
  expect((await get("rows?from=1&to=1")).head).toBe(head);
});

test("a placeholder opens what it hides, and long blocks and prompts come in pages", async () => {
  const { api, session, get } = await inspected({ window: 400_000, policy: { maxResultTokens: 500 } });
  const long = `${"😀".repeat(1999)}x${"😀".repeat(40_000)}`;
  const { seq } = await say(session, long);
  const [result] = await work(session, 1, 3000);
  await session.callModel("openai-chat", () => ANSWER);

  const { blocks, seq: request } = await get(`prompts/${session.seq}`);
  const placeholder = blocks.find((block) => block.placeholder);
  expect([placeholder.seq, placeholder.text]).toEqual([result.seq, expect.stringContaining(placeholder.ref)]);
  expect((await api.ok(at("s", `read?ref=${placeholder.ref}&maxBytes=65536`))).text).toBe(result.text);

  const cut = blocks.find((block) => block.seq === seq);
  expect([cut.text.length, cut.length]).toEqual([3999, long.length]);
  const rest = await get(`prompts/${request}/text?key=${cut.key}&at=3999`);
  const end = await get(`prompts/${request}/text?key=${cut.key}&at=${rest.next}`);
  expect([cut.text + rest.text + end.text, end.next]).toEqual([long, undefined]);
  for (const absent of [`${request}/text?key=nope`, "999"])
    expect(outcome(await api.get(at("s", `inspect/prompts/${absent}`)))).toEqual([404, "not_found"]);

  await session.append(Array(200).fill({ type: "user.message", payload: { content: words(1500) } }));
  const last = await answer(session, "Done.");
  const first = await get(`prompts/${last.seq}?limit=1000`);
  const second = await get(`prompts/${last.seq}?limit=1000&offset=${first.nextOffset}`);
  expect(JSON.stringify(first).length).toBeLessThan(600_000);
  expect([first.blocks.length + second.blocks.length, second.nextOffset]).toEqual([first.total, undefined]);
});

test("a live chart sends a request again once it has its answer, and an erasure leaves nothing cached", async () => {
  const { api, ledger, session, get } = await inspected();
  const secret = await say(session, `SECRET ${words(300)}`);
  const [sent, reply] = [gate(), gate()];
  const calling = session.callModel("openai-chat", () => {
    sent.open();
    return reply.opened;
  });
  await sent.opened;
  const waiting = await get("chart");
  reply.open({ ...ANSWER, usage: { prompt_tokens: 444, completion_tokens: 2 } });
  await calling;
  const answered = await get(`chart?after=${waiting.next}`);
  const [point] = waiting.points;
  expect(answered.points).toEqual([{ ...point, reported: 444, cached: 0 }]);
  expect((await get(`chart?after=${answered.next}`)).points).toEqual([]);
  const later = await answer(session, "Appended.");
  expect(JSON.stringify(await get(`prompts/${later.seq}`))).toContain("SECRET");

  await ledger.erase("s", secret.id);
  const after = await get(`prompts/${later.seq}`);
  expect([JSON.stringify(after).includes("SECRET"), after.difference]).toEqual([false, undefined]);
  expect(after.blocks.find(({ seq }) => seq === secret.seq)).toMatchObject({ erased: true });
  expect(await get("chart")).toMatchObject({ erasureSeq: later.seq + 1, points: [{ ...point, erased: true }, {}] });
  expect(await get(`prompts/${point.seq}`)).toMatchObject({ check: "erased", blocks: [], next: later.seq });
  expect(outcome(await api.get(at("s", `requests/${point.seq}`)))).toEqual([410, "erased"]);
  expect((await get(`rows?seqs=${secret.seq}`)).rows).toMatchObject([{ erased: true, gist: "[erased]" }]);
  expect((await api.ok(at("s", "events"))).events[secret.seq - 1]).toMatchObject({ erased: true, payload: null });
  expect((await api.ok(at("s", "verify"))).sessions).toMatchObject([{ unreproducible: [point.seq] }]);
});

test("a request whose recorded hash is not that of its context is shown as a mismatch", async () => {
  const { session, get } = await inspected();
  await say(session, "Hello.");
  await session.callModel("openai-chat", () => ANSWER);
  const [{ payload }] = await eventsOf(session, "model.requested");
  const { seq } = await session.append([{ type: "model.requested", payload: { ...payload, hash: "0".repeat(64) } }]);
  expect(await get(`prompts/${seq}`)).toMatchObject({ check: "mismatch", difference: { added: 0, removed: 0 } });
});

test("a long import is charted and searched in pages, while other work goes on", async () => {
  const { ledger, get } = await inspected();
  const messages = Array.from({ length: 20_100 }, () => ({ role: "assistant", content: "Again." }));
  await ledger.import(Readable.from([Buffer.from(JSON.stringify({ messages }))]), { session: "s" });
  let turns = 0;
  const timer = setInterval(() => turns++, 1);
  const first = await new Inspector(ledger.engine).chart("s", 0).finally(() => clearInterval(timer));
  expect(turns).toBeGreaterThan(2);
  const second = await get(`chart?after=${first.next}`);
  expect([first.points.length, first.more, second.points.length, second.more]).toEqual([20_000, true, 100, false]);

  const seqs = [];
  for (let from = 1; from; ) {
    const page = await get(`matches?q=again&from=${from}`);
    seqs.push(...page.seqs);
    from = page.next;
  }
  expect(seqs).toEqual([...first.points, ...second.points].map(({ seq }) => seq));
});

test("running totals weigh each message once, however often the tail is measured", () => {
  let [weighed, looks] = [0, 0];
  const totals = new Totals({ fixed: ESTIMATOR.fixed, item: () => ({ tokens: 1, bytes: ++weighed }) });
  const view = { config: {}, items: [] };
  for (let seq = 1; seq <= 1000; seq++) {
    const item = { kind: seq % 2 ? "user" : "step", seq, content: [], slots: [] };
    view.items.push(new Proxy(item, { get: (target, name) => ++looks && target[name] }));
    expect(totals.measure(view).tail).toBe(seq);
  }
  expect(weighed).toBe(1000);
  expect(looks).toBeLessThan(20 * 1000);
});

test("whatever a session goes through, each point is what the library would have sent from there", async () => {
  await fc.assert(
    fc.asyncProperty(moves(40), async (all) => {
      const { store, session } = await testSession({ window: 12_000, system: "Be brief." });
      const player = new Player(store, session);
      const inspector = new Inspector(store.ledger.engine);
      const expected = [];
      for (const move of all.filter(({ kind }) => kind !== "reopen")) {
        if (move.kind === "context")
          await session
            .callModel("openai-chat", () => ANSWER)
            .then(() => store.summarised(), allow("context_too_large"));
        else {
          const [{ breakdown }, seq] = [await session.status(), session.seq + 1];
          if (move.kind === "step" || move.kind === "answer") expected.push({ seq, breakdown });
          await player.play(move);
        }
        await inspector.chart("s", 0);
      }

      const { points } = await inspector.chart("s", 0);
      for (const {
        seq,
        breakdown: { system, tools, summary, pins, tail },
      } of expected) {
        const split = { fixed: system + tools, summary: summary + pins, tail };
        expect(points.find((point) => point.seq === seq)).toMatchObject(split);
      }
      let old = [];
      for (const point of points) {
        const { blocks, tokens, check, difference } = await inspector.prompt("s", point.seq, ALL);
        expect([tokens, check]).toEqual([sizeOf(point), point.reconstructed ? "reconstructed" : "verified"]);
        expect(new Set(blocks.map(({ key }) => key)).size).toBe(blocks.length);
        const body = JSON.stringify(await session.render("openai-chat", { at: point.seq - 1 }));
        const marksIn = (text) => new Set(text.match(/<m\d+>/g));
        const whole = blocks.every(({ text, length }) => text.length === length);
        const shown = marksIn(blocks.map(({ text }) => inJson(text)).join());
        expect([...(whole ? marksIn(body) : shown)].sort()).toEqual([...shown].sort());
        if (difference) expect(old.length + difference.added - difference.removed).toBe(blocks.length);
        old = blocks;
      }
    }),
    { seed: 7, numRuns: 10, endOnFailure: true },
  );
}, 120_000);
