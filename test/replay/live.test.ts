import { ledgerFetch } from "@runledger/adapters/fetch";
import { replayFetch, replaySession } from "@runledger/replay";
import { expect, test } from "vitest";
import { eventsOf, testStore } from "../support/harness.ts";
import { clerk, failureOf, world } from "./support.ts";

async function expectSound(ledger) {
  expect((await ledger.verify(undefined, { requests: true })).findings).toEqual([]);
}

const ownTypes = async (fork) =>
  (await eventsOf(fork)).filter(({ session }) => session === fork.uid).map(({ type }) => type);

test("the first difference forks the session, and only the rest is paid for", async () => {
  const shop = await world();
  await shop.record();
  const source = await eventsOf(shop.session);
  const fetch = replayFetch(shop.session, { live: true });
  expect(await shop.agent(fetch, shop.session, { found: "Order 7 was paid twice." })).toBe("Refunded.");
  const [{ seq }] = await eventsOf(shop.session, "model.responded");
  const fork = { session: "s-live-1", seq, reason: expect.stringContaining("request 2") };
  expect(await fetch.finish()).toEqual({ requests: 1, results: 0, fork });
  expect(shop.provider.requests.slice(3).map(({ lastResults }) => lastResults[0].text)).toEqual([
    "Order 7 was paid twice.",
    '{"refunded":7}',
  ]);
  expect(shop.effects).toEqual(["lookup", "refund"]);
  expect(await eventsOf(shop.session)).toEqual(source);
  const forked = await shop.store.ledger.session("s-live-1");
  expect(await ownTypes(forked)).toEqual([
    ...["session.started", "tool.finished", "history.sent", "model.requested", "model.responded"],
    ...["tool.started", "tool.finished", "history.sent", "model.requested", "model.responded"],
  ]);
  await expectSound(shop.store.ledger);

  const again = replayFetch(forked);
  await shop.agent(again, forked, { found: "Order 7 was paid twice." });
  expect(await again.finish()).toEqual({ requests: 3, results: 1 });
});

test("a chosen seq tries a new prompt from there on, and a guarded call before it does not run", async () => {
  const shop = await world();
  await shop.record();
  const { seq: at } = (await eventsOf(shop.session, "model.responded"))[1];
  const fetch = replayFetch(shop.session, { ignore: ["system"], live: { at, session: "what-if" } });
  await shop.agent(fetch, shop.session, { system: "Be brief." });
  const { seq } = (await eventsOf(shop.session, "tool.finished"))[1];
  expect(await fetch.finish()).toEqual({ requests: 2, results: 1, fork: { session: "what-if", seq } });
  expect(shop.provider.requests.slice(3).map(({ body }) => body.messages[0].content)).toEqual(["Be brief."]);
  expect(shop.effects).toEqual(["lookup"]);
  await expectSound(shop.store.ledger);
  await expect(replaySession(shop.session, { live: { session: "what-if" } })).rejects.toMatchObject({
    code: "session_exists",
  });
});

test("a difference before the chosen seq stops the run, and costs nothing", async () => {
  const shop = await world();
  await shop.record();
  const fetch = replayFetch(shop.session, { live: { at: shop.session.seq - 1 } });
  const error = await failureOf(fetch, shop.agent(fetch, shop.session, { system: "Be brief." }));
  expect(error.divergence).toMatchObject({ request: 1, path: "messages[0].content" });
  await shop.expectUntouched();
});

test("a run that does not differ makes no fork", async () => {
  const shop = await world();
  await shop.record();
  const fetch = replayFetch(shop.session, { live: true });
  await shop.agent(fetch, shop.session);
  expect(await fetch.finish()).toEqual({ requests: 3, results: 1 });
  expect((await shop.store.ledger.findSessions()).sessions).toHaveLength(1);
});

test("a file is forked in the ledger that is given, with the source's window, even at its first request", async () => {
  const shop = await world({ settings: { window: 50_000 } });
  await shop.record();
  const { ledger } = await testStore();
  const file = await shop.exported();
  for (const id of ["s-live-1", "s-live-2"]) {
    const session = await replaySession(file, { live: { ledger } });
    await shop.agent(ledgerFetch(session, { session: "s" }), session, { task: "Refund order 7 now." });
    expect([session.id, (await session.finish()).requests, (await session.status()).window]).toEqual([id, 0, 50_000]);
  }
  expect(await eventsOf(await ledger.session("s"))).toEqual(await eventsOf(shop.session));
  await expectSound(ledger);
});

test("each thread goes on in a fork of its own, from where it was", async () => {
  const shop = await world({ script: ({ body }) => ({ text: `Re: ${body.messages.at(-1).content}` }) });
  const headers = { "runledger-thread": "helper" };
  async function run(fetch, word) {
    await shop.ask(fetch, "A");
    await shop.ask(fetch, "H", { headers });
    await Promise.all([shop.ask(fetch, ["A", "Re: A", word]), shop.ask(fetch, ["H", "Re: H", word], { headers })]);
  }
  await run(shop.recording, "More");
  const session = await replaySession(shop.session, { live: true });
  await run(ledgerFetch(session), "Less");
  expect(await session.threads()).toEqual(["helper"]);
  for (const each of [session, await session.thread("helper")])
    expect(await ownTypes(each)).toEqual([
      "session.started",
      "user.message",
      "history.sent",
      "model.requested",
      "model.responded",
    ]);
  await expectSound(shop.store.ledger);
});

test("a run goes on where its recording broke off", async () => {
  const stop = new AbortController();
  let breaks = true;
  const script = (request) =>
    breaks && request.text.includes("refunded") ? (stop.abort() ?? { hold: new Promise(() => {}) }) : clerk(request);
  const shop = await world({ script });
  const stopping = (url, init) => shop.recording(url, { ...init, signal: stop.signal });
  await expect(shop.agent(stopping, shop.session)).rejects.toThrow();
  await shop.recorded();
  breaks = false;
  const fetch = replayFetch(shop.session, { live: true });
  expect(await shop.agent(fetch, shop.session)).toBe("Refunded.");
  expect(await fetch.finish()).toMatchObject({ requests: 2, results: 1, fork: { session: "s-live-1" } });
  expect(shop.effects).toEqual(["lookup"]);
});

test("a file that is forked in its own ledger leaves its session as it is, open calls and all", async () => {
  const shop = await world();
  await shop.record({ steps: 2 });
  const source = await eventsOf(shop.session);
  const session = await replaySession(await shop.exported(), { live: { ledger: shop.store.ledger } });
  await shop.agent(ledgerFetch(session), session, { found: "Order 7 was paid twice." });
  expect((await session.finish()).fork.session).toBe("s-live-1");
  expect(await eventsOf(shop.session)).toEqual(source);
});
