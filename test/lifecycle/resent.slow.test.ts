import { sha256 } from "@runledger/events";
import { fingerprintOf, inputFingerprint, messageFingerprint } from "@runledger/projections";
import { expect, test } from "vitest";
import { erasedFingerprintOf, isWhole } from "../../packages/agent/src/settings/erased-fingerprints.ts";
import { assistant, callerWorld, result, said, system, user } from "../adapters/caller.ts";
import { HTTP_DIALECTS } from "../adapters/fetch-clients.ts";
import { all } from "../ledger/support.ts";
import { eventsOf, png, shown, testSession } from "../support/harness.ts";
import { ask, holding, SECRET } from "./support.ts";

const LEAK = `My key is ${SECRET}`;
const NOTE = "[This message was erased.]";
const numbered = () => Array.from({ length: 20 }, (_, at) => ({ text: `Answer ${at}.` }));

/** A client that has said these things, and an operator who then erases the first event that holds the secret. */
async function afterErasure(questions, { opening = [], more = {}, replies = numbered() } = {}) {
  const world = await callerWorld(replies);
  const messages = [...opening];
  for (const question of questions) {
    messages.push(user(question));
    messages.push(await world.chat(messages, more));
  }
  const sessions = (await all(world.store.ledger.sessions())).map(({ id }) => id);
  const holder = await world.store.ledger.session(sessions.at(-1));
  const leak = (await eventsOf(holder)).find(({ payload }) => JSON.stringify(payload).includes(SECRET));
  await world.store.ledger.erase(holder.id, leak.seq);
  const before = world.provider.requests.length;
  const last = () => JSON.stringify(world.provider.requests.at(-1).body);
  const staysErased = async () => {
    const sent = world.provider.requests.slice(before).map(({ body }) => JSON.stringify(body));
    expect(sent.length).toBeGreaterThan(0);
    expect(sent.join()).not.toContain(SECRET);
    await world.verify();
    await world.restart();
    expect(holding(world.store.dir, SECRET)).toEqual([]);
  };
  return { world, messages, leak, last, staysErased };
}

const TITLE = system("Write a title.");

test.each([
  ["regenerates its answer", (all) => [all.slice(0, -1), all.slice(0, -1)]],
  ["edits an earlier turn and keeps the rest", (all) => [[...all.with(2, user("Two!")), user("More.")]]],
  [
    "edits an earlier turn, and then goes back",
    (all) => [[...all.slice(0, 2), user("Two!")], all.slice(0, -1), [...all, user("More.")]],
  ],
  ["moves it", (all) => [[all[4], all[5], ...all.slice(0, 4), user("More.")]]],
  ["adds to it", (all) => [[...all.with(4, user(`${LEAK}\n<reminder>Be brief.</reminder>`)), user("More.")]]],
  [
    "asks for a title of it",
    () => [
      [TITLE, user(LEAK)],
      [TITLE, user(LEAK)],
    ],
  ],
  ["quotes it in a transcript", () => [[TITLE, user(`USER: One.\nUSER: ${LEAK}\nASSISTANT: Fine.`)]]],
  ["quotes it in tags", () => [[TITLE, user(`<chat>${LEAK}</chat> Be brief.`)]]],
  ["quotes it in a system prompt", () => [[system(`Judge "${LEAK}" strictly.`), user("Go.")]]],
  [
    "forks a thread from the conversation",
    (all) => [[TITLE, ...all, user(`Sum up this conversation, and:\n${LEAK}`)]],
    "aside",
  ],
])("an erased message stays erased when its client %s", async (_, requests, thread = undefined) => {
  const { world, messages, last, staysErased } = await afterErasure(["One.", "Two.", LEAK]);
  for (const each of requests(messages)) await world.chat(each, { headers: thread && { "runledger-thread": thread } });
  expect(last()).toContain(NOTE);
  await staysErased();
});

test.each(HTTP_DIALECTS)(
  "the client of %s regenerates an erased first message in the same conversation",
  async (dialect) => {
    const { ask: send, store, session, provider, threads } = await callerWorld(numbered());
    await send(dialect, [LEAK]);
    await store.ledger.erase("s", (await eventsOf(session, "user.message"))[0].seq);
    await send(dialect, [LEAK]);
    expect(provider.requests[1].text).not.toContain(SECRET);
    expect([await said(session), await threads()]).toEqual([[NOTE, "Answer 1."], []]);
  },
);

