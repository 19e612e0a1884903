import { setTimeout as sleep } from "node:timers/promises";
import { LIMITS, PAYLOADS, sha256 } from "@runledger/events";
import canonicalize from "canonicalize";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { testSession } from "../support/harness.ts";
import { all, open, say, scratch, sql, storeWith } from "./support.ts";

const custom = (data) => ({ type: "custom", payload: { name: "fact", data } });
const fresh = async () => (await open()).session("s");
const payloads = async (session, options = {}) => (await all(session.events(options))).map(({ payload }) => payload);

describe("append", () => {
  it("stores every type of the catalogue on one chain that RFC 8785 reproduces", async () => {
    const ledger = await open();
    const session = await ledger.session("s");
    const step = { type: "model.responded", payload: { content: [{ type: "call", name: "ls", arguments: "{}" }] } };
    const [{ id, hash }] = (await session.append([step])).events;
    const call = { eventId: id, index: 0 };
    const samples = {
      "session.described": { title: "Refunds", metadata: { tenant: "acme" } },
      "session.configured": { system: "Be brief", tools: [{ name: "ls", parameters: {} }], window: 9000 },
      "user.message": { content: [{ type: "text", text: "go" }], origin: "injected" },
      "system.message": { content: "note" },
      "model.requested": {
        purpose: "agent",
        position: 2,
        dialect: "anthropic",
        renderer: 1,
        capabilities: {},
        params: {},
        tokens: 1,
        bytes: 1,
        hash,
      },
      "model.responded": { content: [{ type: "call", name: "ls", arguments: "{" }], stopReason: "calls" },
      "model.failed": { kind: "throttled", message: "slow down", raw: null },
      "approval.requested": { call },
      "approval.resolved": { call, approved: false },
      "tool.started": { call },
      "tool.finished": { call, outcome: "ok", content: "" },
      "summary.prepared": { throughSeq: 2, covers: hash, keep: [], reason: "price", summary: "" },
      "context.pruned": { items: [{ eventId: id, seq: 2, sha256: hash, bytes: 2, reason: "stale" }] },
      "context.compacted": {
        fromSeq: 1,
        throughSeq: 2,
        sourceHash: hash,
        reason: "manual",
        method: "summary",
        summary: "s",
      },
      "context.pinned": { seq: 2 },
      "context.excluded": { seq: 2 },
      "context.rewound": { toSeq: 2 },
      "context.reverted": { seq: 15 },
      custom: { name: "fact", data: [1.5, null] },
    };
    const reserved = ["session.started", "payload.erased", "message.revised", "context.revised", "history.sent"];
    expect([...Object.keys(samples), ...reserved].sort()).toEqual(Object.keys(PAYLOADS).sort());
    const batch = Object.entries(samples).map(([type, payload]) => ({ type, payload, actor: "é😀", causedBy: id }));
    await session.append(batch, { idempotencyKey: "k" });

    const events = await all(session.events());
    expect(events.slice(2)).toMatchObject(batch);
    for (const [at, { hash, payload: _, ...header }] of events.entries()) {
      expect(header).toMatchObject({ seq: at + 1, prev: events[at - 1]?.hash ?? "0".repeat(64) });
      expect(hash).toBe(sha256(canonicalize(header)));
    }
    expect((await ledger.verify()).findings).toEqual([]);
  });

  it("keeps every string exactly, as a value and as a key", async () => {
    const session = await fresh();
    const piece = fc.oneof(
      fc.constantFrom("\0", "\ud800", "\udfff", "\ufeff", "__proto__", "x".repeat(300)),
      fc.string({ unit: "binary" }),
    );
    const text = fc.array(piece, { maxLength: 4 }).map((pieces) => pieces.join(""));
    const property = fc.asyncProperty(text, text, async (key, value) => {
      const data = Object.fromEntries([
        [key, value],
        ["__proto__", { [key]: value }],
      ]);
      const batch = [say(value), custom(data)];
      const { seq } = await session.append(batch);
      expect(JSON.stringify(await payloads(session, { from: seq - 1 }))).toBe(
        JSON.stringify(batch.map((each) => each.payload)),
      );
    });
    await fc.assert(property, { seed: 4, numRuns: 100 });
  });

  it("lets one of two writers at the same expectedSeq through", async () => {
    const session = await fresh();
    const [a, b] = await Promise.allSettled(["a", "b"].map((text) => session.append([say(text)], { expectedSeq: 1 })));
    expect(a.value.seq).toBe(2);
    expect(b.reason).toMatchObject({ code: "conflict", expectedSeq: 1, actualSeq: 2 });
  });

  it("keeps the order of appends that were not awaited", async () => {
    const session = await (await open(await storeWith())).session("s");
    const appended = await Promise.all(["a", "b", "c"].map((text) => session.append([say(text)])));
    expect(appended.map(({ seq }) => seq)).toEqual([2, 3, 4]);
  });

  it("recognises a repeat before a conflict, whatever the order of its keys", async () => {
    const store = scratch();
    const options = { expectedSeq: 1, idempotencyKey: "k" };
    const first = await (await (await open(store)).session("s")).append([say("a"), custom({ x: 1, y: 2 })], options);
    const session = await (await open(store)).session("s");
    await session.append([say("later")]);
    expect(await session.append([say("a"), custom({ y: 2, x: 1 })], options)).toEqual({ ...first, repeated: true });
    expect(await payloads(session)).toHaveLength(4);
  });

  it.each([
    ["other text", [say("a"), say("c")]],
    ["fewer events", [say("a")]],
    ["more events", [say("a"), say("b"), say("c")]],
    ["another actor", [say("a"), { ...say("b"), actor: "x" }]],
  ])("refuses a used key with %s", async (_, batch) => {
    const session = await fresh();
    await session.append([say("a"), say("b")], { idempotencyKey: "k" });
    await expect(session.append(batch, { idempotencyKey: "k" })).rejects.toMatchObject({
      code: "idempotency_mismatch",
    });
    expect(await payloads(session)).toHaveLength(3);
  });

  it("stores nothing of a batch whose write fails half way", async () => {
    const store = await storeWith();
    sql(
      store,
      "CREATE TRIGGER full BEFORE INSERT ON events WHEN new.type = 'custom' BEGIN SELECT raise(FAIL, 'disk full'); END",
    );
    const session = await (await open(store)).session("s");
    const options = { idempotencyKey: "k" };
    await expect(session.append([say("a"), custom(1)], options)).rejects.toMatchObject({ code: "store_failed" });
    expect(await session.append([say("b")], options)).toMatchObject({ seq: 2, repeated: false });
  });
});

