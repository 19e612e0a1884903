import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openLedger } from "@runledger/runtime";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { eventually, HOSTILE_ID, hashOf, MARKUP, paramsOf, recordMarkup, shows } from "../inspector/support.ts";
import { describeBrowser, openPage } from "../support/browser.ts";
import { startServer } from "../support/chromium.mjs";
import { answer, call, finish, gate, say, testStore, words, work } from "../support/harness.ts";
import { describePostgres, freshDatabase } from "../support/postgres.ts";
import { AWKWARD, expectAccessible, flip, LONG_LOG, recordChat, run } from "./support.ts";

const chatOf = (page) => page.getByRole("region", { name: "Messages" });
const button = (within, name) => within.getByRole("button", { name }).first();
const current = (page) => page.locator("mark[aria-current]");
const openOn = (server, id, params = {}, options = {}) =>
  openPage(`${server.url}/${hashOf(id, "conversation", { ...params, token: server.token })}`, options);

/** Waits until the top of an element is within the list's view. */
const inView = (locator) =>
  eventually(() =>
    locator.evaluateAll(([element]) => {
      const [own, list] = [element, element?.closest(".chat")].map((each) => each?.getBoundingClientRect());
      return Boolean(own && own.top >= list.top && own.top < list.bottom);
    }),
  ).toBe(true);

/** A store with the recorded chat, and a server on it, for the length of a suite. */
function servedChat(location) {
  const served = { open: (...args) => openOn(served.server, ...args) };
  beforeAll(async () => {
    served.store = await location();
    served.ledger = await openLedger(served.store, { onNotice: () => {} });
    served.chat = await recordChat(served.ledger);
    served.server = await startServer(served.store);
  });
  afterAll(async () => {
    await served.server?.kill();
    await served.ledger?.close();
  });
  return served;
}

function onEveryStore(served) {
  test("it is the default view, and reads as a chat whose calls and reasoning unfold", async () => {
    const page = await openPage(`${served.server.url}/#/?session=chat&token=${served.server.token}`);
    const chat = chatOf(page);
    await shows(
      chat,
      /User.*Fix the \*\*rounding\*\* in the cart\..*Reasoning.*I will count in cents\..*Edit\s+src\/cart\.ts\s+\+1 −1.*Bash\s+npm test\s+error/s,
    );
    expect(await chat.innerText()).not.toContain("Edited.");
    await button(chat, /^Reasoning/).click();
    await shows(chat, "Floats drift.\nCents would be safer.");
    await button(chat, /^Edit/).click();
    await shows(chat.locator("ins"), AWKWARD);
    await shows(chat, /sum\(prices\).*Result\s+Edited\./s);
    await button(chat, /^screenshot/).click();
    await eventually(() => chat.locator("img").evaluate((image) => image.naturalWidth)).toBe(1);

    await chat.press("End");
    await inView(chat.getByText("All done"));
    await shows(chat, /excluded.*Excluded a message\s+wrong chat.*failed: throttled\s+Slow down\..*Checkpoint/s);
    await button(chat, /^Checkpoint/).click();
    await shows(chat, "The cart was fixed.\nTests pass.");
    await chat.press("Home");
    await shows(chat.locator("ins"), AWKWARD);
  });

  test("a link from a search unfolds the match, deep in a long result, and the others are a key away", async () => {
    const { log, wrong, last, edit } = served.chat;
    const page = await served.open("chat", { seq: log.result.seq, q: "needle" });
    const find = page.getByRole("search");
    await inView(current(page));
    expect(await current(page).innerText()).toBe("NEEDLE");
    await shows(find, "1 of 3");
    for (const [move, place, { seq }] of [
      [() => button(find, "Next match").click(), 2, wrong],
      [() => find.getByRole("searchbox").press("Enter"), 3, last],
      [() => button(find, "Next match").click(), 1, log.step],
      [() => find.getByRole("searchbox").press("Shift+Enter"), 3, last],
    ]) {
      await move();
      await shows(find, `${place} of 3`);
      await inView(page.locator(`[data-seq="${seq}"] mark[aria-current]`));
    }
    await find.getByRole("searchbox").fill(AWKWARD.toUpperCase());
    await inView(page.locator("ins mark[aria-current]"));
    expect([await current(page).innerText(), paramsOf(page).session]).toEqual([AWKWARD, "chat"]);
    await eventually(() => paramsOf(page).seq).toBe(String(edit.seq));
    await find.getByRole("searchbox").fill("absent");
    await shows(find, "0 matches");
  });

  test("a changed file leads to what was asked and to the call, in a subagent too, which opens in place", async () => {
    const page = await served.open("chat", { seq: served.chat.last.seq });
    const [chat, files] = [chatOf(page), page.getByRole("complementary")];
    await shows(files, /Files changed \(2\).*cart\.md.*cart\.ts/s);
    await button(files, /^cart\.ts/).click();
    await shows(files, "Fix the **rounding** in the cart.");
    await files.getByRole("link", { name: /^edited/ }).click();
    await inView(chat.locator("ins"));
    await button(chat, /^Subagent/).click();
    await shows(
      chat,
      /Task\s+Check the docs.*Subagent.*Bring the docs up to date\..*The docs now say cents\..*src\/file0\.ts/s,
    );

    await chat.press("End");
    await inView(chat.getByText("All done"));
    await files.getByRole("link", { name: /^edited/ }).click();
    await inView(chat.locator("ins"));

    await button(files, /^cart\.md/).click();
    await files.getByRole("link", { name: /^written.*in a thread/ }).click();
    await shows(chat.locator("ins"), "Prices are in cents.");
    expect(paramsOf(page).session).toBe("chat.helper");
  });

  test("the live tail follows the end, fills in a result, leaves a reader in peace, and drops what is erased", async () => {
    const session = await served.ledger.session("live");
    await work(session, 50, 5);
    const page = await served.open("live", { live: 1 });
    const chat = chatOf(page);
    const secret = await say(session, "My card number is private.");
    const step = await answer(session, [call("Write", { file_path: "new.txt", content: "x" })]);
    await inView(chat.getByText("no result"));
    await finish(session, step, 0, "Disk full.", "error");
    await shows(chat, /Write\s+new\.txt\s+error/);

    await chat.press("Home");
    await run(session, "Write", { file_path: "later.txt", content: "x" }, "ok");
    await shows(page.getByRole("complementary"), "later.txt");
    expect(await chat.evaluate((list) => list.scrollTop)).toBe(0);
    await chat.press("End");
    await work(session, 45, 5, "more");
    await inView(chat.getByText("src/more44.ts"));

    // An erasure loads the whole view again, so it comes last.
    const pin = await say(session, "And my PIN is private.");
    await inView(chat.getByText("And my PIN is private."));
    await served.ledger.erase("live", pin.seq);
    await shows(chat, /This message was erased\.\s+erased.*Erased an event/s);
    expect(await page.locator("main").textContent()).not.toContain("my PIN");
    // The first message is the title too.
    await shows(page.getByRole("heading", { level: 1 }), "card number");
    await served.ledger.erase("live", secret.seq);
    await eventually(() => page.locator("html").textContent()).not.toContain("card number");
  });
}

