import { randomBytes } from "node:crypto";
import { ERASED_BODY, pack, sha256, unpack } from "@runledger/events";
import fc from "fast-check";
import { expect, test } from "vitest";
import { sql } from "../ledger/support.ts";
import { createProvider } from "../provider/index.ts";
import { PARAMS, refusals, sendTo } from "../support/driver.ts";
import {
  answer,
  call,
  eventsOf,
  gate,
  png,
  readAll,
  refOf,
  say,
  shown,
  testSession,
  testStore,
  toolStep,
  validBodies,
  words,
  work,
} from "../support/harness.ts";
import {
  ask,
  discreet,
  filesWith,
  holding,
  leakInto,
  parrot,
  rowsOf,
  SECRET,
  storedValues,
  summariser,
} from "./support.ts";

const LEAK = `${words(1500, "env")}\nAPI_KEY=${SECRET}\n${words(1500, "more")}`;
const erasedTypes = async (session) => (await eventsOf(session)).filter((each) => each.erased).map((each) => each.type);

async function leaky() {
  const { store, session } = await testSession({ window: 16_000, summariser });
  return { store, session, ...(await leakInto(session)) };
}

test("an erased result is gone from every view, with the summaries and requests that held it", async () => {
  const { store, session, leak, before, holder } = await leaky();
  const hashes = (await eventsOf(session, "model.requested")).slice(1).map(({ payload }) => payload.hash);
  expect(await shown(session)).toContain(SECRET);

  const erasure = await store.ledger.erase("s", leak.id, { reason: "a key", actor: "dpo" });
  const live = await validBodies(session);
  expect(live.join()).not.toContain(SECRET);
  expect(live[0]).toContain("[This result was erased.]");
  expect(await readAll(session, refOf(leak))).toBe("[This result was erased.]");
  expect(await readAll(session, `ledger://search?q=API_KEY`)).not.toContain(SECRET);
  expect((await session.checkpoints()).map(({ status }) => status)).toEqual(["erased", "erased"]);
  expect((await eventsOf(session)).at(-1)).toMatchObject({
    type: "payload.erased",
    actor: "dpo",
    payload: { eventId: leak.id, reason: "a key", derived: erasure.sessions[0].derived },
  });
  expect(erasure.quotedBy).toEqual([]);
  for (const text of [SECRET, ...hashes]) expect(holding(store.dir, text)).toEqual([]);

  expect(JSON.stringify(await session.request(before.request))).toContain("Check the environment.");
  await expect(session.request(holder.request)).rejects.toMatchObject({ code: "erased" });
  await ask(session);
  const { ok, sessions } = await store.ledger.verify("s", { requests: true });
  expect(ok).toBe(true);
  expect(sessions[0].erased).toContain(leak.seq);
  expect(sessions[0].unreproducible).toHaveLength(hashes.length);
  const now = await validBodies(session);
  expect(await validBodies(await (await store.reopen(store.deleteProjections)).session("s"))).toEqual(now);
});

test("no byte of the payload, its salt, its media or what was made of it stays in either file or WAL", async () => {
  const store = await testStore();
  const [session, other] = [await store.ledger.session("s", { window: 8000 }), await store.ledger.session("other")];
  const image = png(9, 9, 20_000, randomBytes(64));
  await say(session, "Look.");
  const leaks = [];
  for (let step = 0; step < 12; step++) {
    const text = step % 3 === 0 ? LEAK + step : `${SECRET} ${randomBytes(20).toString("hex")}`;
    leaks.push(...(await toolStep(session, [step === 1 ? [{ type: "text", text }, image] : text])).results);
    await work(other, 3, 60, `other${step}`);
    await session.fit();
  }
  await store.reopen();
  const salts = rowsOf(
    store.dir,
    "ledger.db",
    "SELECT record FROM events WHERE session = 1 AND type = 'tool.finished'",
  );
  const traces = [
    ...holding(store.dir, SECRET).flatMap(({ bytes }) => [
      bytes.subarray(-24, -4),
      bytes.subarray(bytes.length >> 1).subarray(0, 20),
    ]),
    ...salts.map(([record]) => Buffer.from(unpack(record).at(-2))),
    image.data.subarray(100, 164),
    ...[image.data, LEAK + 0].flatMap((data) => [sha256(data), Buffer.from(sha256(data), "hex")]),
  ];
  expect(holding(store.dir, sha256(LEAK + 0)).length).toBeGreaterThan(0);

  for (const { seq } of leaks) await store.ledger.erase("s", seq);
  const kept = storedValues(store.dir);
  const own = traces.filter((trace) => !kept.some(({ bytes }) => bytes.includes(trace)));
  expect(own.length).toBeGreaterThan(traces.length / 2);
  // The store is still open, so closing it has not been what cleared the WAL.
  expect(filesWith(store.dir, SECRET, ...own)).toEqual([]);
  for (const text of [SECRET, sha256(LEAK + 0), sha256(image.data)]) expect(holding(store.dir, text)).toEqual([]);
  expect((await store.ledger.verify()).findings).toEqual([]);
});