test("a thread that was forked before the erasure, and a fork that is made after it, know the message too", async () => {
  const { store, session, chat, provider } = await callerWorld(numbered());
  const messages = [user("One."), await chat([user("One.")]), user(LEAK)];
  const answered = [...messages, await chat(messages), user("More.")];
  await chat(answered, { headers: { "runledger-thread": "aside" } });
  const { seq } = session;
  await store.ledger.erase("s", (await eventsOf(session, "user.message"))[1].seq);
  await store.ledger.fork("s", "fork", { at: seq });
  for (const headers of [{ "runledger-thread": "aside" }, { "runledger-session": "fork" }])
    await chat(messages, { headers });
  expect(provider.requests.slice(3).map(({ text }) => text.includes(SECRET))).toEqual([false, false]);
  expect(holding(store.dir, SECRET)).toEqual([]);
});

test("what is erased in a thread stays out of the session's other conversations", async () => {
  const { world, staysErased } = await afterErasure([LEAK], { more: { headers: { "runledger-thread": "chat" } } });
  await world.chat([TITLE, user(LEAK)]);
  await world.chat([TITLE, user(`Title: ${LEAK}`)], { headers: { "runledger-thread": "title" } });
  await staysErased();
});

test("copies in threads, subagents, revisions and unfitted requests are listed, and a thread's is not sent again", async () => {
  const { store, session, chat, provider } = await callerWorld(numbered());
  const title = () => chat([TITLE, user(LEAK)], { headers: { "runledger-thread": "title" } });
  await title();
  await chat([user(LEAK)], { n: 2 });
  const reply = await chat([user(LEAK)], { headers: { "runledger-thread": "main" } });
  await chat([user(`${LEAK}, I think`), reply, user("More.")], { headers: { "runledger-thread": "main" } });
  await store.ledger.session("helper", { spawnedBy: { session: "s" }, system: `Use ${SECRET}.` });
  const { quotedBy } = await store.ledger.erase("s", (await eventsOf(session, "user.message"))[0].seq);
  expect(quotedBy.map((each) => `${each.session} ${each.type}`).sort()).toEqual([
    "helper session.configured",
    "s message.revised",
    "s model.requested",
    "s/thread/title user.message",
  ]);
  await title();
  expect(provider.requests.at(-1).text).not.toContain(SECRET);
  for (const each of quotedBy) await store.ledger.erase(each.session, each.seq);
  expect(holding(store.dir, SECRET)).toEqual([]);
  const facts = [
    ...(await eventsOf(session, "payload.erased")),
    ...(await eventsOf(await session.thread("title"), "payload.erased")),
  ];
  expect(new Set(facts.flatMap(({ payload }) => payload.fingerprint?.salt ?? [])).size).toBe(1);
});

test("an erased revision stays erased, and the message that it revised is listed", async () => {
  const { store, session, chat, provider } = await callerWorld(numbered());
  const opening = [user("One."), await chat([user("One.")])];
  const reply = await chat([...opening, user(`${LEAK}!`)]);
  const messages = [...opening, user(LEAK), reply, user("More.")];
  await chat(messages);
  const { quotedBy } = await store.ledger.erase("s", (await eventsOf(session, "message.revised"))[0].seq);
  expect(quotedBy).toMatchObject([{ type: "user.message" }]);
  await chat(messages.slice(0, 3));
  expect(provider.requests.at(-1).text).not.toContain(SECRET);
});

test("a request that cannot be fitted neither stores nor sends it", async () => {
  const { world, messages, last, staysErased } = await afterErasure([LEAK]);
  await world.chat([...messages, user("More.")], { n: 2 });
  expect(JSON.parse(last())).toMatchObject({ n: 2, messages: [user(NOTE), assistant("Answer 0."), user("More.")] });
  await staysErased();
});

test("an erased picture does not come back with other words", async () => {
  const picture = {
    type: "image_url",
    image_url: { url: `data:image/png;base64,${png(2, 2).data.toString("base64")}` },
  };
  const { world, last, staysErased } = await afterErasure([[{ type: "text", text: LEAK }, picture]]);
  await world.chat([user([{ type: "text", text: "What is this?" }, picture])]);
  expect([last().includes("What is this?"), last().includes("base64")]).toEqual([true, false]);
  await staysErased();
});

test.each([
  ["system prompt", { opening: [system(LEAK)] }, []],
  ["system prompt, with the time added", { opening: [system(LEAK)] }, [system(`${LEAK}\nIt is noon.`)]],
  [
    "tool",
    {
      more: {
        tools: [
          {
            type: "function",
            function: {
              name: "pay",
              description: LEAK,
              parameters: { type: "object", properties: { description: { type: "string", enum: [SECRET] } } },
            },
          },
        ],
      },
    },
    [],
  ],
])("an erased %s stays erased when it is sent again", async (_, given: { opening?; more? }, opening) => {
  const { world, messages, last, staysErased } = await afterErasure(["One."], given);
  messages.splice(0, opening.length, ...opening);
  for (const question of ["Two.", "Three."]) {
    messages.push(user(question));
    messages.push(await world.chat(messages, given.more));
  }
  const bare = { name: "pay", parameters: { type: "object", properties: { description: { type: "string" } } } };
  expect(last()).toContain(given.more ? JSON.stringify(bare) : NOTE);
  expect(await world.threads()).toEqual([]);
  expect(await world.count("session.configured")).toBe(3);
  await staysErased();
});

