import { describe, expect, test, vi } from "vitest";
import {
  actionsOf,
  answer,
  eventsOf,
  firstRequest,
  inJson,
  png,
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

const ROOMY = { maxResultTokens: 1_000_000, maxBatchTokens: 1_000_000 };
/** Where nothing is cached, an edit is free. */
const NO_CACHE = { cacheRead: 1, cacheWrite: 1 };
const prunedSeqs = async (session) =>
  (await eventsOf(session, "context.pruned")).flatMap(({ payload }) => payload.items.map(({ seq }) => seq));

async function started(options, storeOptions) {
  const made = await testSession(options, storeOptions);
  await say(made.session, "Review the code.");
  return made;
}

describe("bounding", () => {
  test("an oversized result is cut to head, tail and ref before the model sees it, and no earlier block changes", async () => {
    const { session } = await started({ window: 20_000 });
    await work(session, 2, 200);
    const before = (await session.context("openai-chat")).body.messages;
    const text = `FIRST LINE\n${words(15_000)}\nFull output saved to /tmp/build.log\n${words(15_000)}\nLAST LINE`;
    const { results } = await toolStep(session, [text]);
    const context = await session.context("openai-chat");
    expect(actionsOf(context)).toEqual(["bound"]);
    expect(context.body.messages.slice(0, before.length)).toEqual(before);
    expect(context.body.messages.at(-1).content).toMatch(
      new RegExp(`${refOf(results[0])}.*FIRST LINE.*saved to /tmp/build.log.*LAST LINE$`, "s"),
    );
    expect(context.tokensAfter).toBeLessThan(4600);
    expect(JSON.stringify((await eventsOf(session, "context.pruned"))[0].payload)).not.toContain("LINE");
    expect(await readAll(session, refOf(results[0]))).toBe(text);
  });

  test("a batch shares one budget, and its small results stay whole", async () => {
    const { session } = await started({ window: 100_000, policy: { maxResultTokens: 3000, maxBatchTokens: 4000 } });
    const { results } = await toolStep(session, [
      words(2500, "a"),
      words(300, "small"),
      words(2500, "b"),
      words(2500, "c"),
    ]);
    expect((await session.fit()).tokensAfter).toBeLessThan(4500);
    expect(await prunedSeqs(session)).toEqual([0, 2, 3].map((index) => results[index].seq));
  });

  test("huge injected text is bounded, and what a person typed is not", async () => {
    const { session } = await started({ window: 100_000, policy: { maxResultTokens: 500, maxBatchTokens: 1000 } });
    const injected = await say(session, words(5000, "output"), { origin: "injected" });
    await say(session, words(5000, "typed"));
    await session.fit();
    expect(await prunedSeqs(session)).toEqual([injected.seq]);
    expect(await readAll(session, refOf(injected))).toBe(words(5000, "output"));
  });

  test("with pruning off no result is ever replaced, and a checkpoint makes the room", async () => {
    const { session } = await started({ window: 20_000, policy: { prune: false } });
    await work(session, 30, 600);
    const [big] = await work(session, 1, 9000, "big");
    const context = await session.context("anthropic");
    expect(context).toMatchObject({ reason: "disabled", actions: [{ type: "compact" }] });
    expect(JSON.stringify(context.body)).toContain(inJson(big.text));
    expect(await prunedSeqs(session)).toEqual([]);
  });
});

describe("when a prune happens", () => {
  test("under pressure it is the first thing tried, and the summariser is not called if it is enough", async () => {
    const summariser = vi.fn();
    const { session } = await started({ window: 20_000, summariser });
    await work(session, 10, 800);
    expect(await session.fit()).toMatchObject({ actions: [], reason: "no-pressure" });
    await work(session, 12, 800, "more");
    expect(actionsOf(await session.fit())).toEqual(["prune"]);
    expect(summariser).not.toHaveBeenCalled();
    await validBodies(session);
  });

  test("real pressure does not wait for a prune to pay", async () => {
    const { session } = await started({ window: 20_000, policy: { prices: { cacheRead: 0 } } });
    for (const label of ["first", "second"]) {
      await work(session, 20, 800, label);
      expect((await session.fit()).actions).toMatchObject([{ type: "prune", reason: "pressure" }]);
    }
  });

  test("not even real pressure overrides the minimum saving", async () => {
    const { session } = await started({ window: 20_000, policy: { minSavingTokens: 50_000 } });
    await work(session, 22, 800);
    expect(await session.fit()).toMatchObject({ reason: "below-minimum", actions: [{ type: "compact" }] });
  });

  test("once the cache has gone cold it is free, so it happens without pressure", async () => {
    let now = 1_800_000_000_000;
    const { session } = await started({ window: 60_000 }, { now: () => now });
    await firstRequest(session);
    await work(session, 30, 800);
    now += 4 * 60_000;
    expect((await session.fit()).reason).toBe("no-pressure");
    now += 2 * 60_000;
    expect(actionsOf(await session.fit())).toEqual(["prune"]);
  });

  test("by default idleness is measured on the real clock", async () => {
    const { session } = await started({ window: 60_000, policy: { cacheLifetimeMs: 20 } });
    await firstRequest(session);
    await work(session, 30, 800);
    await new Promise((resolve) => setTimeout(resolve, 30));
    expect(actionsOf(await session.fit())).toEqual(["prune"]);
  });

  test("each reason for doing nothing is logged once", async () => {
    const { store, session } = await started({ window: 4000 });
    for (let step = 0; step < 16; step++) {
      await answer(session, words(500, `step${step}`));
      await say(session, "Go on.");
      await session.fit();
    }
    expect(store.notices.map(({ code }) => code)).toEqual(["no-pressure", "nothing-to-prune"]);
  });

  test("of two processes that prune at once, one wins and the other leaves the context as that one made it", async () => {
    const { store, session } = await started({ window: 20_000 });
    await work(session, 22, 800);
    const other = await store.open();
    const twin = await other.session("s");
    const fits = await Promise.all([session.fit(), twin.fit()]);
    expect(fits.flatMap(actionsOf)).toEqual(["prune"]);
    expect(fits.map(({ reason }) => reason)).toContain("lost-race");
    expect(await shown(twin)).toBe(await shown(session));
    await other.close();
  });

  test("a prune that cannot be written leaves the context as it was", async () => {
    let full = false;
    const wrap = (stores) => ({
      ...stores,
      ledger: {
        ...stores.ledger,
        append: (...args) => (full ? Promise.reject(new Error("disk full")) : stores.ledger.append(...args)),
      },
    });
    const { session } = await started({ window: 20_000 }, { wrap });
    await work(session, 22, 800);
    const before = await shown(session);
    full = true;
    await expect(session.fit()).rejects.toThrow("disk full");
    expect(await shown(session)).toBe(before);
  });

  test("over 200 steps each request extends the one before, except at a few recorded changes", async () => {
    const { session } = await started({ window: 32_000 });
    let [previous, changes] = [[], 0];
    for (let step = 0; step < 200; step++) {
      await work(session, 1, 500, `step${step}`);
      const { body, actions } = await session.context("openai-chat");
      if (actions.length > 0) changes++;
      else expect(body.messages.slice(0, previous.length)).toEqual(previous);
      previous = body.messages;
    }
    expect(changes).toBeGreaterThan(2);
    expect(changes).toBeLessThan(15);
  });

  test("a new process with another clock gives the same bytes", async () => {
    const { store, session } = await started({ window: 20_000 });
    await work(session, 22, 800);
    const { body } = await session.context("anthropic");
    const later = await store.open({ now: () => Date.now() + 86_400_000 });
    expect(JSON.stringify((await (await later.session("s")).context("anthropic")).body)).toBe(JSON.stringify(body));
    await later.close();
  });
});

describe("what a prune hides", () => {
  test("never the opening, a pin, a protected tool, the recent tail, the latest batch or an unseen late result", async () => {
    const policy = {
      ...ROOMY,
      prices: NO_CACHE,
      minSavingTokens: 0,
      recentTokens: 7000,
      openingMessages: 2,
      protectedTools: ["load_skill"],
    };
    const { session } = await started({ window: 100_000, policy });
    const [opening, pinned, stale] = await work(session, 3, 800);
    await firstRequest(session);
    await toolStep(session, [words(800, "skill")], { name: "load_skill" });
    await session.pin(pinned.seq);
    await work(session, 1, 3000, "recent");
    await work(session, 1, 5000, "latest");
    await session.fit();
    expect(await prunedSeqs(session)).toEqual([stale.seq]);

    await answer(session, "Done.");
    await session.append([
      {
        type: "tool.finished",
        payload: { call: { eventId: opening.step.id, index: 0 }, outcome: "ok", content: words(800, "late") },
      },
    ]);
    await session.configure({ policy: { ...policy, recentTokens: 0 } });
    await session.fit();
    const body = await shown(session);
    expect(body).not.toContain(inJson(words(3000, "recent0")));
    for (const text of [opening.text, pinned.text, words(800, "skill"), words(5000, "latest0"), words(800, "late")])
      expect(body).toContain(inJson(text));
  });

  test("a placeholder gives the tool, outcome, size and ref, and the line that says where the output was saved", async () => {
    const { session } = await started({ window: 20_000 });
    const text = `${words(9000)}\nOutput saved to: /var/tmp/run-7.txt\n${words(9000)}`;
    const step = await answer(session, [{ type: "call", id: "c", name: "bash", arguments: "{}" }]);
    const { events } = await session.append([
      { type: "tool.finished", payload: { call: { eventId: step.id, index: 0 }, outcome: "error", content: text } },
    ]);
    await session.fit();
    await work(session, 20, 800);
    const { body } = await session.context("openai-chat");
    expect(body.messages[2]).toEqual({
      role: "tool",
      tool_call_id: "c",
      content: `[The tool failed.]\n[bash result, error, ${text.length} bytes, is archived. Read it at ${refOf(events[0])}]\nOutput saved to: /var/tmp/run-7.txt`,
    });
  });

  test("identical results collapse onto the newest, in the recent tail too, but not in the latest batch", async () => {
    const { session } = await started({
      window: 4000,
      policy: { ...ROOMY, minSavingTokens: 100, recentTokens: 50_000 },
    });
    const text = words(800, "same");
    const older = [...(await toolStep(session, [text])).results, ...(await toolStep(session, [text])).results];
    await toolStep(session, [text, text]);
    await session.fit();
    expect(await prunedSeqs(session)).toEqual(older.map(({ seq }) => seq));
    const body = await shown(session);
    expect(body.split(inJson(text))).toHaveLength(3);
    for (const copy of older) {
      expect(body).toContain(`same as a later one. It is also at ${refOf(copy)}`);
      expect(await readAll(session, refOf(copy))).toBe(text);
    }
  });

  test.each([false, true])(
    "old arguments are shortened only if that is asked for (%s), and then as JSON with a ref",
    async (pruneArguments) => {
      const { session } = await started({ window: 20_000, policy: pruneArguments ? { pruneArguments } : {} });
      const input = { path: "a.ts", content: words(2000, "source") };
      const step = await toolStep(session, ["written"], { name: "write", input });
      await work(session, 20, 800);
      const { body, actions } = await session.context("openai-chat");
      expect(actions).toMatchObject([{ type: "prune" }]);
      const ref = `ledger://history/${step.seq}-${step.seq}`;
      expect(JSON.parse(body.messages[1].tool_calls[0].function.arguments)).toEqual(
        pruneArguments ? { path: "a.ts", content: expect.stringContaining(ref) } : input,
      );
      expect(await readAll(session, ref)).toContain(JSON.stringify(input));
    },
  );
});

describe("media", () => {
  const imagesIn = (body) => JSON.stringify(body).match(/"type":"image"/g)?.length ?? 0;

  test("an image stays when the text beside it is pruned", async () => {
    const { session } = await started({ window: 20_000 });
    const { results } = await toolStep(session, [[{ type: "text", text: words(800) }, png(100, 100)]]);
    await work(session, 20, 800);
    const { body } = await session.context("anthropic");
    expect(await prunedSeqs(session)).toContain(results[0].seq);
    expect(imagesIn(body)).toBe(1);
  });

  test("a screenshot that is too tall becomes a placeholder with a ref, and the caller is told", async () => {
    const { store, session } = await testSession();
    const tall = png(800, 12_000, 60_000);
    const message = await say(session, [{ type: "text", text: "What is this?" }, tall]);
    const { body } = await session.context("anthropic");
    expect(imagesIn(body)).toBe(0);
    expect(JSON.stringify(body)).toContain(refOf(message));
    expect(store.notices).toContainEqual(expect.objectContaining({ level: "warning", code: "media-omitted" }));
    expect(tall.data.equals((await session.read({ ref: refOf(message) })).parts[0].data)).toBe(true);
  });

  test("an old large image is retired once the request holds too many for its size to be allowed", async () => {
    const { session } = await testSession({ window: 200_000 });
    const large = await say(session, [png(2500, 2500)]);
    for (let count = 1; count <= 20; count++) {
      await toolStep(session, [[png(100, 100, 100, count)]]);
      expect(imagesIn((await session.context("anthropic")).body)).toBe(Math.min(count + 1, 20));
    }
    expect(await prunedSeqs(session)).toEqual([large.seq]);
    await validBodies(session);
  });

  test("forty screenshots of 1 MB exceed the byte budget alone, and the oldest go to the archive with no summary", async () => {
    const summariser = vi.fn();
    const { session } = await started({ window: 400_000, summariser });
    const results = [];
    for (let count = 0; count < 40; count++)
      results.push(...(await toolStep(session, [[png(1200, 800, 1_000_000, count)]])).results);
    const context = await session.context("anthropic");
    expect(context.tokensBefore).toBeLessThan(0.15 * 400_000);
    expect(actionsOf(context)).toEqual(["retire-media"]);
    expect(JSON.stringify(context.body).length).toBeLessThan(32_000_000);
    const retired = await prunedSeqs(session);
    expect(retired).toEqual(results.slice(0, retired.length).map(({ seq }) => seq));
    expect(JSON.stringify(context.body)).toContain(refOf(results[0]));
    expect((await session.read({ ref: refOf(results[0]) })).parts[0].data).toHaveLength(1_000_000);
    expect(summariser).not.toHaveBeenCalled();
  });
});
