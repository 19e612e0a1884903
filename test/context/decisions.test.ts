import { catalogue } from "@runledger/runtime";
import { describe, expect, test } from "vitest";
import {
  answer,
  eventsOf,
  inJson,
  pagesOf,
  readAll,
  refOf,
  say,
  shown,
  testSession,
  toolStep,
  validBodies,
  words,
  work,
} from "../support/harness.ts";

describe("pin, exclude, rewind and undo", () => {
  async function busy() {
    const { session } = await testSession({ window: 20_000 });
    await say(session, "Go.");
    return { session, results: await work(session, 22, 800) };
  }

  test.each(["rewind", "exclude"])(
    "undoing %s brings the message back, though a checkpoint has passed over it",
    async (verb) => {
      const { session } = await testSession();
      await say(session, "Go.");
      const kept = await answer(session, "Remember the blue door.");
      const decision = await session[verb](verb === "rewind" ? kept.seq - 1 : kept.seq);
      await work(session, 4, 100);
      await session.compact();
      expect(await shown(session)).not.toContain("blue door");
      await session.undo(decision.seq);
      expect(await shown(session)).toContain("blue door");
      expect(await session.checkpoints()).toMatchObject([{ status: "reverted" }]);
    },
  );

  test("a rewound message can be pinned only once the rewind is undone", async () => {
    const { session } = await testSession();
    await say(session, "Go.");
    const { seq } = await answer(session, "Done.");
    const rewind = await session.rewind(seq - 1);
    await expect(session.pin(seq)).rejects.toThrow(`was rewound at seq ${rewind.seq}`);
    await session.undo(rewind.seq);
    expect((await session.pin(seq)).seq).toBe(session.seq);
  });

  test("a pin brings back a result that was pruned, or covered by a checkpoint", async () => {
    const { session, results } = await busy();
    await session.fit();
    await session.pin(refOf(results[1]));
    expect(await shown(session)).toContain(inJson(results[1].text));
    await session.compact();
    expect(await shown(session)).not.toContain(inJson(results[0].text));
    await session.pin(results[0].id);
    for (const body of await validBodies(session))
      for (const { text } of results.slice(0, 2)) expect(body).toContain(inJson(text));
    expect(await session.checkpoints()).toMatchObject([{ status: "in-force" }]);
  });

  test("messages are whole after a prune and a checkpoint, and lack only summaries and what stands taken out", async () => {
    const { session, results } = await busy();
    const seqs = async () => {
      const found = [];
      for await (const { seq } of session.messages()) found.push(seq);
      return found;
    };
    const all = (await eventsOf(session, "user.message", "model.responded", "tool.finished")).map(({ seq }) => seq);
    await answer(session, "A summary.", { purpose: "summary" });
    await session.fit();
    await session.compact();
    expect(await seqs()).toEqual(all);

    const inner = await session.rewind(results[15].seq);
    const outer = await session.rewind(results[9].seq);
    await session.exclude(results[1].step.seq);
    await session.exclude(results[12].seq);
    const { seq } = await say(session, "Again.");
    const gone = [results[1].step.seq, results[1].seq, results[12].seq];
    const upTo = (last) => [...all.filter((each) => each <= last && !gone.includes(each)), seq];
    expect(await seqs()).toEqual(upTo(results[9].seq));
    await session.undo(outer.seq);
    expect(await seqs()).toEqual(upTo(results[15].seq));
    await session.undo(inner.seq);
    expect(await seqs()).toEqual(upTo(Infinity));
  });

  test("excluding a result leaves its call answered, and excluding a step takes its results with it", async () => {
    const { session } = await testSession();
    await say(session, "Go.");
    const first = await toolStep(session, ["KEPT", "POISON"]);
    const second = await toolStep(session, ["GONE ONE", "GONE TWO"], { input: { path: "GONE" } });
    await session.exclude(first.results[1].seq);
    await session.exclude(second.id, { reason: "a wrong turn" });
    for (const body of await validBodies(session)) {
      expect(body).toMatch(/KEPT.*was removed from the conversation/);
      expect(body).not.toMatch(/POISON|GONE/);
    }
  });

  test.each([
    [
      "a pin",
      async (session, results) =>
        (await session.compact()) && [await shown(session), await session.pin(results[0].seq)],
    ],
    ["an exclusion", async (session, results) => [await shown(session), await session.exclude(results[3].step.seq)]],
    ["a rewind", async (session, results) => [await shown(session), await session.rewind(results[3].seq)]],
    ["a prune", async (session) => [await shown(session), (await session.fit()).actions[0]]],
    ["a checkpoint", async (session) => [await shown(session), await session.compact()]],
  ])("undoing %s gives the request that there was before it", async (_, change) => {
    const { session, results } = await busy();
    const [before, { seq }] = await change(session, results);
    expect(await shown(session)).not.toBe(before);
    await session.undo(seq);
    expect(await shown(session)).toBe(before);
    await expect(session.undo(seq)).rejects.toThrow("undone already");
  });

  test("after a rewind, a new result can take the place of the old", async () => {
    const { session } = await testSession();
    const step = await toolStep(session, ["OLD"]);
    await answer(session, "An answer to regenerate.");
    await session.rewind(step.seq);
    await session.append([
      { type: "tool.finished", payload: { call: { eventId: step.id, index: 0 }, outcome: "ok", content: "NEW" } },
    ]);
    expect((await session.render("openai-chat")).messages.at(-1)).toMatchObject({ role: "tool", content: "NEW" });
  });

  test("a target that is missing or of the wrong kind is refused, and nothing is recorded", async () => {
    const { session } = await testSession();
    const { seq } = await say(session, "Hello.");
    await expect(session.pin(99)).rejects.toThrow('has no event "99"');
    await expect(session.exclude("01ARZ3NDEKTSV4RRFFQ69G5FAV")).rejects.toThrow("has no event");
    await expect(session.pin(1)).rejects.toThrow("is a session.started");
    await expect(session.undo(seq)).rejects.toThrow("is a user.message");
    expect(session.seq).toBe(seq);
  });
});

