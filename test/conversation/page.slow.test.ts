import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { eventually, HOSTILE_ID, MARKUP, recordMarkup, shows } from "../inspector/support.ts";
import { describeBrowser, openPage } from "../support/browser.ts";
import { cli, cliJson } from "../support/cli.ts";
import { answer, say, testSession, testStore } from "../support/harness.ts";
import { longSessions } from "../support/real-sessions.ts";
import { AWKWARD, expectAccessible, flip, LONG_LOG, recordChat, run, SECRETS } from "./support.ts";

/** Exports a session, and opens the file with the network off. */
async function openExport({ dir }, id, flags = [], options = {}) {
  const exported = cli(dir, ["export", id, "--html", ...flags]);
  const file = join(dir, "page.html");
  writeFileSync(file, exported.stdout);
  return { ...exported, page: await openPage(pathToFileURL(file).href, { offline: true, ...options }) };
}

const unfoldAll = (page) =>
  page.locator("details").evaluateAll((all) => {
    for (const each of all) each.open = true;
  });

test("flags that make no sense together are refused, and nothing is written", async () => {
  const { store } = await testSession();
  for (const [args, words] of [
    [["s", "--no-mask"], "--no-mask goes with --html"],
    [["s", "--html", "--sign", "key.pem"], "no hash chain to sign"],
    [["s", "--html", "--redacted"], "--redacted withholds"],
    [["s", "--html", "--json"], "Give one of them"],
    [["absent", "--html"], '"absent"'],
  ])
    expect(cli(store.dir, ["export", ...args])).toEqual({
      status: 2,
      stdout: "",
      stderr: expect.stringContaining(words),
    });
});

