import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { describeBrowser } from "../support/browser.ts";
import { cliText } from "../support/cli.ts";
import { answer, call, eventsOf, say, work } from "../support/harness.ts";
import { drawnAt, go, link, region, rows, saw, servedStore, tab } from "./pages.ts";
import { ask, eventually, hashOf, paramsOf, recordRun, shows } from "./support.ts";

/** The words of the page's headings that are drawn on more than one line. */
const brokenWords = (page) =>
  page.evaluate(() =>
    [...document.querySelectorAll("h1, h2, h3")].flatMap((heading) =>
      [...heading.childNodes]
        .filter(({ nodeType }) => nodeType === Node.TEXT_NODE)
        .flatMap((node) =>
          [...node.data.matchAll(/\w+/g)].flatMap(({ 0: word, index }) => {
            const range = new Range();
            range.setStart(node, index);
            range.setEnd(node, index + word.length);
            return range.getClientRects().length > 1 ? word : [];
          }),
        ),
    ),
  );

describeBrowser("finding one's way in the inspector", () => {
  test.each([
    ["checkpoints", (round) => `Summary ${round}.`],
    ["context", (round) => `Question ${round}.`],
  ])("a link copied on arrival at %s opens the same after the next compaction", async (view, textOf) => {
    const { ledger, open } = await servedStore();
    let round = 0;
    const session = await ledger.session("s", { window: 8000, summariser: () => `Summary ${round}.` });
    const nextRound = async () => {
      await work(session, 8, 700, `round${++round}`);
      await session.compact();
      await say(session, `Question ${round}.`);
      await ask(session, "Yes.");
    };
    await nextRound();
    const page = await open("s", view);
    await shows(page.locator(".page"), textOf(1));
    const copied = page.url();
    await nextRound();
    await page.goto("about:blank");
    await page.goto(copied);
    await shows(page.locator(".page"), textOf(1));
    expect(await page.locator(".page").innerText()).not.toContain(textOf(2));
  });

  test("while the live tail follows the latest request, the address names it", async () => {
    const { ledger, open } = await servedStore();
    const session = await ledger.session("s");
    await say(session, "Hello.");
    const first = await ask(session, "One.");
    const page = await open("s", "context", { live: 1 });
    await eventually(() => paramsOf(page).seq).toBe(String(first));
    const second = await ask(session, "Two.");
    await eventually(() => paramsOf(page).seq).toBe(String(second));
    await page.getByRole("slider").press("Home");
    await ask(session, "Three.");
    await eventually(() => page.getByRole("slider").getAttribute("aria-valuemax")).toBe("3");
    await shows(saw(page), new RegExp(`Event\\s+#${first}\\b`));
  });

  test("the heading is the session's title, with its id and its real times, and follows a new title", async () => {
    const { store, ledger, open } = await servedStore();
    const lines = ["Fix the login page", "Fixed."].map((content, index) => {
      const role = index ? "assistant" : "user";
      const [uuid, parentUuid, timestamp] = [`u${index}`, index ? "u0" : null, `2026-03-04T0${index + 8}:15:00Z`];
      return JSON.stringify({ type: role, uuid, parentUuid, sessionId: "x", timestamp, message: { role, content } });
    });
    writeFileSync(join(store, "chat.jsonl"), lines.join("\n"));
    cliText(store, "import", join(store, "chat.jsonl"), "--session", "chat-7");
    const page = await open("chat-7", "timeline", { live: 1 });
    await shows(
      page.locator(".session-title"),
      /^Fix the login page\s+chat-7.*2026-03-04 08:15 to 09:15 UTC.*claude-code/s,
    );
    await ledger.session("chat-7", { title: "Login" });
    await shows(page.locator("h1"), /^Login$/);
    expect(await page.title()).toBe("Timeline · Login · runledger");
  });

  test("Conversation, Context and Timeline share the event that was selected", async () => {
    const { ledger, open } = await servedStore();
    const { second } = await recordRun(ledger);
    const page = await open("run", "context", { seq: second });
    for (const name of ["Conversation", "Timeline", "Conversation", "Context"]) {
      await tab(page, name).click();
      await shows(page.locator(".tabs [aria-current]"), name);
      expect(paramsOf(page).seq).toBe(String(second));
    }
  });

  test("the timeline finds arguments that hold a quote, a backslash or an escaped letter", async () => {
    const { ledger, open } = await servedStore();
    const session = await ledger.session("s");
    const quoted = await answer(session, [call("bash", { command: 'grep "two words" log' })]);
    const path = await answer(session, [call("read", { path: "C:\\temp\\notes.txt" })]);
    const cut = await answer(session, [{ ...call("write"), arguments: '{"text":"caf\\u00e9 \\"au lait' }]);
    const page = await open("s", "timeline");
    for (const [text, { seq }] of [
      ['grep "two words"', quoted],
      ["c:\\temp\\notes", path],
      ['café "au', cut],
    ]) {
      await page.getByRole("searchbox").fill(text);
      await eventually(() => rows(page).locator(".number").allInnerTexts()).toEqual([String(seq)]);
    }
  });

  test("a click on the overflow mark opens the refused request, which says that it was refused", async () => {
    const { ledger, open } = await servedStore();
    const { session } = await recordRun(ledger);
    const [{ seq, payload }] = await eventsOf(session, "model.failed");
    const page = await open("run", "context");
    await shows(saw(page), "reconstructed");
    const { x, y } = await drawnAt(page.getByRole("slider"), ".legend i.overflow");
    await page.mouse.click(x, y);
    await shows(saw(page), new RegExp(`Event\\s+#${payload.request}\\b`));
    await shows(saw(page), /This request was refused.*overflow.*maximum context length/s);
    await link(saw(page).getByRole("note"), `#${seq}`).click();
    await shows(region(page, "Event"), "model.failed");
  });

  test.each([320, 380])("%i pixels wide, no heading breaks inside a word and every tab is in sight", async (width) => {
    const { ledger, open } = await servedStore();
    await recordRun(ledger);
    const page = await open("run", "timeline", {}, { viewport: { width, height: 700 } });
    for (const [view, loaded] of [
      ["verify", "Head hash"],
      ["context", "reconstructed"],
      ["checkpoints", "source hash matches"],
      ["calls", "still unsettled"],
    ]) {
      await go(page, hashOf("run", view));
      await shows(page.locator("main"), loaded);
      expect.soft(await brokenWords(page), view).toEqual([]);
      const edges = await page.locator(".tabs a").evaluateAll((all) => all.map((a) => a.getBoundingClientRect().right));
      expect(edges.filter((right) => right <= width)).toHaveLength(7);
      expect(await page.evaluate(() => document.documentElement.scrollWidth), view).toBeLessThanOrEqual(width);
    }
  });
});
