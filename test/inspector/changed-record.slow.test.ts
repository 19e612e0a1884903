import { expect, test } from "vitest";
import { alter, sql } from "../ledger/support.ts";
import { describeBrowser } from "../support/browser.ts";
import { cli } from "../support/cli.ts";
import { answer, call, finish, png, refOf, say, toolStep, work } from "../support/harness.ts";
import { button, go, holdBack, link, region, rows, saw, servedStore, tab } from "./pages.ts";
import { ask, eventually, hashOf, shows } from "./support.ts";

const WATCH = "**/inspect/revision";

/** A session with a checkpoint, and a request on either side of it. */
async function compacted() {
  const served = await servedStore();
  const session = await served.ledger.session("s", { window: 8000, summariser: () => "A short summary." });
  const task = await say(session, "Pay the invoice.");
  const picture = (await toolStep(session, [[png(8, 8)]])).results[0];
  const first = await ask(session, "Paying.");
  const results = await work(session, 8, 700);
  const checkpoint = await session.compact();
  await say(session, "Go on.");
  await ask(session, "Done.");
  return { ...served, session, task, picture, first, results, checkpoint };
}

const expectNoGreen = async (page) => expect(await page.locator(".good").allInnerTexts()).toEqual([]);

describeBrowser("the inspector, over a record that changes", () => {
  test.each([
    ["a payload in its range", ({ results }) => results[0].seq, /✕ source differs/],
    ["its own summary", ({ checkpoint }) => checkpoint.seq, /This checkpoint cannot be read/],
  ])("a checkpoint that is reopened after %s was altered is not green", async (_, seqOf, verdict) => {
    const run = await compacted();
    const page = await run.open("s", "checkpoints");
    await shows(page.locator("main"), /source hash matches.*A short summary.*the file0 goes on/s);
    await holdBack(page, WATCH);
    await tab(page, "Unknown outcomes").click();
    await shows(page.locator("main"), "No unknown outcomes");
    alter(run.store, seqOf(run));
    const release = await holdBack(page, /checkpoints/);
    await page.goBack();
    await shows(page.locator(".page"), "Loading");
    await expectNoGreen(page);
    release();
    await shows(page.locator("main"), verdict);
    await shows(page.locator("main"), `damaged at seq ${seqOf(run)}:`);
    await expectNoGreen(page);
    const gone = seqOf(run) === run.checkpoint.seq ? "A short summary" : "the file0 goes on";
    expect(await page.locator("main").innerText()).not.toContain(gone);
  });

  test("a ref is not read from the archive once its event or its media is altered", async () => {
    const { open, store, results, picture, task } = await compacted();
    const refs = [
      [refOf(results[0]), "the file0 goes on", results[0].seq],
      [`ledger://history/${task.seq}`, "Pay the invoice", task.seq],
      ["ledger://search?q=invoice", "Pay the invoice", task.seq],
      [refOf(picture), "image/png", picture.seq],
    ];
    const page = await open("s", "calls");
    const reader = page.getByRole("dialog");
    for (const [ref, text] of refs) {
      await go(page, hashOf("s", "calls", { ref }));
      await shows(reader.getByLabel("Contents"), text);
    }
    await holdBack(page, WATCH);
    alter(store, results[0].seq, task.seq);
    sql(store, "UPDATE blobs SET bytes = zeroblob(100)");
    for (const [ref, text, seq] of refs) {
      await go(page, hashOf("s", "calls", { ref }));
      await shows(reader, `damaged at seq ${seq}:`);
      expect(await reader.innerText()).not.toContain(text);
    }
    await go(page, hashOf("s", "calls", { ref: refOf(results[1]) }));
    await shows(reader, "the file1 goes on");
  });

  test.each([
    ["a message", ({ store, task }) => alter(store, task.seq)],
    ["an image", ({ store }) => sql(store, "UPDATE blobs SET bytes = zeroblob(100)")],
  ])("a request that is reopened after %s of it was altered is not green", async (_, damage) => {
    const run = await compacted();
    const page = await run.open("s", "context", { seq: run.first, show: "body" });
    await shows(saw(page), /matches its recorded hash.*Pay the invoice/s);
    await holdBack(page, WATCH);
    await tab(page, "Unknown outcomes").click();
    await shows(page.locator("main"), "No unknown outcomes");
    damage(run);
    await page.goBack();
    await shows(page.getByRole("alert").first(), "damaged at seq");
    await expectNoGreen(page);
    expect(await page.locator(".page").innerText()).not.toContain("Pay the invoice");
  });

  test("Verification checks again when it is reopened, and lists every altered event", async () => {
    const { open, store, results } = await compacted();
    const page = await open("s", "verify");
    await shows(page.locator("main"), "✓ Verified");
    await holdBack(page, WATCH);
    await tab(page, "Unknown outcomes").click();
    await shows(page.locator("main"), "No unknown outcomes");
    const seqs = [0, 2, 7].map((index) => results[index].seq);
    alter(store, ...seqs);
    await expectNoGreen(page);
    const release = await holdBack(page, "**/verify");
    await tab(page, "Verification").click();
    await shows(page.locator("main"), "Verifying");
    await expectNoGreen(page);
    release();
    await shows(page.locator("main"), new RegExp(`3 findings${seqs.map((seq) => `.*#${seq}\\b`).join("")}`, "s"));
    const { status, stdout, stderr } = cli(store, ["verify", "s"]);
    expect([status, stdout, stderr.match(/(?<=damaged at seq )\d+/g)]).toEqual([
      1,
      "Failed, with 3 faults.\n",
      seqs.map(String),
    ]);
  });

  test("“Verify requests too” takes over from a check that is still running", async () => {
    const { open } = await compacted();
    const page = await open("s", "calls");
    await holdBack(page, "**/verify");
    await tab(page, "Verification").click();
    await shows(page.locator("main"), "Verifying");
    await button(page, "Verify requests too").click();
    await shows(page.locator("main"), "2 rendered again to their hashes");
  });

  test.each([
    ["verify", "✓ Verified", "1 finding"],
    ["checkpoints", "source hash matches", "source differs"],
    ["context", "matches its recorded hash", "damaged at seq"],
    ["timeline", "Pay the invoice", "damaged at seq"],
    ["conversation", "Pay the invoice", "This event is damaged"],
  ])("the %s view, left open, notices an altered event", async (view, before, after) => {
    const { open, store, task } = await compacted();
    const page = await open("s", view);
    await shows(page.locator(".page"), before);
    await shows(page.locator("h1"), "Pay the invoice");
    alter(store, task.seq);
    await shows(page.locator(".page"), after);
    await expectNoGreen(page);
    expect(`${await page.title()} ${await page.locator("main").innerText()}`).not.toContain("Pay the invoice");
  });

  test("an erased payload leaves a view that is open without the live tail", async () => {
    const { open, ledger, results } = await compacted();
    const page = await open("s", "timeline", { seq: results[0].seq, ref: refOf(results[0]) });
    await shows(page.getByRole("dialog"), "the file0 goes on");
    await ledger.erase("s", results[0].id);
    await shows(region(page, "Event"), "was erased");
    await shows(page.getByRole("dialog"), "was erased");
    expect(await page.locator("main").innerText()).not.toContain("the file0 goes on");
  });

  test.each([{}, { live: 1 }])("a deleted session's text leaves the screen, with %o", async (params) => {
    const { open, ledger } = await compacted();
    const page = await open("s", "timeline", params);
    await shows(page.locator("main"), "Pay the invoice");
    await ledger.delete("s");
    await shows(page.getByRole("alert"), "no such session");
    expect(await page.locator("body").innerText()).not.toContain("Pay the invoice");
    expect(await page.title()).not.toContain("Pay the invoice");
  });

  test.each([
    ["erased", (ledger, message) => ledger.erase("helper", message.id)],
    ["deleted", (ledger) => ledger.delete("helper")],
  ])("a subagent's text leaves its parent's conversation once it is %s", async (_, remove) => {
    const { open, ledger } = await servedStore();
    await say(await ledger.session("s"), "Ask the helper.");
    const message = await say(await ledger.session("helper", { spawnedBy: { session: "s" } }), "a private remark");
    const page = await open("s", "conversation");
    const scanned = page.waitForResponse(/sessions\/helper\/conversation/);
    await shows(page.locator(".page"), "a private remark");
    await scanned;
    await remove(ledger, message);
    await eventually(() => page.locator("main").innerText()).toMatch(/^(?!.*a private remark).*User.*Ask the helper/s);
  });

  test("a session that is deleted and made anew under its id shows only its new text", async () => {
    const { open, ledger } = await compacted();
    const page = await open("s", "timeline");
    await shows(page.locator("main"), "Pay the invoice");
    const release = await holdBack(page, WATCH);
    await ledger.delete("s");
    await say(await ledger.session("s"), "Start again.");
    release();
    await shows(rows(page).last(), "Start again.");
    expect(await page.locator("main").innerText()).not.toContain("Pay the invoice");
  });

  test("the result of an erased call keeps its name, and is not labelled as erased", async () => {
    const { open, ledger } = await servedStore();
    const session = await ledger.session("s");
    await say(session, "Look it up.");
    const step = await answer(session, [call("lookup", { key: "secret" }, "a"), call("other", {}, "b")]);
    await session.runTool({ eventId: step.id, index: 0 }, () => "Found it.");
    await finish(session, step, 1, "Found more.");
    await ledger.erase("s", step.id);
    await ask(session, "Done.");
    const page = await open("s", "context", { show: "all" });
    const results = saw(page).locator("[data-kind=result]");
    await shows(results.first(), /lookup.*Found it.*its call was erased/s);
    for (const text of await results.allInnerTexts()) expect(text.match(/erased/g)).toHaveLength(1);
    await go(page, hashOf("s", "timeline", { type: "tool.finished" }));
    await eventually(() => rows(page).locator(".gist").allInnerTexts()).toEqual([
      "lookup ok: Found it.",
      "tool ok: Found more.",
    ]);
  });

  test("an erasure names the event that was meant, who erased it and why, and folds what went with it", async () => {
    const { open, ledger } = await servedStore();
    const session = await ledger.session("s");
    const secret = await say(session, "a private remark");
    const requests = [];
    for (let index = 0; index < 12; index++) requests.push(await ask(session, `Answer ${index}.`));
    await ledger.erase("s", secret.id, { reason: "a customer asked", actor: "dana" });
    const page = await open("s", "verify");
    const erasures = region(page, "Erasures");
    await shows(erasures, new RegExp(`#${secret.seq}\\s+user.message.*dana.*a customer asked.*12 payloads`, "s"));
    expect(await page.locator(".page").getByRole("link").count()).toBe(2);
    await erasures.getByText("12 payloads").click();
    await link(erasures, `#${requests[11]}`).click();
    await shows(region(page, "Event"), new RegExp(`made from #${secret.seq}\\b.*dana.*a customer asked`, "s"));
  });
});