test("what another result shares with the erased one stays, and that result is listed", async () => {
  const { store, session } = await testSession();
  const other = await store.ledger.session("other");
  const content = [{ type: "text", text: LEAK }, png(3, 3)];
  const [first, second] = (await toolStep(session, [content, content])).results;
  const [elsewhere] = (await toolStep(other, [content])).results;
  const { quotedBy } = await store.ledger.erase("s", first.id);
  expect(quotedBy).toEqual([{ session: "s", seq: second.seq, id: second.id, type: "tool.finished" }]);
  expect(await readAll(session, refOf(second))).toContain(LEAK);
  expect(await readAll(other, refOf(elsewhere))).toContain(LEAK);
  expect((await store.ledger.verify()).ok).toBe(true);
});

test("an earlier result with the same content is listed too, though a prune has hidden it", async () => {
  const { store, session } = await testSession();
  const [first] = (await toolStep(session, [LEAK])).results;
  const [second] = (await toolStep(session, [LEAK])).results;
  const binding = { eventId: first.id, seq: first.seq, sha256: sha256(LEAK), bytes: LEAK.length };
  const items = [{ ...binding, reason: "duplicate", sameAs: second.id }];
  await session.append([{ type: "context.pruned", payload: { items } }]);
  expect((await store.ledger.erase("s", second.id)).quotedBy).toMatchObject([{ id: first.id }]);
  await store.ledger.erase("s", first.id);
  for (const text of [SECRET, sha256(LEAK)]) expect(holding(store.dir, text)).toEqual([]);
});

test.each([
  ["a key in a call's arguments", `The key is ${SECRET}.`, [call("bash", { command: `echo x\n${SECRET}` })], true],
  ["an address", "Write to jo.berg@example.org today", "I wrote to jo.berg@example.org.", true],
  ["a number with other spacing", "Card: 4111 1111 1111 1111", "Charged 4111-1111-1111-1111.", true],
  [
    "a sentence",
    "Between us, the merger will be announced on Friday.",
    "So the merger will be announced on Friday?",
    true,
  ],
  ["a short message", "hunter2", "Your password is hunter2, then.", true],
  ["text without spaces", "私の住所は東京都港区六本木です", "東京都港区六本木に送ります", true],
  ["an address in other case", "Write to Jo.Berg@Example.org today", "I wrote to jo.berg@example.org.", true],
  ["a key with one digit", "The id of our cloud key is AKIAIOSFODNN7EXAMPLE", "Using AKIAIOSFODNN7EXAMPLE.", true],
  [
    "a key with slashes",
    "Its secret half is wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
    "Using wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY.",
    true,
  ],
  ["a key inside a name", `The key that we use is ${SECRET}`, `Saved at https://h.test/k/old-${SECRET}.txt`, true],
  [
    "a citation",
    "Between us, the merger will be announced on Friday.",
    [
      {
        type: "text",
        text: "Soon.",
        native: {
          dialect: "anthropic",
          fields: { citations: [{ cited_text: "the merger will be announced on Friday" }] },
        },
      },
    ],
    true,
  ],
  [
    "another file of the same folder",
    [{ type: "text", text: "Now open /home/jo/projects/shop/lib/web/live/cart.ex for me and tell me more" }],
    [call("read", { path: "/home/jo/projects/shop/lib/web/live/user.ex" })],
    false,
  ],
  ["a few common words", "Please look at the build and fix it.", "I will look at the tests.", false],
])("a dry run tells whether a later event quotes it: %s", async (_, said, answered, quoted) => {
  const { store, session } = await testSession();
  const [message, reply] = [await say(session, said), await answer(session, answered)];
  const { quotedBy } = await store.ledger.erase("s", message.seq, { dryRun: true });
  expect(quotedBy.map(({ id }) => id)).toEqual(quoted ? [reply.id] : []);
  expect(await erasedTypes(session)).toEqual([]);
});