test("an application that opens its session with the erased prompt does not bring it back", async () => {
  const settings = { system: LEAK, tools: [{ name: "pay", description: `Pays with ${SECRET}.` }] };
  const { store, session } = await testSession(settings);
  await store.ledger.erase("s", 2);
  for (const _ of [1, 2]) await store.ledger.session("s", settings);
  await session.append([{ type: "user.message", payload: { content: "Hello." } }]);
  await ask(session);
  expect(await shown(session)).toContain('"pay"');
  expect([
    holding(store.dir, SECRET),
    store.notices.filter(({ level }) => level === "warning").map(({ code }) => code),
  ]).toEqual([[], ["erased-text-resent"]]);
});

/** Other words of the same length, which have the erased message's fingerprint. */
async function collisionIn(session) {
  const [{ payload }] = await eventsOf(session, "payload.erased");
  const [[length]] = payload.fingerprint.parts;
  for (let count = 0; ; count++) {
    const text = String(count).padStart(length, "x");
    if (isWhole([text], payload.fingerprint)) return text;
  }
}

test("new words go through though they have its fingerprint, or are the same, or take its place", async () => {
  const { world, messages, last } = await afterErasure(["One.", LEAK, "Three."]);
  const twin = await collisionIn(world.session);
  for (const [history, text] of [
    [messages.slice(4), twin],
    [messages, twin],
    [messages, LEAK],
    [messages.slice(0, 2), "Other words."],
  ]) {
    await world.chat([...history, user(text)]);
    expect(JSON.parse(last()).messages.at(-1)).toEqual(user(text));
  }
  expect(world.warnings("erased-text-resent")).toEqual([]);
});

test("a match that nothing tells from the erased message is reported, and goes through when it is said again", async () => {
  const { world, last } = await afterErasure([LEAK]);
  const twin = user(await collisionIn(world.session));
  const reply = await world.chat([TITLE, twin]);
  await world.chat([TITLE, twin, reply, twin]);
  expect(JSON.parse(last()).messages).toEqual([TITLE, user(NOTE), reply, twin]);
  expect(world.warnings("erased-text-resent")).toHaveLength(1);
});

test("an erasure without a fingerprint, as in 0.1.0, goes by position", async () => {
  const { world, messages, staysErased } = await afterErasure(["One.", LEAK]);
  await world.store.ledger.erase("s", (await eventsOf(world.session, "payload.erased"))[0].seq);
  expect(holding(world.store.dir, '"salt"')).toEqual([]);
  await world.chat([...messages, user("More.")]);
  await staysErased();
});

test("trying every four-digit number leaves many that fit an erased one", () => {
  const fingerprint = erasedFingerprintOf({ type: "user.message", payload: { content: "4711" } } as never, "salt");
  const pins = Array.from({ length: 10_000 }, (_, pin) => String(pin).padStart(4, "0"));
  const fitting = pins.filter((pin) => isWhole([pin], fingerprint));
  expect(fitting).toContain("4711");
  expect(fitting.length).toBeGreaterThan(20);
});

test("no hash that would confirm a guess outlives an erasure, though its client goes on", async () => {
  const { store, session, chat, restart } = await callerWorld([
    { calls: [{ name: "pay", input: { key: SECRET } }] },
    ...numbered(),
  ]);
  const more = (id) => ({
    tools: [{ type: "function", function: { name: "pay" } }],
    headers: { "runledger-request-id": id },
  });
  const step = await chat([user(LEAK)], more("a"));
  const messages = [user(LEAK), step, result(step.tool_calls[0], `Paid with ${SECRET}`)];
  await chat(messages, more("a"));
  await session.checkpoints();
  const [, { payload }] = await eventsOf(session, "model.requested");
  const hashes = [
    messageFingerprint("user", LEAK),
    messageFingerprint("tool", messages[2].content),
    inputFingerprint(step.tool_calls[0].function.arguments),
    ...messages.map((each) => fingerprintOf(JSON.stringify([each]))),
    sha256(messages[2].content),
    payload.hash,
    payload.caller.requestId.split("#")[1],
  ];
  await restart();
  const stored = () => hashes.filter((hash) => holding(store.dir, hash).length > 0);
  expect(stored().length).toBeGreaterThan(4);
  const reopened = await store.ledger.session("s");
  for (const { seq } of (await eventsOf(reopened, "user.message", "model.responded", "tool.finished")).slice(0, 3))
    await store.ledger.erase("s", seq);
  await chat(messages, more("b"));
  await restart();
  expect([stored(), holding(store.dir, SECRET)]).toEqual([[], []]);
});