describeBrowser("the Conversation view, in Chromium", () => {
  describePostgres("on PostgreSQL", () => onEveryStore(servedChat(freshDatabase)));

  describe("on SQLite", () => {
    const served = servedChat(() => mkdtempSync(join(tmpdir(), "runledger-")));
    afterAll(() => rmSync(served.store, { recursive: true, force: true }));
    onEveryStore(served);

    test("a long result is read a page at a time, to its end and back to its start", async () => {
      const page = await served.open("chat", { seq: served.chat.log.result.seq, q: "needle" });
      const entry = page.locator(".entry[aria-current]");
      await inView(current(page));
      expect((await entry.innerText()).length).toBeLessThan(5000);
      for (const name of [/^Show more/, /^Show earlier/])
        while (await button(entry, name).count()) await button(entry, name).click();
      await eventually(async () => (await entry.locator(".text-code").textContent()) === LONG_LOG).toBe(true);
    });

    test("entries show before the whole session has been read, and get their late results once it has", async () => {
      const session = await served.ledger.session("late");
      const step = await answer(session, [call("deploy")]);
      await session.append(
        Array.from({ length: 300 }, () => ({ type: "user.message", payload: { content: "Well?" } })),
      );
      await finish(session, step, 0, "It broke.", "error");
      const page = await served.open("chat");
      const read = gate();
      await page.route(/late\/conversation$/, (route) => read.opened.then(() => route.continue()));
      await page.goto(`${served.server.url}/${hashOf("late", "conversation")}`);
      await shows(page.locator("main"), /Reading the rest….*deploy\s+no result/s);
      read.open();
      await shows(chatOf(page), /deploy\s+error/);
    });

    test("a link to an event that is not shown says so", async () => {
      await shows((await served.open("chat", { seq: 1 })).locator("main"), "Event #1 is not part of the conversation");
      await shows((await served.open("chat", { seq: 99_999 })).getByRole("alert"), "no such event");
    });

    test("of a long session only what is near the view is fetched and drawn, and scrolling up does not jump", async () => {
      const session = await served.ledger.session("long");
      const message = (_, at) => ({
        type: "user.message",
        payload: { content: `Message ${at}\n${words((at % 7) * 13)}` },
      });
      const messages = Array.from({ length: 12_000 }, message);
      for (const from of [0, 6000]) await session.append(messages.slice(from, from + 6000));
      const page = await served.open("long", { seq: 9000 });
      const chat = chatOf(page);
      await inView(page.locator('[data-seq="9000"]'));
      for (let turn = 0; turn < 30; turn++) {
        const { seq, top } = await chat.evaluate((list) => {
          const entry = [...list.querySelectorAll(".entry")].find((each) => each.getBoundingClientRect().top > 150);
          const before = { seq: entry.dataset.seq, top: entry.getBoundingClientRect().top };
          list.scrollTop -= 400;
          return before;
        });
        await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))));
        await eventually(() => page.locator(".stretch.waiting").count()).toBe(0);
        await eventually(async () =>
          Math.abs((await page.locator(`[data-seq="${seq}"]`).boundingBox()).y - top - 400),
        ).toBeLessThan(3);
      }
      expect(await page.locator(".entry").count()).toBeLessThan(200);
      const fetched = await page.evaluate(
        () => performance.getEntriesByType("resource").filter(({ name }) => name.includes("/entries")).length,
      );
      expect(fetched).toBeLessThan(20);
      await page.getByRole("searchbox", { name: "Find" }).fill("message 11999");
      await inView(current(page));
      await shows(page.getByRole("search"), /1 of 1$/);
    });

    test("a record that is altered under the server shows as damaged, among the sound ones", async () => {
      const store = await testStore();
      const session = await store.ledger.session("s");
      const [, middle] = [await say(session, "Before."), await say(session, "Pay 100."), await say(session, "After.")];
      const server = await startServer(store.dir);
      onTestFinished(server.kill);
      const page = await openOn(server, "s");
      await shows(chatOf(page), "Pay 100.");
      flip(store.dir, middle.seq);
      await page.reload();
      await shows(chatOf(page), new RegExp(`Before\\..*This event is damaged.*at seq ${middle.seq}\\b.*After\\.`, "s"));
      await shows(page.getByRole("complementary"), "leaves out 1 unreadable event");
      expect(await page.locator("main").textContent()).not.toContain("Pay 100.");
    });

    test("markup and hidden characters stay visible text, folded, unfolded and highlighted", async () => {
      await recordMarkup(served.ledger);
      const page = await served.open(HOSTILE_ID, { q: "<img" }, { viewport: { width: 1280, height: 6000 } });
      await shows(chatOf(page), "Checkpoint");
      await current(page).waitFor();
      const folded = chatOf(page).locator('[aria-expanded="false"]');
      while (await folded.count()) await folded.first().click();
      await eventually(() => page.locator(".loading").count()).toBe(0);
      const found = await page.evaluate(() => ({
        elements: document.querySelectorAll("main :is(script, style, svg, iframe, img, [onerror], .injected)").length,
        links: [...document.links].filter((a) => !a.getAttribute("href").startsWith("#/")).length,
        hidden: /[\p{Cf}\p{Cc}]/u.test(document.body.textContent.replace(/[\n\t]/g, "")),
      }));
      expect(found).toEqual({ elements: 0, links: 0, hidden: false });
      await shows(chatOf(page), `${MARKUP} [link](/away) http://127.0.0.1/away ⟨U+202E⟩gnp.exe`);
    });

    test.each([
      ["light", 1280],
      ["dark", 1280],
      ["light", 380],
      ["dark", 380],
    ])("in the %s theme, %i pixels wide, it fits and passes axe", async (colorScheme, width) => {
      const options = { colorScheme, viewport: { width, height: 800 } };
      const page = await served.open("chat", { seq: served.chat.edit.seq, q: "start" }, options);
      await inView(current(page));
      await button(chatOf(page), /^Subagent/).click();
      await shows(chatOf(page), "The docs now say cents.");
      await expectAccessible(page);
      await chatOf(page).press("End");
      await inView(page.getByText("All done"));
      await expectAccessible(page);
      expect(await chatOf(page).evaluate((list) => list.scrollWidth - list.clientWidth)).toBe(0);
      if (width < 900) await button(page, /^Files$/).click();
      await button(page, /^cart\.ts/).click();
      await expectAccessible(page);
      await page.getByRole("link", { name: /^edited/ }).click();
      await inView(page.locator("ins").first());
      expect(await page.locator("ins").first().isVisible()).toBe(true);
    });
  });
});