describe("bad input", () => {
  const circular = {};
  circular.self = circular;

  it.each([
    ["type", { type: "user.mesage", payload: {} }],
    ["type", { type: "session.started", payload: {} }],
    ["type", { type: "payload.erased", payload: { eventId: "0".repeat(26), seq: 1 } }],
    ["payload", { type: "user.message" }],
    ["payload.content", say(5)],
    ["payload.content[1].text", say([{ type: "text", text: "" }, { type: "text" }])],
    ["payload.content[0].data", say([{ type: "media", mediaType: "image/png", data: "not base64!" }])],
    ["payload.extra", { type: "user.message", payload: { content: "", extra: 1 } }],
    ["payload.__proto__", { type: "user.message", payload: JSON.parse('{"content":"","__proto__":1}') }],
    ["payload.data.n", custom({ n: Number.NaN })],
    ["payload.data[0]", custom([1n])],
    ["payload.data.at", custom({ at: new Date(0) })],
    [`payload.data${".self".repeat(15)}`, custom(circular)],
    ["payload.seq", { type: "context.pinned", payload: { seq: 3 } }],
    ["actor", { ...say(""), actor: "a\0" }],
    ["causedBy", { ...say(""), causedBy: "1" }],
  ])("names events[1].%s, and stores nothing of the batch", async (path, event) => {
    const session = await fresh();
    await expect(session.append([say("good"), event])).rejects.toMatchObject({
      code: "invalid_event",
      path: `events[1].${path}`,
    });
    expect(await payloads(session)).toHaveLength(1);
  });

  it("refuses what is over a limit, and takes a batch that is at it", async () => {
    const session = await fresh();
    const full = Array(LIMITS.batchEvents).fill(custom(0));
    for (const batch of [[...full, custom(0)], [say("x".repeat(LIMITS.payloadBytes))]]) {
      await expect(session.append(batch)).rejects.toMatchObject({ code: "limit_exceeded" });
    }
    expect((await session.append(full)).seq).toBe(LIMITS.batchEvents + 1);
  });

  it("refuses names, keys and seqs that no store could keep", async () => {
    const ledger = await open();
    const session = await ledger.session("s");
    const attempts = [
      ...["", "a\0", "\ud800", "x".repeat(LIMITS.nameLength + 1)].flatMap((name) => [
        () => ledger.session(name),
        () => session.append([say("")], { idempotencyKey: name }),
      ]),
      () => session.append([]),
      () => session.append([say("")], { expectedSeq: "1" }),
      () => all(session.events({ from: 1.5 })),
      () => all(session.events({ to: Number.NaN })),
    ];
    for (const attempt of attempts) await expect(attempt()).rejects.toMatchObject({ code: "invalid_input" });
    expect(await all(ledger.sessions())).toMatchObject([{ id: "s", events: 1 }]);
  });
});

