import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openLedger } from "@runledger/runtime";
import axe from "axe-core";
import Database from "better-sqlite3";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";

import { describeBrowser, openPage } from "../support/browser.ts";
import { startServer } from "../support/chromium.mjs";
import { cliText } from "../support/cli.ts";
import { eventsOf, say, testStore } from "../support/harness.ts";
import { button, go, link, region, rows, saw } from "./pages.ts";
import {
  ask,
  BIG_RESULT,
  eventually,
  HOSTILE_ID,
  hashOf,
  MARKUP,
  paramsOf,
  recordMarkup,
  recordRun,
  shows,
} from "./support.ts";

describeBrowser("the inspector, in Chromium", () => {
  let [dir, ledger, server, run, hostile] = [];
  beforeAll(async () => {
    dir = mkdtempSync(join(tmpdir(), "runledger-"));
    ledger = await openLedger(dir, { onNotice: () => {} });
    [run, hostile] = [await recordRun(ledger), await recordMarkup(ledger)];
    server = await startServer(dir);
  });
  afterAll(async () => {
    await server?.kill();
    await ledger?.close();
    rmSync(dir, { recursive: true, force: true });
  });

  const open = (hash = "#/", options = {}) =>
    openPage(`${server.url}/${hash}${hash.includes("?") ? "&" : "?"}token=${server.token}`, options);
  const listed = (page, id) => page.locator(`tbody th a[href$="session=${id}"]`).first();
  async function serverOn(store, options) {
    const own = await startServer(store, options);
    onTestFinished(own.kill);
    return own;
  }

  /** Every view of a session, each with text that shows it has loaded. */
  const viewsOf = (id, { seq, event, ref }) => [
    ["#/", "Fork of"],
    [hashOf(id, "context", { seq }), "Unfold unchanged"],
    [hashOf(id, "context", { seq, show: "all" }), "System prompt"],
    [hashOf(id, "context", { seq, show: "body" }), '"messages"'],
    [hashOf(id, "timeline", { seq: event }), /session\.started.*Payload as JSON/s],
    [hashOf(id, "checkpoints"), /What it replaced.* tok/s],
    [hashOf(id, "calls"), "still unsettled"],
    [hashOf(id, "verify"), "Head hash"],
    [hashOf(id, "verify", { ref }), "1 page read"],
  ];

  test("a listed fork leads to its own page, which names its parent and its forks", async () => {
    const page = await open("#/?q=RETRY");
    await page.locator("tbody .name").click();
    await shows(page.locator("main"), new RegExp(`Fork of run at #${run.second + 1}.*Forked into third-try`, "s"));
  });

  test("the chart draws each series and mark, tells a request's sizes on hover, and goes to it on a click", async () => {
    const page = await open(hashOf("run"));
    const chart = page.getByRole("slider");
    await chart.locator("canvas").waitFor();
    const undrawn = () =>
      page.evaluate(() => {
        const canvas = document.querySelector("canvas");
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        const drawn = new Set();
        for (let at = 0; at < data.length; at += 4) drawn.add(`rgb(${data[at]}, ${data[at + 1]}, ${data[at + 2]})`);
        const keys = [...document.querySelectorAll(".legend i:not(.window)")];
        const colourOf = (key) => getComputedStyle(key)[key.matches(".swatch") ? "backgroundColor" : "color"];
        return [keys.length, ...keys.filter((key) => !drawn.has(colourOf(key))).map((key) => key.className)];
      });
    await eventually(undrawn).toEqual([6]);

    const headers = { authorization: `Bearer ${server.token}` };
    const { points } = await (await fetch(`${server.url}/ledger/v1/sessions/run/inspect/chart`, { headers })).json();
    const area = chart.locator(".u-over");
    const { width } = await area.boundingBox();
    const over = (seq) => ({
      position: { x: ((points.findIndex((point) => point.seq === seq) + 0.5) * width) / points.length, y: 40 },
    });
    await area.hover(over(run.second));
    const { tail } = points.find(({ seq }) => seq === run.second);
    await shows(page.getByLabel("Legend"), new RegExp(`tail\\s+${tail.toLocaleString("en-US")}\\s+window\\s+16,000`));
    await area.click(over(run.second));
    await shows(saw(page), new RegExp(`matches its recorded hash.*Event\\s+#${run.second}\\b`, "s"));
    await eventually(() => paramsOf(page).seq).toBe(String(run.second));

    await area.dragTo(area, { sourcePosition: over(run.first).position, targetPosition: over(run.third).position });
    await button(page, "Reset zoom").click();
    await button(page, "Reset zoom").waitFor({ state: "detached" });
    expect(paramsOf(page).seq).toBe(String(run.second));
    await area.click(over(run.last));
    await link(page, /checkpoint #/).click();
    await shows(region(page, "Summary"), "A short summary.");
  });

  test("a request shows what changed, its whole context and the exact body", async () => {
    const page = await open(hashOf("run", "context", { seq: run.second }));
    await button(page, "Next").click();
    await shows(saw(page).locator("del"), "Be brief.");
    await shows(saw(page).locator("ins"), "Be thorough.");
    expect(await saw(page).innerText()).not.toContain("the brief goes on");

    await button(page, "Next").click();
    await shows(saw(page), new RegExp(`Event\\s+#${run.third}\\b`));
    await link(page, "Unfold unchanged blocks").click();
    const message = saw(page).getByRole("listitem").filter({ hasText: "the brief goes on" });
    expect(await message.innerText()).not.toContain("the end of the brief");
    await button(message, "Show more").click();
    await shows(message, "the end of the brief");

    await link(page, "Provider body").click();
    await shows(saw(page), '"messages"');
    await page.reload();
    expect(JSON.parse(await saw(page).locator(".passage").textContent())).toEqual(await run.session.request(run.third));
    await button(page, "Previous").click();
    await shows(saw(page), new RegExp(`Event\\s+#${run.picture.seq - 1}\\b`));
  });

  test("a placeholder opens the archived result page by page, and an image is shown", async () => {
    const page = await open(hashOf("run", "context", { seq: run.second, show: "all" }));
    await link(saw(page), `ledger://archive/${run.big.id}`).click();
    const reader = page.getByRole("dialog");
    await button(reader, "Read the next page").click();
    await shows(reader, "2 pages read, to the end");
    expect(await reader.locator(".passage").textContent()).toBe(BIG_RESULT);
    await go(page, hashOf("run", "timeline", { seq: run.picture.seq }));
    await link(page, "Open image/png").click();
    await eventually(() => reader.getByRole("img").evaluate((image) => image.naturalWidth)).toBe(1);
  });

  test("a checkpoint's summary stands beside the messages it replaced, and an open call is listed", async () => {
    const page = await open(hashOf("run", "checkpoints"));
    const [summary, range] = [region(page, "Summary"), region(page, "What it replaced")];
    await shows(range, /the brief goes on.*I will read the log/s);
    await shows(summary, "A short summary.");
    const [left, right] = [await summary.boundingBox(), await range.boundingBox()];
    expect([left.y, left.x + left.width < right.x]).toEqual([right.y, true]);
    await link(page, /Unknown outcomes\s*1/).click();
    await shows(page.getByRole("listitem"), /deploy.*no outcome recorded.*production/s);
    await link(page.getByRole("listitem"), `#${run.session.seq}`).click();
    await shows(region(page, "Event"), "tool.started");
  });

  test("an imported transcript's contexts are labelled as reconstructed, and have no provider body", async () => {
    const messages = ["Hello", "Hi", "Goodbye", "Bye"].map((content, at) => ({
      role: at % 2 ? "assistant" : "user",
      content,
    }));
    writeFileSync(join(dir, "chat.json"), JSON.stringify(messages));
    cliText(dir, "import", join(dir, "chat.json"), "--session", "imported", "--from", "openai-chat");
    const page = await open(hashOf("imported"));
    await shows(saw(page), /reconstructed.*Hi.*Goodbye/s);
    await link(page, "Whole context").click();
    await shows(saw(page), /Hello.*Hi.*Goodbye/s);
    expect(await saw(page).innerText()).not.toContain("Read");
    await link(page, "Provider body").click();
    await shows(saw(page), "No provider body");
  });

  test("the timeline filters by type, text and failure, and a link keeps the filters", async () => {
    const page = await open(hashOf("run", "timeline"));
    const seqs = () => rows(page).locator(".number").allInnerTexts();
    const seqsOf = async (type) => (await eventsOf(run.session, type)).map(({ seq }) => String(seq));
    await page.getByLabel("Type").selectOption("tool.finished");
    await eventually(seqs).toEqual(await seqsOf("tool.finished"));
    await page.getByRole("searchbox").fill("THE LAST LINE");
    await eventually(() => paramsOf(page).q).toBe("THE LAST LINE");
    await page.reload();
    await eventually(seqs).toEqual([String(run.big.seq)]);
    await page.getByLabel("Errors only").check();
    await shows(page.locator("main"), "No event matches");
    await go(page, hashOf("run", "timeline", { errors: 1 }));
    await eventually(seqs).toEqual(await seqsOf("model.failed"));
  });

  test("100,000 events take a screenful of rows, and are not verified unasked", async () => {
    const session = await ledger.session("long");
    while (session.seq < 100_000) {
      const length = Math.min(10_000, 100_000 - session.seq);
      const event = (_, at) => ({ type: "custom", payload: { name: `note ${session.seq + at + 1}` } });
      await session.append(Array.from({ length }, event));
    }
    const page = await open(hashOf("long", "timeline"));
    const asked = [];
    page.on("request", (request) => asked.push(request.url()));
    const list = page.getByRole("listbox");
    await list.press("End");
    await shows(rows(page).last(), "note 100000");
    await page.getByLabel("Jump to seq").fill("54321");
    await page.keyboard.press("Enter");
    await shows(list.getByRole("option", { selected: true }), "note 54321");
    await list.evaluate((element) => element.scrollTo(0, element.scrollHeight / 4));
    await shows(list, "note 25005");
    expect(await rows(page).count()).toBeLessThan(60);
    await link(page, "Verification").click();
    await shows(page.locator("main"), "waits to be asked");
    expect(asked.filter((url) => url.includes("/verify"))).toEqual([]);
    expect(asked.length).toBeLessThan(30);
  });

  test("the printed link signs in, and its token is left in no address, history entry or referrer", async () => {
    const page = await openPage(server.url);
    await shows(page.locator("main"), "needs a token");
    const asked = [];
    page.on("request", (request) => asked.push(`${request.url()} ${request.headers().referer}`));
    for (const arrive of [
      () => {},
      () => page.evaluate(() => sessionStorage.clear()).then(() => page.goto("about:blank")),
    ]) {
      await arrive();
      await page.goto(server.inspector);
      await listed(page, "third-try").click();
      await page.goBack();
      await page.reload();
      await listed(page, "third-try").waitFor();
      expect(page.url()).toBe(`${server.url}/#/`);
      expect(await page.content()).not.toContain(server.token);
    }
    expect(asked.filter((each) => each.includes("/ledger/v1/")).length).toBeGreaterThan(0);
    expect(asked.join()).not.toContain(server.token);
  });

  test("with a token, the live tail follows, survives the server's death, and drops what is erased", async () => {
    const store = await testStore();
    const session = await store.ledger.session("team/live");
    for (let index = 0; index < 40; index++) await say(session, `message ${index}`);
    const token = "secret-of-the-auditor";
    const grants = [{ name: "auditor", token, scopes: ["read", "audit"], prefix: "team/" }];
    const flags = ["--tokens", join(store.dir, "tokens.json")];
    writeFileSync(flags[1], JSON.stringify(grants));
    const first = await serverOn(store.dir, { flags });
    const page = await openPage(`${first.url}/${hashOf("team/live", "timeline")}`);
    const main = page.locator("main");
    for (const [secret, outcome] of [
      ["wrong", "did not accept"],
      [token, "message 0"],
    ]) {
      await page.getByLabel("Token", { exact: true }).fill(secret);
      await page.keyboard.press("Enter");
      await shows(main, outcome);
    }
    await page.reload();
    await page.getByLabel("Live tail").check();
    await shows(main, "Following");
    const secret = await say(session, "a private remark");
    await shows(rows(page).last(), "a private remark");

    await first.kill();
    await shows(main, "Reconnecting");
    await say(session, "said while it was down");
    await serverOn(store.dir, { flags, port: first.port });
    await shows(main, /Following.*message 39.*a private remark.*said while it was down/s);
    await store.ledger.erase("team/live", secret.id);
    await shows(main, /said while it was down.*payload\.erased/s);
    expect(await main.innerText()).not.toContain("a private remark");

    expect(page.url() + (await page.evaluate(() => JSON.stringify(localStorage)))).not.toContain(token);
    await go(page, hashOf("another/team"));
    await shows(page.getByRole("alert"), "does not allow");
    await button(page, "Forget token").click();
    await shows(main, "needs a token");
    expect(await page.evaluate(() => sessionStorage.length)).toBe(0);
  });

  test("the live tail also extends the chart and a filtered timeline", async () => {
    const session = await ledger.session("growing");
    await say(session, "first");
    await ask(session, "One.");
    const page = await open(hashOf("growing", "context", { live: 1 }));
    await shows(saw(page), "first");
    await say(session, "second");
    await ask(session, "Two.");
    await shows(saw(page), "second");
    expect(await page.getByRole("slider").getAttribute("aria-valuemax")).toBe("2");
    await go(page, hashOf("growing", "timeline", { live: 1, type: "user.message" }));
    const gists = () => rows(page).locator(".gist").allInnerTexts();
    await eventually(gists).toEqual(["first", "second"]);
    await ask(session, "Three.");
    await say(session, "third");
    await eventually(gists).toEqual(["first", "second", "third"]);
  });

  test("an empty store, an unknown session, an erasure, damage and a lost server each say what they are", async () => {
    const store = await testStore();
    const own = await serverOn(store.dir);
    const page = await openPage(own.inspector);
    const main = page.locator("main");
    await shows(main, "No sessions yet");
    await go(page, hashOf("s"));
    await shows(page.getByRole("alert"), "no such session");
    const session = await store.ledger.session("s");
    await button(page, "Try again").click();
    await shows(main, "No requests yet");

    const message = await say(session, "a private remark");
    const request = await ask(session, "Noted.");
    await store.ledger.erase("s", message.id);
    await page.reload();
    await shows(saw(page), "This request was erased");
    await link(page, "Verification").click();
    const { head } = (await store.ledger.verify("s")).sessions[0];
    await shows(
      main,
      new RegExp(`✓ Verified.*${head}.*reproducible\\s+1 request.*Erasures\\s+#${message.seq}\\b`, "s"),
    );
    await page.getByText("made from it").click();
    await shows(main, new RegExp(`no longer reproducible\\s+#${request}\\b`));
    await button(page, "Verify requests too").click();
    await shows(main, "rendered again to their hashes");

    new Database(join(store.dir, "ledger.db")).exec(`DELETE FROM events WHERE seq = ${request + 1}`).close();
    await button(page, "Verify the chain").click();
    await shows(main, new RegExp(`✕ Failed.*ledger_damaged\\s+#${request + 1}`, "s"));
    await own.kill();
    await link(page, "Sessions").click();
    await shows(page.getByRole("alert"), "cannot be reached");
  });

  test("a view that stops at a damaged event says so, and does not claim that nothing is there", async () => {
    const store = await testStore();
    const session = await store.ledger.session("s");
    const message = await say(session, "Deploy it.");
    await ask(session, "Deploying.");
    await store.reopen(() =>
      new Database(join(store.dir, "ledger.db")).exec(`DELETE FROM events WHERE seq = ${message.seq}`).close(),
    );
    const page = await openPage((await serverOn(store.dir)).inspector);
    for (const view of ["context", "calls"]) {
      await go(page, hashOf("s", view));
      await shows(page.locator(".page"), new RegExp(`^Only the start .* damaged at seq ${message.seq}\\b[^\\n]*$`));
    }
  });

  test("markup and hidden characters in every field stay visible text, in every view", async () => {
    const page = await open();
    const expectOnlyText = async () => {
      const found = await page.evaluate(() => ({
        elements: document.querySelectorAll("body :is(script, style, svg, iframe, object, [onerror]), main img").length,
        links: [...document.links].filter((a) => !a.download && !a.getAttribute("href").startsWith("#/")).length,
        hidden: /[\p{Cf}\p{Cc}]/u.test((document.title + document.body.textContent).replace(/[\n\t]/g, "")),
      }));
      expect(found, page.url()).toEqual({ elements: 0, links: 0, hidden: false });
    };
    const places = { seq: hostile.request, event: 1, ref: `ledger://archive/${hostile.result.id}` };
    for (const [hash, loaded] of viewsOf(HOSTILE_ID, places)) {
      await go(page, hash);
      await shows(page.locator("main"), loaded);
      await shows(page.locator("main"), HOSTILE_ID);
      await expectOnlyText();
    }
    await shows(page.getByRole("dialog"), `${MARKUP} [link](/away) http://127.0.0.1/away ⟨U+202E⟩gnp.exe ⟨U+001B⟩[31m`);
    await shows(page.getByRole("figure"), /image\/svg\+xml.*not shown/);
    await go(page, hashOf(HOSTILE_ID, "checkpoints"));
    await shows(region(page, "Summary"), MARKUP);
    for (const { seq, hash } of await eventsOf(hostile.session)) {
      await go(page, hashOf(HOSTILE_ID, "timeline", { seq }));
      await shows(region(page, "Event"), hash);
      await expectOnlyText();
    }
  });

  test("the keyboard alone leads from the list to a request, an archived result and an event", async () => {
    const page = await open("#/?q=run");
    const isFocused = (locator) => locator.evaluate((element) => element === document.activeElement);
    const tabTo = async (locator, key = "Tab") => {
      for (let presses = 0; presses < 40 && !(await isFocused(locator)); presses++) await page.keyboard.press(key);
      expect(await isFocused(locator)).toBe(true);
    };
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await tabTo(listed(page, "run"));
    await press("Enter");
    await eventually(() => isFocused(page.getByRole("heading", { level: 1, name: "the brief" }))).toBe(true);
    await tabTo(link(page, /^Context$/));
    await press("Enter");
    const chart = page.getByRole("slider");
    await tabTo(chart);
    expect(await chart.evaluate((element) => getComputedStyle(element).outlineStyle)).toBe("solid");
    await press("Home", "ArrowRight", "ArrowRight");
    await shows(saw(page), new RegExp(`Event\\s+#${run.second}\\b`));
    const original = link(saw(page), "Open original");
    await tabTo(original);
    await press("Enter");
    await shows(page.getByRole("dialog"), "the log goes on");
    await press("Escape");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    expect(await isFocused(original)).toBe(true);
    await tabTo(link(page, "Timeline"), "Shift+Tab");
    await press("Enter");
    await tabTo(page.getByRole("listbox"));
    await press("ArrowDown");
    await shows(region(page, "Event"), new RegExp(`#${run.second + 1} model.responded.*The log is long`, "s"));
  });

  test.each([
    ["light", 1280],
    ["dark", 380],
  ])("in the %s theme, %i pixels wide, every view fits and passes axe", async (colorScheme, width) => {
    const page = await open("#/", { colorScheme, viewport: { width, height: 800 } });
    await page.evaluate(axe.source);
    const places = { seq: run.second, event: run.big.seq, ref: `ledger://archive/${run.picture.id}` };
    for (const [hash, loaded] of viewsOf("run", places)) {
      await go(page, hash);
      await shows(page.locator("main"), loaded);
      const { violations } = await page.evaluate(() => window.axe.run({ preload: false, resultTypes: ["violations"] }));
      expect(
        violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
        hash,
      ).toEqual([]);
      expect(await page.evaluate(() => document.documentElement.scrollWidth), hash).toBeLessThanOrEqual(width);
    }
  });

  test("the theme follows the system until it is switched, and the choice is kept", async () => {
    const page = await open("#/", { colorScheme: "dark" });
    const scheme = () => page.evaluate(() => getComputedStyle(document.documentElement).colorScheme);
    await eventually(scheme).toBe("dark");
    await page.emulateMedia({ colorScheme: "light" });
    await eventually(scheme).toBe("light");
    await button(page, "Dark theme").click();
    await page.reload();
    await eventually(scheme).toBe("dark");
  });
});
