import { createHash, randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { rowsOf } from "../lifecycle/support.ts";
import {
  answer,
  eventsOf,
  inJson,
  pagesOf,
  png,
  readAll,
  refOf,
  say,
  shown,
  testSession,
  toolStep,
  words,
  work,
} from "../support/harness.ts";

const archived = async (session, content) => refOf((await toolStep(session, [content])).results[0]);

describe("the archive", () => {
  test("pages are bounded, split no character, and join to the exact result", async () => {
    const { session } = await testSession();
    const unit = fc.constantFrom("a", "\n", "\r\n", "é", "汉", "😀", "\0", "\ud83d", "\ude00x", "\ufeff", "\u2028");
    await fc.assert(
      fc.asyncProperty(
        fc.string({ unit, maxLength: 900, size: "max" }),
        fc.integer({ min: 256, max: 700 }),
        async (text, maxBytes) => {
          const pages = (await pagesOf(session, await archived(session, text), maxBytes)).map((page) => page.text);
          expect(pages.join("")).toBe(text);
          expect(pages.flatMap((page) => [...page])).toEqual([...text]);
          for (const page of pages) expect(Buffer.byteLength(page)).toBeLessThanOrEqual(maxBytes);
        },
      ),
      { seed: 7, numRuns: 60 },
    );
  });

  test("pages end at line ends where there are any", async () => {
    const { session } = await testSession();
    const pages = await pagesOf(session, await archived(session, words(2000)), 1000);
    expect(pages.length).toBeGreaterThan(5);
    for (const page of pages.slice(0, -1)) expect(page.text.endsWith("\n")).toBe(true);
  });

  test("one huge line of multi-byte JSON pages to its end", async () => {
    const { session } = await testSession();
    const text = JSON.stringify(Array.from({ length: 250_000 }, (_, index) => `値${index}😀語`));
    expect(Buffer.byteLength(text)).toBeGreaterThan(4_500_000);
    expect((await readAll(session, await archived(session, text))) === text).toBe(true);
  });

  test("a page of a 50 MB result fetches no more chunks than a page of a small one", async () => {
    let fetched = [];
    const wrap = (stores) => {
      const get = async (digests) => {
        const found = await stores.archive.get(digests);
        fetched.push(...found.map(({ length }) => length));
        return found;
      };
      return { ...stores, archive: { ...stores.archive, get } };
    };
    const { session } = await testSession({}, { wrap });
    const text = Array.from({ length: 1_000_000 }, (_, line) => `${line}`.padEnd(49, " .")).join("\n");
    const ref = await archived(session, text);
    await session.fit();
    for (const at of [0, 25_000_000, 49_990_000]) {
      fetched = [];
      const page = await session.read({ ref: `${ref}?at=${at}` });
      expect(page.text.length).toBeGreaterThan(9000);
      expect(text.startsWith(page.text, at)).toBe(true);
      expect(fetched.length).toBeLessThanOrEqual(3);
    }
    const [{ payload }] = await eventsOf(session, "context.pruned");
    expect(payload.items).toMatchObject([
      { bytes: text.length, sha256: createHash("sha256").update(text).digest("hex") },
    ]);
  });

  test("a result that recurs, in one session or several, is stored once", async () => {
    const { store, session } = await testSession({ policy: { maxResultTokens: 200 } });
    const text = randomBytes(600_000).toString("base64");
    for (const each of [session, await store.ledger.session("other", { policy: { maxResultTokens: 200 } })]) {
      for (let copy = 0; copy < 3; copy++) {
        await archived(each, text);
        await each.fit();
      }
    }
    await store.ledger.rebuild();
    await store.reopen(store.deleteProjections);
    await store.ledger.rebuild();
    await store.reopen();
    // The index has an entry for each event, whether or not its text recurs.
    const [[bytes]] = rowsOf(store.dir, "projections.db", "SELECT sum(pgsize) FROM dbstat WHERE name GLOB 'index_*'");
    expect(statSync(join(store.dir, "projections.db")).size - bytes).toBeLessThan(1.5 * 600_000);
  });

  test("media come back as parts, with a description in the text", async () => {
    const { session } = await testSession();
    const images = [1, 2, 3, 4, 5, 6].map((fill) => png(30, 20, 200_000, fill));
    const pages = await pagesOf(session, await archived(session, [{ type: "text", text: "Screenshots:" }, ...images]));
    expect(pages[0].text).toMatch(/^Screenshots:\n\[image\/png, 30x20, 200000 bytes/);
    expect(pages.map((page) => page.parts.length)).toEqual([4, 2]);
    expect(pages.flatMap((page) => page.parts).every((part, index) => images[index].data.equals(part.data))).toBe(true);
  });

  test("another session's ref is refused, and a parent's works in its fork up to the fork", async () => {
    const { store, session } = await testSession();
    const inherited = await archived(session, "before the fork");
    const fork = await store.ledger.fork("s", "fork");
    const later = await archived(session, "after the fork");
    expect(await readAll(fork, inherited)).toBe("before the fork");
    await expect(fork.read({ ref: later })).rejects.toMatchObject({ code: "ref_not_found" });
    await expect((await store.ledger.session("stranger")).read({ ref: inherited })).rejects.toMatchObject({
      code: "ref_not_found",
    });
  });

  test.each(["", "file:///etc/hosts", "ledger://archive/../x", "ledger://history/9-1", "ledger://search?q=", 42])(
    "%j is refused as a ref",
    async (ref) => {
      const { session } = await testSession();
      await expect(session.read({ ref })).rejects.toMatchObject({ code: "invalid_ref" });
    },
  );

  test("a page cannot be asked to exceed 64 KiB", async () => {
    const { session } = await testSession();
    await expect(session.read({ ref: await archived(session, "x"), maxBytes: 65_537 })).rejects.toMatchObject({
      code: "invalid_input",
    });
  });
});

describe("the Read tool", () => {
  test("it is offered from the first request, and the tool list never changes", async () => {
    const { session } = await testSession({ window: 6000, tools: [{ name: "read_file" }] });
    await say(session, "Go.");
    const { tools } = (await session.context("anthropic")).body;
    expect(tools.map(({ name }) => name)).toEqual(["read_file", "Read"]);
    await work(session, 60, 400);
    const later = await session.context("anthropic");
    expect(later.actions.length).toBeGreaterThan(0);
    expect(later.body.tools).toEqual(tools);
  });

  test.each([
    [{ tools: [{ name: "Read" }] }, ["Read", "LedgerRead"]],
    [{ tools: [{ name: "Read" }], readTool: false }, ["Read"]],
    [{ readTool: "recall" }, ["recall"]],
  ])("with %j the tools are %j", async (options, names) => {
    const { session } = await testSession(options);
    expect((await session.render("anthropic")).tools.map(({ name }) => name)).toEqual(names);
  });

  test("a page is small enough never to be bounded, and goes stale back to the ref that it came from", async () => {
    const { session } = await testSession({ window: 16_000 });
    const ref = await archived(session, randomBytes(750_000).toString("base64"));
    await session.fit();
    const reads = [];
    for (let next = ref; reads.length < 12; ) {
      const page = await session.read({ ref: next });
      reads.push({
        ref: next,
        ...(await toolStep(session, [page.text], { name: "Read", input: { ref: next } })).results[0],
      });
      expect((await session.fit()).actions.map(({ type }) => type)).not.toContain("bound");
      next = page.next;
    }
    const body = await shown(session);
    expect(body).toContain(inJson(`is archived. Read it at ${reads[1].ref}]`));
    for (const read of reads) expect(body).not.toContain(refOf(read));
  });
});

describe("history and search", () => {
  test("history pages hold every message in order, results by their refs", async () => {
    const { session } = await testSession();
    const long = words(3000, "長い😀");
    await say(session, long);
    const [result] = await work(session, 1, 500);
    await answer(session, "All done.");
    const pages = await pagesOf(session, "ledger://history/1-99", 1000);
    for (const { text } of pages) expect(Buffer.byteLength(text)).toBeLessThanOrEqual(1000);
    const text = pages.map((page) => page.text).join("");
    expect(text).toBe(await readAll(session, "ledger://history/1-99"));
    const places = [long, '[calls read_file] {"path":"src/file0.ts"}', refOf(result), "All done."].map((each) =>
      text.indexOf(each),
    );
    expect(places).toEqual(places.filter((at) => at >= 0).sort((a, b) => a - b));
  });

  test("a message of many pieces pages to its exact text, is searched across them, and goes when erased", async () => {
    const { store, session } = await testSession();
    // The mark lies across the end of the first piece, and the next piece ends inside a character.
    const long = `${"x".repeat(65_533)}NEEDLE${"長".repeat(30_000)}\ud800 end`;
    const { id } = await say(session, long);
    expect(await readAll(session, "ledger://history/2", 50_000)).toBe(`[#2 user]\n${long}\n\n`);
    expect(await readAll(session, "ledger://search?q=needle")).toContain("xNEEDLE長");
    expect(await store.ledger.verify("s")).toMatchObject({ ok: true });
    await store.ledger.erase("s", id);
    expect(await readAll(session, "ledger://history/2")).not.toContain("xxx");
  });

  test.each([
    ["src/app/[id]/page.tsx", "src/app/[id]/page.tsx"],
    ["C:\\Users\\a b\\x.txt", encodeURIComponent("C:\\Users\\a b\\x.txt")],
    ["接続に失敗", "接続に失敗"],
    ["数据库", encodeURIComponent("数据库")],
    ["C++ & 100% #1", "C++ & 100% #1"],
    ["Two Words", "two+words"],
  ])("search finds %s in messages and in results, with refs that open there", async (needle, query) => {
    const { session } = await testSession();
    await say(session, `${words(900, "前")} ${needle} more`);
    await archived(session, `${words(90_000, "後")} ${needle} end`);
    await work(session, 2, 100);
    const hits = [...(await readAll(session, `ledger://search?q=${query}`)).matchAll(/(ledger:\/\/\S+)\] (.*)/g)];
    expect(hits.map(([, ref]) => ref.split("/")[2])).toEqual(["archive", "history"]);
    for (const [, ref, excerpt] of hits) {
      expect(excerpt).toContain(needle);
      expect((await session.read({ ref, maxBytes: 400 })).text).toContain(needle);
    }
  });

  test("search is paged, and finds each match once, across chunk and window boundaries too", async () => {
    const { session } = await testSession();
    const marks = Array.from({ length: 40 }, (_, index) => `NEEDLE${index};`);
    // Each mark straddles a multiple of 64 KiB.
    await archived(session, ".".repeat(65_533) + marks.map((mark) => mark.padEnd(65_536, ".")).join(""));
    const pages = await pagesOf(session, "ledger://search?q=needle", 1024);
    expect(pages.length).toBeGreaterThan(5);
    expect(pages.flatMap(({ text }) => text.match(/NEEDLE\d+;/g) ?? [])).toEqual(marks);
  });

  test("one page of a search scans a bounded amount, and says when there is more to scan", async () => {
    const { session } = await testSession();
    await say(session, "the needle is here");
    await archived(session, "hay ".repeat(5_000_000));
    const pages = await pagesOf(session, "ledger://search?q=needle");
    expect(pages.length).toBe(3);
    expect(pages[0].text).toContain("No match yet");
    expect(pages[2].text).toContain("the needle is here");
  });

  test("an excluded step and its result cannot be read or found", async () => {
    const { session } = await testSession();
    const step = await toolStep(session, ["the secret output"], { input: { token: "secret input" } });
    await session.append([{ type: "context.excluded", payload: { seq: step.seq } }]);
    await expect(session.read({ ref: refOf(step.results[0]) })).rejects.toThrow("excluded");
    expect(await readAll(session, "ledger://history/1-99")).not.toContain("secret");
    expect(await readAll(session, "ledger://search?q=secret")).toBe("No match.\n");
  });
});

test("a range of history that holds no message says so", async () => {
  const { session } = await testSession();
  await say(session, "Hello.");
  for (const range of ["900-1000", "1"])
    expect(await session.read({ ref: `ledger://history/${range}` })).toEqual({ text: "No messages in this range.\n" });
});