describeBrowser("an exported page, in Chromium", () => {
  test("it holds the conversation, its subagent, the files and the cost, and asks for nothing", async () => {
    const store = await testStore();
    await recordChat(store.ledger);
    const { page, status } = await openExport(store, "chat");
    expect([status, await page.title()]).toEqual([0, "Fix the **rounding** in the cart."]);
    const { usd } = cliJson(store.dir, "status", "chat").cost.total;
    await shows(
      page.locator("header"),
      new RegExp(`Cost\\s+at least \\$${usd.toFixed(2)}.*Input tokens\\s+100,000.*Output tokens\\s+10,000`, "s"),
    );
    await shows(
      page.locator("main"),
      /I will count in cents\..*Task.*Subagent.*Excluded a message.*Checkpoint.*All done/s,
    );
    for (const [path, text] of [
      ["src/cart.ts", AWKWARD],
      ["docs/cart.md", "Prices are in cents."],
    ]) {
      const file = page.locator(".file", { hasText: path });
      await file.locator("summary").click();
      await file.getByRole("link").click();
      await eventually(() => page.locator(":target ins").isVisible()).toBe(true);
      await shows(page.locator(":target ins"), text);
    }
    await unfoldAll(page);
    expect((await page.locator("main").textContent()).includes(LONG_LOG)).toBe(true);
    expect(await page.locator("img").evaluate((image) => image.naturalWidth)).toBe(1);
    expect(await page.evaluate(() => performance.getEntriesByType("resource").length)).toBe(0);
    expect(await page.locator("meta[http-equiv]").getAttribute("content")).toMatch(
      /^default-src 'none'; style-src 'sha256-[^' ]+'; img-src data:; base-uri 'none'; form-action 'none'$/,
    );
  });

  test("an unknown price, or usage that was not recorded, is unknown and never zero", async () => {
    const { store, session } = await testSession();
    await answer(session, "Hi.", { origin: { model: "home-made" }, usage: { inputTokens: 1200, outputTokens: 30 } });
    await answer(await store.ledger.session("bare", { title: "A greeting" }), "Hi.");
    await shows(
      (await openExport(store, "s")).page.locator("header"),
      /Cost\s+unknown.*1,200.*no known price for home-made/s,
    );
    await shows(
      (await openExport(store, "bare")).page.locator("header"),
      /^A greeting.*Cost\s+unknown.*Input tokens\s+unknown/s,
    );
  });

  test("markup and hidden characters in every field stay visible text", async () => {
    const store = await testStore();
    await recordMarkup(store.ledger);
    const { page } = await openExport(store, HOSTILE_ID);
    await unfoldAll(page);
    const found = await page.evaluate(() => ({
      elements: document.querySelectorAll("script, body style, svg, iframe, object, img, [onerror], a:not([href^='#'])")
        .length,
      hidden: /[\p{Cf}\p{Cc}]/u.test((document.title + document.body.textContent).replace(/[\n\t]/g, "")),
    }));
    expect(found).toEqual({ elements: 0, hidden: false });
    await shows(page.locator("main"), `${MARKUP} [link](/away) http://127.0.0.1/away ⟨U+202E⟩gnp.exe`);
    await shows(page.locator("header"), HOSTILE_ID);
  });

  test("keys are masked and counted unless that is turned off, and JSON Lines stay exact", async () => {
    const { store, session } = await testSession();
    for (const { text } of SECRETS) await run(session, "Bash", { command: `# secretlint-disable\n${text}` }, text);
    const pieces = SECRETS.flatMap((secret) => secret.pieces);
    const leftIn = (text) => pieces.filter((piece) => text.includes(piece));
    const masked = await openExport(store, "s");
    expect([leftIn(masked.stdout), masked.stderr]).toEqual([
      [],
      expect.stringMatching(`^Masked ${SECRETS.length} secrets\\.`),
    ]);
    await shows(masked.page.locator("main"), "[masked: anthropic]");
    const plain = cli(store.dir, ["export", "s", "--html", "--no-mask"]);
    expect([leftIn(plain.stdout), plain.stderr]).toEqual([pieces, expect.stringContaining("Nothing was masked")]);
    expect(leftIn(cli(store.dir, ["export", "s"]).stdout)).toEqual(pieces);
  });

  test("erased and damaged events are marked, and damage fails the command", async () => {
    const { store, session } = await testSession();
    const [erased, damaged] = [
      await say(session, "Private."),
      await say(session, "Pay 100."),
      await say(session, "After."),
    ];
    await store.ledger.erase("s", erased.seq);
    await store.reopen(() => flip(store.dir, damaged.seq));
    const { page, status, stdout, stderr } = await openExport(store, "s");
    expect([status, stderr]).toEqual([1, expect.stringContaining("marks 1 event that could not be read")]);
    await shows(
      page.locator("body"),
      /1 event could not be read.*This message was erased.*This event is damaged.*After\./s,
    );
    expect(stdout).not.toMatch(/Private\.|Pay 100/);
  });

  test.each([
    ["light", 1280, "rgb(245, 246, 248)"],
    ["dark", 380, "rgb(17, 20, 24)"],
  ])("in the %s theme, %i pixels wide, it fits and passes axe", async (colorScheme, width, ground) => {
    const store = await testStore();
    await recordChat(store.ledger);
    const { page } = await openExport(store, "chat", [], { colorScheme, viewport: { width, height: 800 } });
    expect(await page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor)).toBe(ground);
    await unfoldAll(page);
    await expectAccessible(page);
  });

  const real = (longSessions() ?? []).filter(
    (path, at, all) => all.findIndex((each) => join(each, "..") === join(path, "..")) === at,
  );
  test.skipIf(real.length === 0)("each real agent's changed files lead to its calls", async () => {
    for (const path of real) {
      const store = await testStore();
      await store.ledger.import(path, { session: "s" });
      const { page } = await openExport(store, "s");
      const tools = await page
        .locator(".file a")
        .evaluateAll((links) =>
          links.map(({ hash }) => document.querySelector(hash).parentElement.querySelector("b").textContent),
        );
      expect(tools.length, path).toBeGreaterThan(5);
      expect(tools.filter((name) => !/^(edit|write|apply_patch)$/i.test(name))).toEqual([]);
    }
  });
});