test("every fork that holds the event records the erasure, whenever it is made, and loses its own summaries", async () => {
  const { store, session, leak } = await leaky();
  const { ledger } = store;
  const early = await ledger.fork("s", "early", { at: leak.seq - 1 });
  const child = await ledger.fork("s", "child", { at: leak.seq, summariser });
  await work(child, 8, 700, "own");
  await child.compact();
  const grandchild = await ledger.fork("child", "grandchild");
  for (const each of [child, grandchild]) expect(await shown(each)).toContain(SECRET);
  await ledger.delete("child");

  const { sessions } = await ledger.erase("grandchild", leak.id, { reason: "a key" });
  expect(sessions.map((each) => each.session)).toEqual(["s", "grandchild"]);
  const late = await ledger.fork("s", "late", { at: session.seq - 1 });
  for (const each of [session, grandchild, late]) {
    expect((await validBodies(each)).join()).not.toContain(SECRET);
    expect(await eventsOf(each, "payload.erased")).toMatchObject([{ payload: { seq: leak.seq, reason: "a key" } }]);
  }
  expect(await eventsOf(early, "payload.erased")).toEqual([]);
  expect(holding(store.dir, SECRET)).toEqual([]);
  expect((await (await store.reopen()).verify(undefined, { requests: true })).findings).toEqual([]);
});

test("erasing a summary takes its answer and its successors, and leaves the messages and earlier requests", async () => {
  const { store, session, leak, holder } = await leaky();
  const [first] = await session.checkpoints();
  const inside = await store.ledger.fork("s", "inside", { at: first.seq - 1 });
  await store.ledger.erase("s", first.id);
  expect((await session.checkpoints()).map(({ status }) => status)).toEqual(["erased", "erased"]);
  expect(holding(store.dir, `Noted ${SECRET}`)).toEqual([]);
  expect(await readAll(session, refOf(leak))).toContain(SECRET);
  expect(JSON.stringify(await session.request(holder.request))).toContain(SECRET);
  expect(await erasedTypes(inside)).toEqual(["model.requested", "model.responded"]);
  expect((await (await store.reopen()).verify()).findings).toEqual([]);
});

test.each([
  ["anthropic", "result"],
  ["anthropic", "checkpoint"],
  ["openai-responses", "result"],
  ["openai-responses", "checkpoint"],
])(
  "on %s, native checkpoints go with an erased %s, and their state is neither kept nor sent",
  async (dialect, target) => {
    const provider = createProvider({ script: ({ compact }) => ({ text: compact ? `Noted ${SECRET}.` : "Fine." }) });
    const [send, params] = [sendTo(provider, dialect), PARAMS[dialect]];
    const { store, session } = await testSession();
    await say(session, "Check the environment.");
    const [result] = (await toolStep(session, [`API_KEY=${SECRET}`])).results;
    const checkpoints = [];
    for (const label of ["a", "b"]) {
      await work(session, 8, 700, label);
      checkpoints.push(
        await session.compact({ dialect, params, send, compact: sendTo(provider, dialect, { compact: true }) }),
      );
      await session.callModel(dialect, send, { params });
    }
    const states = checkpoints.flatMap(({ state }) => JSON.stringify(state.items).match(/[\w+/=-]{40,}/g));
    for (const state of states) expect(holding(store.dir, state)).not.toEqual([]);

    await store.ledger.erase("s", { result, checkpoint: checkpoints[0] }[target].seq);
    expect((await session.checkpoints()).map(({ status }) => status)).toEqual(["erased", "erased"]);
    for (const text of [...states, `Noted ${SECRET}`]) expect(holding(store.dir, text)).toEqual([]);
    await session.callModel(dialect, send, { params });
    const { text } = provider.requests.at(-1);
    expect([text.includes("Noted"), text.includes(SECRET), text.includes(words(700, "a0"))]).toEqual([
      false,
      target === "checkpoint",
      true,
    ]);
    expect([refusals(provider), (await store.ledger.verify("s", { requests: true })).findings]).toEqual([[], []]);
  },
);

test("a request that never held the payload stays reproducible, and a checkpoint that does not cover it stays", async () => {
  const { store, session } = await testSession({ window: 16_000 });
  const task = await say(session, "The task.");
  const [note] = (await session.append([{ type: "custom", payload: { name: "note", data: SECRET } }])).events;
  await work(session, 8, 700);
  await session.compact();
  const mistake = await say(session, `Oops: ${SECRET}`);
  await session.rewind(mistake.seq - 1);
  await ask(session);
  for (const { seq } of [note, mistake]) await store.ledger.erase("s", seq);
  expect(await erasedTypes(session)).toEqual(["custom", "user.message"]);
  expect(await session.checkpoints()).toMatchObject([{ status: "in-force", keep: [task.seq] }]);
  expect((await store.ledger.verify("s", { requests: true })).sessions).toMatchObject([{ requests: 1 }]);
});

