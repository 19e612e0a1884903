import { prepareEvent } from "@runledger/events";
import { expect, test } from "vitest";
import { claude, conversation, importFile, LOGS, ofType, pi, workbench } from "./fixtures/transcripts.ts";

const append = async (ledger, name, event) => (await ledger.find(name)).append([prepareEvent(event, "event")]);

test.each(Object.entries(LOGS))("a %s log imported as it grows ends as if imported once", async (_, log) => {
  const once = await (await workbench()).load(log);
  const { load } = await workbench();
  for (let lines = 2; lines <= log.length; lines++) {
    const { events } = await load(log.slice(0, lines));
    expect(conversation(events)).toEqual(conversation((await (await workbench()).load(log.slice(0, lines))).events));
    expect((await load(log.slice(0, lines))).result.events).toBe(0);
  }
  expect((await load(log)).result).toEqual({ ...once.result, events: 0, checkpoints: 0 });
});

test("a reply that has grown is rewound, and stored again with its results", async () => {
  const { load } = await workbench();
  await load(LOGS["claude-code"].slice(0, 4));
  const { result, events } = await load(LOGS["claude-code"].slice(0, 5));
  expect(result.events).toBe(3);
  expect(events.slice(4)).toMatchObject([
    { type: "context.rewound", imported: true, payload: { toSeq: 2 } },
    { type: "model.responded" },
    { payload: { call: { eventId: events[5].id, index: 0 } } },
  ]);
});

test("an older copy of a log adds nothing", async () => {
  const { load } = await workbench();
  await load(LOGS["claude-code"]);
  expect((await load(LOGS["claude-code"].slice(0, 4))).result.events).toBe(0);
});

test("an interrupted import is completed by the next", async () => {
  const { ledger, file, events } = await workbench();
  const words = Array.from({ length: 3000 }, (_, index) => `message ${index}`);
  const path = file([pi.header, ...words.map((each) => pi.user(each))]);
  const onProgress = (done, total) => {
    if (done > total * 0.9) throw new Error("interrupted");
  };
  await expect(importFile(ledger, path, { onProgress })).rejects.toThrow("interrupted");
  const stored = (await events("pi-1")).length;
  expect(stored).toBeGreaterThan(1);
  expect((await importFile(ledger, path)).events).toBe(3001 - stored);
  expect(conversation(await events("pi-1"))).toEqual(words);
});

test("events that others added in between shift the seqs that a later import names", async () => {
  const { ledger, load } = await workbench();
  await load(LOGS.pi.slice(0, 2));
  await append(ledger, "pi-1", { type: "custom", payload: { name: "note" } });
  const { events } = await load(LOGS.pi);
  expect(conversation(events)).toEqual(["summary: so far", "two", "three"]);
  const [{ payload }] = ofType(events, "context.compacted");
  expect(payload).toMatchObject({ throughSeq: 5, sourceHash: events[4].hash });
  expect(events.filter(({ key }) => key !== undefined)).toEqual([]);
});

test("a different transcript is refused, and nothing is stored", async () => {
  const { load, events } = await workbench();
  const before = await load(LOGS.pi);
  await expect(load(LOGS.pi.with(4, pi.user("other", "d", "c")))).rejects.toMatchObject({
    code: "session_exists",
    message: expect.stringContaining("line 5 differs from the event at seq 5"),
  });
  expect(await events("pi-1")).toEqual(before.events);
});

test.each([
  ["is longer, but is not the last", ["Hi", "Bye"], ["Hi there", "Bye"]],
  ["is shorter, and more follows", ["Hi there"], ["Hi", "Bye"]],
  ["is another", ["Hi"], ["Bye"]],
])("a transcript is refused where a reply %s", async (_, stored, offered) => {
  const { load } = await workbench();
  const replies = (all) => JSON.stringify(all.map((content) => ({ role: "assistant", content })));
  await load(replies(stored));
  await expect(load(replies(offered))).rejects.toMatchObject({ code: "session_exists" });
});

test("a child that differs stops the parent from being written too", async () => {
  const { load, events } = await workbench();
  const before = await load(LOGS["claude-code"].slice(0, 6));
  const other = LOGS["claude-code"].with(5, claude.user("s1", null, "other", { isSidechain: true }));
  await expect(load(other)).rejects.toMatchObject({ code: "session_exists" });
  expect(await events("cc-1")).toEqual(before.events);
});

test("a session that went on by itself takes no more of the transcript", async () => {
  const { ledger, load } = await workbench();
  await load(LOGS.pi.slice(0, 2));
  await append(ledger, "pi-1", { type: "user.message", payload: { content: "mine" } });
  expect((await load(LOGS.pi.slice(0, 2))).result.events).toBe(0);
  await expect(load(LOGS.pi)).rejects.toThrow("a message of its own at seq 3");
});