describe("read", () => {
  it("selects by range and type across pages", async () => {
    const session = await fresh();
    await session.append(Array.from({ length: 900 }, (_, at) => (at % 400 === 0 ? say(`${at}`) : custom(at))));
    expect(await payloads(session, { from: 3, types: ["user.message"] })).toEqual([
      { content: "400" },
      { content: "800" },
    ]);
    expect(await payloads(session, { from: 10, to: 609 })).toHaveLength(600);
    expect(await payloads(session, { from: 902 })).toEqual([]);
  });

  it("allows appends while it streams, and ends where the session ended when it began", async () => {
    const session = await fresh();
    await session.append([say("a"), say("b")]);
    for await (const { seq } of session.events()) await session.append([custom(seq)]);
    expect(session.seq).toBe(6);
  });
});

describe("fork", () => {
  it("shares its ancestors' events without a copy, and then goes its own way", async () => {
    const store = await storeWith([say("2"), say("3"), say("4")]);
    const ledger = await open(store);
    await (await ledger.fork("s", "child", { at: 3 })).append([say("child 5"), say("child 6")]);
    const late = await ledger.fork("child", "late", { at: 5 });
    const early = await ledger.fork("child", "early", { at: 2 });
    const parent = await ledger.session("s");
    await parent.append([say("5")]);
    const gist = async (session) => (await payloads(session)).map((payload) => payload.content ?? "start");
    expect(await gist(late)).toEqual(["start", "2", "3", "start", "child 5", "start"]);
    expect(await gist(early)).toEqual(["start", "2", "start"]);
    expect(await all(late.events({ to: 3 }))).toEqual(await all(parent.events({ to: 3 })));
    expect(sql(store, "SELECT count(*) AS n FROM events")).toEqual([{ n: 10 }]);
    expect((await ledger.verify()).findings).toEqual([]);
  });

  it("refuses a point outside the parent or a name in use, and creates nothing", async () => {
    const ledger = await open(await storeWith([say("2")]));
    for (const at of [0, 1.5, 3])
      await expect(ledger.fork("s", "f", { at })).rejects.toMatchObject({ code: "invalid_input" });
    await expect(ledger.fork("s", "s")).rejects.toMatchObject({ code: "session_exists" });
    expect(await all(ledger.sessions())).toHaveLength(1);
  });
});

it("a session's first appends keep their order, though the store answers the first one's reads last", async () => {
  let delays = [];
  const wrap = (stores) => {
    const head = (uid) => sleep(delays.shift() ?? 0).then(() => stores.ledger.head(uid));
    return { ...stores, ledger: { ...stores.ledger, head } };
  };
  const { session } = await testSession({}, { wrap });
  delays = [30];
  const receipts = await Promise.all(["one", "two", "three"].map((text) => session.append([custom(text)])));
  expect(receipts.map(({ seq }) => seq)).toEqual([2, 3, 4]);
});
