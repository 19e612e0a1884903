import axe from "axe-core";
import { expect, onTestFinished, test } from "vitest";
import { chat, DAY_MS, leaveCall, ledgerAt, MARCH, paid } from "../index/support.ts";
import { scratch } from "../ledger/support.ts";
import { describeBrowser, openPage } from "../support/browser.ts";
import { startServer } from "../support/chromium.mjs";
import { toolStep } from "../support/harness.ts";
import { describePostgres, freshDatabase } from "../support/postgres.ts";
import { eventually, MARKUP, paramsOf, shows } from "./support.ts";

async function firstPage(location, options) {
  const { ledger, clock } = await ledgerAt(location);
  const fix = await chat(ledger, "dev/1", "Fix the rounding in refunds", { metadata: { tenant: "acme" } });
  await paid(fix, "Looking.", 100_000);
  for (const name of ["Read", "Read", "Read", "Edit"])
    await toolStep(fix, ["src\\pay.ts"], { name, input: { path: "src\\pay.ts", old_string: "floor" } });
  clock.time = MARCH + DAY_MS;
  const refund = await chat(ledger, "shop/1", "Refund order 48213977", { metadata: { tenant: "zeta" } });
  await paid(refund, "Checking.", 100_000, { model: "gpt-5" });
  await leaveCall(refund, "refund", "approval.requested");
  await ledger.fork("dev/1", "dev/2", { at: 2 });
  const odd = await chat(ledger, `shop/${MARKUP}`, MARKUP, {
    title: MARKUP,
    metadata: { [MARKUP]: MARKUP, project: MARKUP },
  });
  await paid(odd, "Paying.", 10, { model: MARKUP });
  await leaveCall(odd, MARKUP, "tool.started");
  const server = await startServer(location);
  onTestFinished(server.kill);
  const page = await openPage(server.inspector, options);
  const region = (name) => page.getByRole("region", { name });
  const titles = () => page.locator("tbody .name").allInnerTexts();
  await eventually(titles).toHaveLength(4);
  return { ledger, page, region, titles };
}

function mainViews(store) {
  test("it says what happened, what it cost and what needs a person", async () => {
    const { page, region, titles } = await firstPage(await store());
    expect(await titles()).toEqual([
      MARKUP,
      "Fix the rounding in refunds",
      "Refund order 48213977",
      "Fix the rounding in refunds",
    ]);
    await shows(page.locator("tbody tr").nth(1), "Fork of dev/1 at #2");
    await shows(
      page.locator("tbody tr").last(),
      /dev\/1.*tenant: acme.*claude-sonnet-4-5\s+2026-03-01 12:00\s+100.1K\s+\$0.30/s,
    );
    await shows(page.locator("tbody tr").first(), /1 unknown.*unknown$/s);
    expect(await page.locator(".injected, main img").count()).toBe(0);

    const costs = region("Cost by day and model");
    await shows(costs, /\$0.43 \+ unknown.*claude-sonnet-4-5\s+\$0.30.*gpt-5\s+\$0.13/s);
    const heights = await costs.locator(".bars [data-colour]").evaluateAll((all) => all.map((bar) => bar.offsetHeight));
    expect(heights[0] / heights[1]).toBeCloseTo(0.3015 / 0.126, 0);
    await costs.getByRole("button", { name: "2026-03-01: $0.30" }).click();
    await eventually(titles).toEqual(["Fix the rounding in refunds"]);

    await shows(region("Waiting for a person"), /refund\s+needs approval\s+Refund order 48213977.*outcome unknown/s);
    await region("Waiting for a person")
      .getByRole("link", { name: /outcome unknown/ })
      .click();
    await shows(page.locator("main"), "still unsettled");
  });

  test("a search leads to the call that changed a file", async () => {
    const { page, region } = await firstPage(await store());
    await page.getByRole("searchbox").fill("SRC\\pay");
    const found = region("In messages, calls and results");
    await shows(found, /8 events in 1 session.*Fix the rounding in refunds\s+1 edit of this file.*\$0.30/s);
    await found.getByRole("button", { name: "Edit 1" }).click();
    expect(await found.locator("mark").allInnerTexts()).toEqual(["src\\pay"]);
    await found.getByRole("link", { name: /^Edit #/ }).click();
    expect([page.url().includes("#/conversation?"), paramsOf(page)]).toEqual([
      true,
      { session: "dev/1", seq: "10", q: "SRC\\pay" },
    ]);
  });
}

describeBrowser("the inspector's first page", () => {
  mainViews(scratch);

  test("its filters are in the address, and narrow the list and the costs", async () => {
    const { page, region, titles } = await firstPage(scratch());
    await page.getByLabel("Metadata").fill("tenant=zeta");
    await page.keyboard.press("Enter");
    await eventually(titles).toEqual(["Refund order 48213977"]);
    await eventually(() => paramsOf(page)).toEqual({ metadata: "tenant=zeta" });
    await page.reload();
    await shows(region("Cost by day and model").locator(".headline"), /^\$0.13\s/);
    await page.getByRole("button", { name: "Clear filters" }).click();
    await page.getByLabel("Show", { exact: true }).selectOption("unknown");
    await eventually(titles).toEqual([MARKUP]);
    await page.getByRole("button", { name: /^gpt-5/ }).click();
    await shows(region("What happened"), "No session matches");
    await page.getByRole("button", { name: "Clear filters" }).click();
    await page.getByRole("searchbox").fill("DEV/2");
    await shows(region("In titles and ids"), "Fork of dev/1");
    await shows(page.locator("main"), "Nothing holds that text");
  });

  test("what is erased or deleted leaves it without a reload", async () => {
    const { ledger, page } = await firstPage(scratch());
    await ledger.delete("shop/1");
    await ledger.erase("dev/1", 2);
    await eventually(() => page.locator("main").innerText()).not.toMatch(/48213977|rounding/);
    await shows(page.locator("tbody"), "dev/2");
  });

  test.each([
    ["light", 1280],
    ["dark", 360],
  ])("it is accessible, and no wider than the screen: %s, %i pixels", async (colorScheme, width) => {
    const { page } = await firstPage(scratch(), { colorScheme, viewport: { width, height: 800 } });
    for (const [q, loaded] of [
      ["", /needs approval/],
      ["img", /In titles.*3 events/s],
      ["pay.ts", /Edit 1/],
    ]) {
      await page.getByRole("searchbox").fill(q);
      await shows(page.locator("main"), loaded);
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate(() => window.axe.run());
      expect(
        violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
        q,
      ).toEqual([]);
      expect(await page.evaluate(() => document.documentElement.scrollWidth), q).toBe(width);
    }
  });

  describePostgres("on PostgreSQL", () => mainViews(freshDatabase));
});