describe("an application's resources", () => {
  const text = words(5000, "添付");
  const attachments = { prefix: "attachment://", read: (ref) => (ref === "attachment://report" ? text : undefined) };

  test("they are paged by the router, under the same bound", async () => {
    const { session } = await testSession({ resources: [attachments] });
    const pages = await pagesOf(session, "attachment://report", 2000);
    expect(pages.map((page) => page.text).join("")).toBe(text);
    for (const page of pages) expect(Buffer.byteLength(page.text)).toBeLessThanOrEqual(2000);
    await expect(session.read({ ref: "attachment://other" })).rejects.toMatchObject({ code: "ref_not_found" });
  });

  test("one that pages itself keeps its own continuations", async () => {
    const read = (ref) => (ref === "log://" ? { text: text, next: "log://2" } : { text: "the end" });
    const { session } = await testSession({ resources: [{ prefix: "log://", read }] });
    expect(await readAll(session, "log://", 4000)).toBe(`${text}the end`);
  });

  test("none may shadow the ledger's refs", async () => {
    for (const prefix of ["", "ledger://archive/"]) {
      await expect(testSession({ resources: [{ ...attachments, prefix }] })).rejects.toMatchObject({
        code: "invalid_input",
      });
    }
  });

  test("an application's own Read tool can take over the refs, so that no tool is added", async () => {
    const { session } = await testSession({ tools: [{ name: "Read" }], readTool: false, resources: [attachments] });
    const ownRead = async (path) => (session.reads(path) ? (await session.read({ ref: path })).text : `file ${path}`);
    const { results } = await toolStep(session, ["archived text"]);
    expect([await ownRead(refOf(results[0])), await ownRead("src/a.ts")]).toEqual(["archived text", "file src/a.ts"]);
    expect(session.reads("attachment://report")).toBe(true);
    expect((await session.render("anthropic")).tools).toHaveLength(1);
  });

  test("a catalogue lists in pages, searches, and opens an entry", async () => {
    const entries = Array.from({ length: 800 }, (_, index) => ({
      name: `skill ${index}`,
      description: index === 612 ? "处理 PDF\nforms" : `Does job ${index}`,
      text: () => `Steps for ${index}`,
    }));
    const { session } = await testSession({ resources: [catalogue("skills://", entries)] });
    const pages = await pagesOf(session, "skills://", 4000);
    expect(pages.length).toBeGreaterThan(5);
    expect(pages.flatMap((page) => page.text.trimEnd().split("\n"))).toHaveLength(800);
    for (const query of ["pdf", "处理"])
      expect(await readAll(session, `skills://?q=${query}`)).toBe("skills://skill%20612: 处理 PDF forms\n");
    expect(await readAll(session, "skills://skill%20612")).toContain("Steps for 612");
  });
});
