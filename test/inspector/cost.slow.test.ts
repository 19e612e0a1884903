import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { describeBrowser } from "../support/browser.ts";
import { cliText } from "../support/cli.ts";
import { answer, say, words, work } from "../support/harness.ts";
import { button, drawnAt, region, saw, servedStore } from "./pages.ts";
import { eventually, paramsOf, shows } from "./support.ts";

const MINUTE_MS = 60_000;
const cacheOf = (page) => page.getByRole("region", { name: /^Cache/ });

/** One request, which the provider says that it read `cached` of from its cache. It gives the request's seq. */
async function billed(session, tokens, cached, model = "gpt-4o") {
  const usage = { prompt_tokens: tokens, completion_tokens: 50, prompt_tokens_details: { cached_tokens: cached } };
  const reply = { choices: [{ message: { role: "assistant", content: "Yes." }, finish_reason: "stop" }], usage };
  await say(session, "Go on.");
  await session.callModel("openai-chat", async () => reply, { params: { model } });
  return session.seq - 1;
}

describeBrowser("the inspector's cache chart and cost", () => {
  test("each miss is marked with its cause, and the cost and saving are those of `status`", async () => {
    let time = Date.now();
    const { store, ledger, open } = await servedStore(undefined, { now: () => time });
    const session = await ledger.session("s", { window: 16_000, system: "Be brief.", summariser: () => "Summary." });
    await billed(session, 9000, 0);
    const hit = await billed(session, 10_000, 9000);
    time += 12 * MINUTE_MS;
    const expiry = await billed(session, 10_500, 0);
    await session.configure({ system: "Be thorough." });
    const caller = await billed(session, 11_000, 0);
    const unknown = await billed(session, 11_500, 0);
    await work(session, 8, 700);
    const checkpoint = await session.compact();
    const edit = await billed(session, 5000, 0);

    const page = await open("s", "context");
    const cache = cacheOf(page);
    await shows(saw(page), "matches its recorded hash");
    const plot = cache.getByRole("img");
    const [read, unread] = [await drawnAt(plot, ".swatch.cached"), await drawnAt(plot, ".swatch.uncached")];
    // The selected request is shaded. Of the 52,000 tokens of the others, 9,000 were cached.
    expect(read.pixels / (read.pixels + unread.pixels)).toBeCloseTo(9 / 52, 1);
    await page.mouse.click(read.x, read.y);
    await shows(saw(page), new RegExp(`Event\\s+#${hit}\\b`));
    await shows(cache, /cached\s+9,000\s+uncached\s+1,000.*90.0% of 10,000 tokens cached/s);

    const status = cliText(store, "status", "s");
    for (const [cause, seq, words] of [
      ["caller", caller, `the caller changed the system prompt at #${caller - 2}`],
      ["expiry", expiry, "expired in a pause of 12 min"],
      ["edit", edit, `our checkpoint at #${checkpoint.seq}`],
      ["unknown", unknown, "the ledger does not show why"],
    ]) {
      const { x, y } = await drawnAt(plot, `.legend i.${cause}`, { topPx: 15 });
      await page.mouse.click(x, y);
      await page.mouse.move(0, 0);
      await shows(saw(page), new RegExp(`Event\\s+#${seq}\\b`));
      await shows(cache.locator(".readout"), words);
      expect(status).toContain(words);
    }

    const [, cost, share] = /^Cost +(\S+), .* (\d+%) of input cached/m.exec(status);
    const [, saving, savedShare] = /^Saving +(\S+), or (\S+%)/m.exec(status);
    const figures = await region(page, "Cost and saving").locator("dd").allInnerTexts();
    expect(figures.map((text) => text.split("\n")[0])).toEqual([cost, saving, share, "4"]);
    expect([cost, figures[1]]).toEqual([expect.stringMatching(/^\$0\.\d*[1-9]/), expect.stringContaining(savedShare)]);
  });

  test("a drag on either plot zooms both", async () => {
    const { ledger, open } = await servedStore();
    const session = await ledger.session("s");
    const seqs = [];
    for (let index = 0; index < 10; index++) seqs.push(await billed(session, 9000, 8000));
    const page = await open("s", "context");
    const [size, cache] = [page.getByRole("slider").locator(".u-over"), cacheOf(page).locator(".u-over")];
    const { width } = await cache.boundingBox();
    const at = (share) => ({ x: width * share, y: 30 });
    await cache.dragTo(cache, { sourcePosition: at(0.25), targetPosition: at(0.55) });
    await button(page, "Reset zoom").waitFor();
    await size.click({ position: at(0.05) });
    await eventually(() => paramsOf(page).seq).toBe(String(seqs[2]));
    await cache.click({ position: at(0.95) });
    await eventually(() => paramsOf(page).seq).toBe(String(seqs[5]));
    await button(page, "Reset zoom").click();
    await cache.click({ position: at(0.05) });
    await eventually(() => paramsOf(page).seq).toBe(String(seqs[0]));
  });

  test("a price or a usage that is not known is shown as unknown, and never as zero", async () => {
    const { ledger, open } = await servedStore();
    await billed(await ledger.session("unpriced"), 9000, 0, "our-own-model");
    await answer(await ledger.session("unmetered"), "No usage.");
    for (const [id, why] of [
      ["unpriced", "no known price for our-own-model"],
      ["unmetered", "1 with no recorded usage"],
    ]) {
      const summary = region(await open(id, "context"), "Cost and saving");
      await shows(summary, new RegExp(`^Cost\\s+unknown\\s.*${why}`));
      expect(await summary.innerText()).not.toContain("$");
    }
  });

  test("an imported session has its cost, and every miss however many there are", async () => {
    const { store, open } = await servedStore();
    const lines = Array.from({ length: 120 }, (_, index) => {
      const usage = {
        input_tokens: 10,
        cache_creation_input_tokens: 9000,
        cache_read_input_tokens: 0,
        output_tokens: 5,
      };
      const content = [{ type: "text", text: words(20) }];
      const message =
        index % 2
          ? { role: "assistant", id: `m${index}`, model: "claude-sonnet-4-5", content, usage }
          : { role: "user", content };
      const timestamp = new Date(Date.UTC(2026, 0, 5) + index * 10 * MINUTE_MS).toISOString();
      const parentUuid = index > 0 ? `u${index - 1}` : null;
      return JSON.stringify({ type: message.role, uuid: `u${index}`, parentUuid, sessionId: "x", timestamp, message });
    });
    writeFileSync(join(store, "chat.jsonl"), lines.join("\n"));
    cliText(store, "import", join(store, "chat.jsonl"), "--session", "imported");
    const [, cost] = /^Cost +(\$\S+),/m.exec(cliText(store, "status", "imported"));
    const page = await open("imported", "context");
    await shows(region(page, "Cost and saving"), /all its requests were imported.*Large cache misses\s+59\b/s);
    await shows(region(page, "Cost and saving"), cost);
    await page.getByRole("slider").press("Home");
    await page.getByRole("slider").press("PageUp");
    await shows(cacheOf(page), /expiry ×59.*Missed 9,000 tokens: expired in a pause of 20 min/s);
    await shows(page.locator(".chart"), "Request 2 at");
  });
});
