import { expect, test } from "vitest";
import { expectAccessible, flip } from "../conversation/support.ts";
import { link, region, servedStore, tab } from "../inspector/pages.ts";
import { eventually, HOSTILE_ID, MARKUP, paramsOf, shows } from "../inspector/support.ts";
import { describeBrowser } from "../support/browser.ts";
import { answer, call } from "../support/harness.ts";
import { recordFork, recordRun, step } from "./support.ts";

const partingOf = (page) => region(page, "Where they part");
const callsOf = (page) => region(page, "Calls since the parting");
const rowsOf = (page) => callsOf(page).getByRole("listitem");

async function servedFork() {
  const served = await servedStore();
  return { ...served, ...(await recordFork(served.ledger)) };
}

describeBrowser("the inspector's comparison", () => {
  test("a fork leads to its difference from its parent, side by side, and that to the conversation", async () => {
    const { open } = await servedFork();
    const page = await open("run/retry", "conversation");
    await link(page, "compare run/retry with run").click();
    await shows(partingOf(page), /They part at step 2.*The system prompt differs.*#2.*Be brief.*#7.*Be thorough/s);
    expect(paramsOf(page)).toEqual({ session: "run/retry", base: "run" });
    const [left, right] = await partingOf(page).locator("mark").all();
    expect([await left.innerText(), await right.innerText()]).toEqual(["brief", "thorough"]);
    const [a, b] = [await left.boundingBox(), await right.boundingBox()];
    expect([a.y === b.y, a.x < 640, b.x > 640]).toEqual([true, true, true]);

    const table = (name) => page.getByRole("table", { name });
    await shows(
      table("Tokens and cost: Since the parting"),
      /Requests\s+4\s+5\s+\+1.*Cost\s+\$0.094\s+\$0.12\s+\+\$0.023/s,
    );
    await shows(table("Tools and outcomes: In all"), /bash\s+error\s+0\s+1\s+\+1/);
    await shows(callsOf(page), /another outcome.*Timed out.*1 call the same.*another result.*git push.*only in B/s);
    await page.getByLabel("Show the same calls too").check();
    await eventually(() => rowsOf(page).count()).toBe(5);
    await eventually(() => paramsOf(page).same).toBe("1");
    await page.reload();
    await eventually(() => rowsOf(page).count()).toBe(5);

    await rowsOf(page).first().getByRole("link").first().click();
    await eventually(() => paramsOf(page)).toMatchObject({ session: "run", seq: "6", call: "0" });
  });

  test("a parent leads to each fork, any session can be picked, and the sides can be swapped", async () => {
    const { open, ledger } = await servedFork();
    await recordRun(ledger, "other", { prompt: "Add a currency." });
    const page = await open("run", "timeline");
    await link(page, "compare run/retry with run").click();
    await shows(partingOf(page), "The system prompt differs");
    await tab(page, "Compare").click();
    await shows(region(page, "Compare with its parent"), /run\s*its parent/);
    await page.getByRole("searchbox").fill("currency");
    const choices = region(page, "Compare with any session").getByRole("link");
    await eventually(() => choices.count()).toBe(1);
    await choices.click();
    await shows(partingOf(page), /A message differs.*Add a currency.*Fix the rounding/s);
    await link(page, "Swap sides").click();
    await shows(partingOf(page), /A message differs.*Fix the rounding.*Add a currency/s);
  });

  test("long lists of calls come in pages, and the live tail follows the fork", async () => {
    const { open, fork } = await servedFork();
    await answer(
      fork,
      Array.from({ length: 250 }, (_, at) => call("read", { path: `file${at}` })),
    );
    const page = await open("run/retry", "diff", { base: "run", live: 1 });
    await shows(callsOf(page), "1 to 200 of 254 rows");
    await link(page, "Next").click();
    await shows(rowsOf(page).last(), "file249");
    await step(fork, "deploy", {}, "Deployed.");
    await shows(callsOf(page), /deploy.*201 to 255 of 255 rows/s);
  });

  test("a long table of tools starts with those that differ most, and tokens with no usage are unknown", async () => {
    const { open, ledger } = await servedFork();
    const calls = [..."abcdefghzz"].map((name) => call(name));
    await answer(await ledger.fork("run", "many"), calls);
    const page = await open("many", "diff", { base: "run" });
    await shows(page.getByRole("table", { name: "Tokens and cost: Since" }), /Input tokens\s+0\s+unknown\s+unknown/);
    const tools = page.getByRole("table", { name: "Tools and outcomes: Since" }).getByRole("rowheader");
    expect((await tools.allInnerTexts()).map((text) => text[0]).join("")).toBe("abcdez");
    await page.getByRole("button", { name: "Show all 11" }).click();
    await eventually(() => tools.count()).toBe(11);
  });

  test("what is erased or damaged in the other session leaves the screen, and a deleted one is named", async () => {
    const { open, ledger, store, parent } = await servedFork();
    await step(parent.session, "bash", { command: "one" }, "1");
    const { result } = await step(parent.session, "bash", { command: "two" }, "2");
    const page = await open("run/retry", "diff", { base: "run" });
    await shows(callsOf(page), "1 failed");
    await ledger.erase("run", parent.middle.result.seq);
    await shows(rowsOf(page).first(), "erased");
    expect(await page.locator("main").innerText()).not.toContain("1 failed");
    flip(store, result.seq);
    await shows(page.getByRole("alert"), "1 event of A could not be read");
    flip(store, result.seq);
    await ledger.delete("run");
    await shows(page.getByRole("alert"), /There is no such session.*"run"/s);
  });

  test("recorded markup stays text", async () => {
    const { open, ledger } = await servedStore();
    const hostile = `${MARKUP}\u202e`;
    await recordRun(ledger, "plain");
    await recordRun(ledger, HOSTILE_ID, { prompt: hostile, tool: hostile, input: { path: hostile }, model: hostile });
    const page = await open("plain", "diff", { base: HOSTILE_ID });
    for (const part of [partingOf(page), callsOf(page), region(page, "Tools and outcomes")])
      await shows(part, `${MARKUP}⟨U+202E⟩`);
    expect(await page.locator("main :is(img, script, style, .injected)").count()).toBe(0);
  });

  test.each([
    ["light", 1280],
    ["dark", 1280],
    ["light", 360],
    ["dark", 360],
  ])("in the %s theme, %i pixels wide, it fits and passes axe", async (colorScheme, width) => {
    const { open, fork } = await servedFork();
    const usage = { inputTokens: 987_654_321, outputTokens: 1 };
    await answer(fork, [call(`mcp__${"long".repeat(30)}`)], { origin: { model: "our-own" }, usage });
    const page = await open(
      "run/retry",
      "diff",
      { base: "run", same: 1 },
      { colorScheme, viewport: { width, height: 800 } },
    );
    await shows(region(page, "Tokens and cost"), /\+ unknown\s+unknown/);
    await expectAccessible(page);
    const clipped = (cards) => cards.filter((card) => card.scrollWidth > card.clientWidth).length;
    expect(await page.locator(".card, .periods").evaluateAll(clipped)).toBe(0);
    await tab(page, "Compare").click();
    await shows(region(page, "Compare with any session"), "Fix the rounding");
    await expectAccessible(page);
  });
});
