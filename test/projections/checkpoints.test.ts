import { expect, test } from "vitest";
import { answer, eventsOf, inJson, readAll, refOf, say, shown, testSession, words, work } from "../support/harness.ts";

const summaries = (...texts) => ({ summariser: () => texts.shift() });
const statuses = async (session) => (await session.checkpoints()).map(({ status }) => status);

async function twoCheckpoints() {
  const { store, session } = await testSession({ window: 100_000, ...summaries("FIRST notes", "SECOND notes") });
  await say(session, "Review the files.");
  const early = await work(session, 8, 400, "early");
  const first = await session.compact();
  const late = await work(session, 8, 400, "late");
  const second = await session.compact();
  return { store, session, early, late, first, second };
}

test("a checkpoint still verifies and applies after a result that it covers has become stale", async () => {
  const { store, session } = await testSession({ window: 12_000, ...summaries("NOTES on the first files") });
  await say(session, "Review the files.");
  const [covered] = await work(session, 6, 500, "early");
  const checkpoint = await session.compact();
  expect(checkpoint.throughSeq).toBeGreaterThan(covered.seq);

  await work(session, 20, 500, "late");
  expect((await session.fit()).actions.map(({ type }) => type)).toEqual(["prune"]);
  // Even a prune that names the covered result itself, as another writer's might, leaves the checkpoint alone.
  const [{ payload }] = await eventsOf(session, "context.pruned");
  expect(payload.items.every(({ seq }) => seq > checkpoint.throughSeq)).toBe(true);
  await session.append([
    { type: "context.pruned", payload: { items: [{ ...payload.items[0], eventId: covered.id, seq: covered.seq }] } },
  ]);

  for (const between of [undefined, store.deleteProjections]) {
    const reopened = await (await store.reopen(between)).session("s");
    expect(await reopened.checkpoints()).toMatchObject([{ id: checkpoint.id, verified: true, status: "in-force" }]);
    expect(await shown(reopened)).toContain("NOTES on the first files");
    expect(await shown(reopened)).not.toContain(inJson(covered.text));
    expect(await readAll(reopened, refOf(covered))).toBe(covered.text);
    expect((await store.ledger.verify()).ok).toBe(true);
  }
});

test("checkpoints form a lineage, and only the newest applies", async () => {
  const { session, first, second } = await twoCheckpoints();
  expect(second).toMatchObject({ predecessor: first.id, fromSeq: first.throughSeq + 1 });
  expect(await statuses(session)).toEqual(["superseded", "in-force"]);
  expect((await shown(session)).match(/The messages are at [^\]]+/g)).toEqual([
    `The messages are at ledger://history/1-${second.throughSeq}`,
  ]);
  expect(await shown(session)).toMatch(/From earlier summaries[^:]+:\\nFIRST notes\\n\\nSECOND notes/);
});

test.each([
  ["reverted", ({ second }) => ({ type: "context.reverted", payload: { seq: second.seq } })],
  ["excluded", ({ late }) => ({ type: "context.excluded", payload: { seq: late[0].seq } })],
  ["rewound", ({ late }) => ({ type: "context.rewound", payload: { toSeq: late[1].seq } })],
])("when the newest checkpoint is %s, its predecessor applies", async (status, eventFor) => {
  const made = await twoCheckpoints();
  await made.session.append([eventFor(made)]);
  expect(await statuses(made.session)).toEqual(["in-force", status]);
  expect(await shown(made.session)).toContain("FIRST notes");
  expect(await shown(made.session)).toContain(inJson(made.late[1].text));
});

test("a rewind inside the tail leaves the checkpoint in force, even one that was written after that point", async () => {
  const { session, late, second } = await twoCheckpoints();
  await session.append([{ type: "context.rewound", payload: { toSeq: second.throughSeq } }]);
  expect(await statuses(session)).toEqual(["superseded", "in-force"]);
  expect(await shown(session)).not.toContain(inJson(late.at(-1).text));
});

test("a checkpoint whose source hash is not the chain's never applies, and verify names it", async () => {
  const { store, session } = await testSession();
  await say(session, words(100, "original"));
  const { seq: throughSeq } = await answer(session, "Done.");
  const payload = {
    fromSeq: 1,
    throughSeq,
    sourceHash: "0".repeat(64),
    reason: "manual",
    method: "summary",
    summary: "FORGED",
  };
  const { seq } = await session.append([{ type: "context.compacted", payload }]);
  expect(await session.checkpoints()).toMatchObject([{ verified: false, status: "unverified" }]);
  expect(await shown(session)).not.toContain("FORGED");
  expect(await store.ledger.verify()).toMatchObject({ ok: false, findings: [{ code: "checkpoint_unverified", seq }] });
});

test("a fork from before a checkpoint shows the original messages, and one from after it shows the summary", async () => {
  const { store, early, first } = await twoCheckpoints();
  const before = await store.ledger.fork("s", "before", { beforeCheckpoint: first.id });
  expect(await before.checkpoints()).toEqual([]);
  expect(await shown(before)).toContain(inJson(early[0].text));
  expect(await shown(await store.ledger.fork("s", "after", { at: first.seq }))).toContain("FIRST notes");
});