test("a prune that is erased for one result's hash goes on hiding the others", async () => {
  const { store, session } = await testSession({ window: 8000 });
  await say(session, "Read both.");
  const [leak, other] = (await toolStep(session, [LEAK + LEAK, words(6000, "innocent")])).results;
  await session.fit();
  const placeholder = async () => (await session.render("anthropic")).messages.at(-1).content[1].content;
  const before = await placeholder();
  expect(JSON.stringify(before)).toContain(refOf(other));
  await store.ledger.erase("s", leak.seq);
  expect(await erasedTypes(session)).toEqual(["tool.finished", "context.pruned"]);
  expect(await placeholder()).toEqual(before);
});

test("a payload that is missing without its event is tampering, and so is one that is put back", async () => {
  const { store, session } = await testSession();
  const [kept, erased] = [await say(session, "Kept."), await say(session, SECRET)];
  const recordAt = (seq) => sql(store.dir, "SELECT record FROM events WHERE seq = ?", seq)[0].record;
  const put = (seq, record) =>
    store.reopen(() => sql(store.dir, "UPDATE events SET record = ? WHERE seq = ?", record, seq));
  const [keptRecord, erasedRecord] = [recordAt(kept.seq), recordAt(erased.seq)];
  await store.ledger.erase("s", erased.seq);

  await put(kept.seq, pack([...unpack(keptRecord).slice(0, -2), ERASED_BODY.salt, ERASED_BODY.compressed]));
  const damage = {
    code: "ledger_damaged",
    seq: kept.seq,
    message: expect.stringContaining("no event records its erasure"),
  };
  expect((await store.ledger.verify()).findings).toMatchObject([damage]);
  await expect(store.ledger.erase("s", kept.seq)).rejects.toMatchObject(damage);
  await put(kept.seq, keptRecord);
  await put(erased.seq, erasedRecord);
  expect((await store.ledger.verify()).findings).toMatchObject([{ code: "ledger_damaged", seq: erased.seq }]);
  await store.ledger.erase("s", erased.seq);
  expect([(await store.ledger.verify()).ok, holding(store.dir, SECRET)]).toEqual([true, []]);
});

test("an erased answer's calls are never run, and one that had started stays of unknown outcome", async () => {
  const { store, session } = await testSession();
  await say(session, "Pay twice.");
  const step = await answer(session, [call("pay", { card: SECRET }, "a"), call("pay", { card: SECRET }, "b")]);
  const [started, waiting] = [0, 1].map((index) => ({ eventId: step.id, index }));
  await session.append([{ type: "tool.started", payload: { call: started } }]);
  await store.ledger.erase("s", step.id);
  expect(await session.openCalls()).toMatchObject([{ ...started, state: "unknown", input: {} }]);
  const never = () => expect.unreachable();
  expect(await session.runTool(started, never, { repeatable: true })).toMatchObject({ outcome: "unknown", ran: false });
  expect(await session.runTool(waiting, never)).toMatchObject({ outcome: "not-run", ran: false });
  expect((await validBodies(session)).join()).not.toContain(SECRET);
});

test("another process that has the session in memory drops it, and stores none of it again", async () => {
  const { store, session, leak } = await leaky();
  const eraser = await store.open();
  await eraser.erase("s", leak.seq);
  await eraser.close();
  expect(await shown(session)).not.toContain(SECRET);
  await ask(session, parrot);
  await store.reopen();
  expect(holding(store.dir, SECRET)).toEqual([]);
});

test("a summary that is under way during an erasure is not recorded", async () => {
  const [asked, erased] = [gate(), gate()];
  const send = async (body) => asked.open() ?? erased.opened.then(() => parrot(body));
  const { store, session } = await testSession({ window: 16_000, summariser: { ...summariser, send } });
  const leak = await say(session, SECRET);
  await work(session, 8, 700);
  const compacting = session.compact();
  await asked.opened;
  await store.ledger.erase("s", leak.seq);
  erased.open();
  await expect(compacting).rejects.toMatchObject({ code: "conflict" });
  expect(holding(store.dir, SECRET)).toEqual([]);
});

