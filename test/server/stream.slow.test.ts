import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { get } from "node:http";
import { createParser } from "eventsource-parser";
import { expect, onTestFinished, test } from "vitest";
import { open, say } from "../ledger/support.ts";
import { eventsOf } from "../support/harness.ts";
import { describePostgres, freshDatabase } from "../support/postgres.ts";
import { at, intercept, outcome, raw, spawnServer, testServer, until } from "./support.ts";

const STREAM = at("s", "events/stream");
const range = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => from + index);

test("a subscriber that keeps reconnecting gets each event of two processes once, in order", async () => {
  const { api, ledger, store } = await testServer();
  const session = await ledger.session("s");
  const other = await spawnServer(store.dir);
  const body = JSON.stringify({ events: [say("far"), say("away\n\ndata: x")] });
  const appendElsewhere = () =>
    fetch(`${other.url}/ledger${at("s", "events")}`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body,
    });
  const writing = (async () => {
    for (let round = 0; round < 20; round++) {
      await session.append([say("near")]);
      await appendElsewhere();
    }
  })();
  const steady = await api.subscribe(STREAM);
  const got = [];
  while (got.length < 61) {
    // As in a browser, the URL stays the same and the header moves on.
    const stream = await api.subscribe(`${STREAM}?after=0`, got.length > 0 ? { "last-event-id": got.at(-1).id } : {});
    await until(() => expect(stream.messages).not.toEqual([]));
    got.push(...stream.messages.slice(0, 7));
    stream.stop();
  }
  await writing;
  expect(got.map(({ data }) => JSON.parse(data))).toEqual(await eventsOf(session));
  await until(() => expect(steady.seqs()).toEqual(range(1, 61)));

  // Nothing in this process hears of this one.
  await appendElsewhere();
  await until(() => expect(steady.seqs()).toEqual(range(1, 63)));
});

describePostgres("the API on PostgreSQL", () => {
  test("is healthy, lists by prefix, and streams what another connection appends", async () => {
    const location = await freshDatabase();
    const { api } = await testServer({ store: { ledger: await open(location) } });
    for (const id of ["r", "s"]) await api.ok("/v1/sessions", { id });
    const stream = await api.subscribe(STREAM);
    await (await (await open(location)).session("s")).append([say("one"), say("two")]);
    await until(() => expect(stream.seqs()).toEqual([1, 2, 3]));
    expect((await api.ok("/v1/sessions?prefix=s")).sessions).toMatchObject([{ id: "s", events: 3 }]);
    expect(await api.ok("/health")).toEqual({ status: "ok" });
  });
});

test("a stream can start late and keep to some types, beats while idle, and cannot start past the end", async () => {
  const { api, ledger } = await testServer({ heartbeatMs: 10 });
  const session = await ledger.session("s");
  await session.append([say("old")]);
  const stream = await api.subscribe(`${STREAM}?after=2&type=user.message`);
  await until(() => expect(stream.comments).toBeGreaterThan(1));
  await session.append([{ type: "custom", payload: { name: "n" } }, say("new")]);
  await until(() => expect(stream.seqs()).toEqual([4]));
  expect(outcome(await api.get(STREAM, { "last-event-id": "5" }))).toEqual([409, "conflict"]);
  expect(outcome(await api.get(STREAM, { "last-event-id": "x" }))).toEqual([400, "invalid_input"]);
});

test("subscribers are bounded, one that leaves frees its place, and closing the server ends the rest", async () => {
  const { api, ledger, url, close } = await testServer({ maxSubscribers: 2 });
  await ledger.session("s");
  expect((await raw(url, `/ledger${STREAM}`, {}, "HEAD")).statusCode).toBe(200);
  const [leaving, staying] = [await api.subscribe(STREAM), await api.subscribe(STREAM)];
  expect(outcome(await api.get(STREAM))).toEqual([503, "too_many_subscribers"]);
  leaving.stop();
  await until(async () => expect(await api.ok("/metrics")).toContain("runledger_subscribers 1"));
  const next = await api.subscribe(STREAM);
  await close();
  expect([await staying.ended, await next.ended]).toEqual(["ended", "ended"]);
});

/** A session of 40 MB, and a subscriber that takes none of it. `reads.through` is the last seq read for it. */
async function stalled(options = {}) {
  const reads = { through: 0 };
  const counting = (read) => async (uid, range) => {
    const records = await read(uid, range);
    // Opening a session reads single events, to check its end.
    if (range.to > range.from) reads.through = Math.max(reads.through, records.at(-1)?.seq ?? 0);
    return records;
  };
  const server = await testServer({ ...options, wrap: intercept("ledger", "read", counting) });
  const writer = await open(server.store.dir);
  const data = randomBytes(75_000).toString("base64");
  await (await writer.session("s")).append(Array(400).fill({ type: "custom", payload: { name: "n", data } }));
  await writer.close();
  const [response] = await once(get(`${server.url}/ledger${STREAM}`), "response");
  response.on("error", () => {});
  onTestFinished(() => response.destroy());
  return { ...server, reads, response };
}

test("the ledger is read no faster than a subscriber takes it, and a stalled one is dropped", async () => {
  const { reads, logs } = await stalled({ stallMs: 200 });
  await until(() => expect(logs).toContainEqual(expect.objectContaining({ route: "streamEvents" })));
  // What was read is a page and what the operating system's buffers hold.
  expect(reads.through).toBeGreaterThan(1);
  expect(reads.through).toBeLessThan(200);
});

test("a subscriber that was slow misses nothing", async () => {
  const { reads, response } = await stalled();
  await until(() => expect(reads.through).toBeGreaterThan(1));
  const seqs = [];
  const parser = createParser({ onEvent: ({ data }) => seqs.push(JSON.parse(data).seq) });
  response.setEncoding("utf8").on("data", (text) => parser.feed(text));
  await until(() => expect(seqs).toEqual(range(1, 401)));
});