test("what a busy agent derives while the erasure runs is erased too", async () => {
  let race = () => {};
  const wrap = (stores) => ({
    ...stores,
    ledger: {
      ...stores.ledger,
      append: (...args) => Promise.resolve(race()).then(() => stores.ledger.append(...args)),
    },
  });
  const store = await testStore({ wrap });
  const session = await store.ledger.session("s", { window: 16_000, summariser });
  const leak = await say(session, SECRET);
  await work(session, 8, 700);
  await shown(session);
  race = async () => {
    race = () => {};
    await session.compact();
    await ask(session);
  };
  await store.ledger.erase("s", leak.seq);
  expect(await erasedTypes(session)).toEqual(expect.arrayContaining(["context.compacted", "model.requested"]));
  expect(holding(store.dir, SECRET)).toEqual([]);
  expect((await store.ledger.verify("s", { requests: true })).findings).toEqual([]);
});

test.each([0, 1, 2, 3])(
  "a caller that resends its history does not bring back its erased message %i",
  async (index) => {
    const { store, session } = await testSession();
    const said = (at, text) => (at === index ? SECRET : text);
    const use = { type: "tool_use", id: "toolu_1", name: "env", input: { of: said(1, "shell") } };
    const messages = [
      { role: "user", content: said(0, "Hello.") },
      { role: "assistant", content: [use] },
      { role: "user", content: [{ type: "tool_result", tool_use_id: "toolu_1", content: said(2, "Nothing.") }] },
      { role: "assistant", content: said(3, "Done.") },
    ];
    await session.sync("anthropic", { messages });
    const events = await eventsOf(session, "user.message", "model.responded", "tool.finished");
    await store.ledger.erase("s", events[index].seq);
    for (const each of [session, await (await store.open()).session("s")]) {
      messages.push({ role: "user", content: `Go on, ${messages.length}.` });
      expect(await each.sync("anthropic", { messages })).toMatchObject({ events: 1, rewound: false });
      await ask(each, discreet);
      messages.push({ role: "assistant", content: "Fine." });
    }
    const only = { messages: [{ role: "user", content: "Only this." }] };
    expect(await session.sync("anthropic", only, { history: "new" })).toMatchObject({
      events: 1,
      rewound: false,
    });
    expect(holding(store.dir, SECRET)).toEqual([]);
  },
);

test("a retried append and a repeated import store nothing of an erased event again", async () => {
  const { store, session } = await testSession();
  const batch = [{ type: "user.message", payload: { content: SECRET } }];
  const { seq } = await session.append(batch, { idempotencyKey: "k" });
  const file = JSON.stringify([
    { role: "user", content: SECRET },
    { role: "assistant", content: "Hi." },
  ]);
  const load = () =>
    store.ledger.import(
      (async function* () {
        yield Buffer.from(file);
      })(),
      { session: "file" },
    );
  await load();
  await store.ledger.erase("s", seq);
  await store.ledger.erase("file", (await eventsOf(await store.ledger.session("file"), "user.message"))[0].seq);
  expect(await session.append(batch, { idempotencyKey: "k" })).toMatchObject({ seq, repeated: true });
  expect(await load()).toMatchObject({ events: 0 });
  expect(holding(store.dir, SECRET)).toEqual([]);
});

test("whichever events are erased, in whatever order, the session verifies and renders validly and as a rebuild does", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.nat(), { minLength: 1, maxLength: 5 }), async (picks) => {
      const { store, session, leak } = await leaky();
      await session.configure({ system: "Be brief." });
      await session.undo((await session.pin(leak.seq)).seq);
      await session.exclude(leak.seq);
      await toolStep(session, [LEAK + LEAK]);
      await ask(session);
      for (const pick of picks) await store.ledger.erase("s", (pick % session.seq) + 1);
      await ask(session);
      const live = await validBodies(session);
      expect((await store.ledger.verify("s", { requests: true })).findings).toEqual([]);
      expect(await validBodies(await (await store.reopen(store.deleteProjections)).session("s"))).toEqual(live);
      await store.dispose();
    }),
    { seed: 7, numRuns: 25 },
  );
});

test("a dry run gives the very result of the erasure, in every session that holds the event", async () => {
  const { store, session, leak } = await leaky();
  await ask(await store.ledger.fork("s", "fork", { at: leak.seq }));
  const [checkpoint] = await session.checkpoints();
  const counts = [];
  for (const seq of [checkpoint.seq, leak.seq, 2, leak.seq]) {
    const planned = await store.ledger.erase("s", seq, { dryRun: true });
    expect(await store.ledger.erase("s", seq)).toEqual(planned);
    counts.push(planned.sessions.map(({ derived }) => derived.length));
  }
  expect(counts[1]).toEqual([1, 1]);
});
