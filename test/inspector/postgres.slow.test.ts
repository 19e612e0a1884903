import { expect, test } from "vitest";
import { describeBrowser } from "../support/browser.ts";
import { refOf } from "../support/harness.ts";
import { describePostgres, freshDatabase, sql } from "../support/postgres.ts";
import { go, link, region, rows, saw, servedStore, tab } from "./pages.ts";
import { eventually, hashOf, recordRun, shows } from "./support.ts";

describePostgres("the inspector on PostgreSQL", () => {
  describeBrowser("the inspector on PostgreSQL, in Chromium", () => {
    test("each main view shows the run", async () => {
      const { ledger, open } = await servedStore(await freshDatabase());
      const run = await recordRun(ledger);
      const page = await open("run", "context", { seq: run.second });
      const main = page.locator("main");
      await shows(saw(page), /matches its recorded hash.*placeholder/s);
      await shows(region(page, "Cost and saving"), /Cost\s+unknown/);
      await link(saw(page), "Open original").click();
      await shows(page.getByRole("dialog"), "the log goes on");
      await page.keyboard.press("Escape");

      await tab(page, "Timeline").click();
      await shows(region(page, "Event"), `#${run.second} model.requested`);
      await page.getByRole("searchbox").fill("the last line");
      await eventually(() => rows(page).locator(".number").allInnerTexts()).toEqual([String(run.big.seq)]);
      await tab(page, "Checkpoints").click();
      await shows(main, /source hash matches.*A short summary.*the brief goes on/s);

      await tab(page, /Unknown outcomes\s*1/).click();
      await shows(main, /deploy.*no outcome recorded/s);
      const [call] = await run.session.openCalls();
      await run.session.settle(call, { outcome: "not-run", actor: "dana" });
      await page.getByLabel("Live tail").check();
      await shows(main, /deploy.*Settled as not-run by dana/s);
      await tab(page, "Verification").click();
      await shows(main, new RegExp(`✓ Verified.*${(await ledger.verify("run")).sessions[0].head}`, "s"));
    });

    test("altered events end every green verdict, and a deleted session leaves the screen", async () => {
      const { store, ledger, open } = await servedStore(await freshDatabase());
      const run = await recordRun(ledger);
      const page = await open("run", "checkpoints");
      const main = page.locator("main");
      await shows(main, "source hash matches");
      const seqs = [run.first + 1, run.big.seq, run.third];
      const flipped = "set_byte(record, length(record) - 2, get_byte(record, length(record) - 2) # 1)";
      await sql(
        store,
        `SET runledger.upkeep = on; UPDATE runledger.events SET record = ${flipped}
         WHERE seq IN (${seqs}) AND session = (SELECT id FROM runledger.sessions WHERE name = 'run')`,
      );
      await shows(main, "source differs");
      for (const [hash, sign] of [
        [hashOf("run", "context"), `damaged at seq ${seqs[0]}:`],
        [hashOf("run", "verify"), new RegExp(`3 findings${seqs.map((seq) => `.*#${seq}\\b`).join("")}`, "s")],
        [hashOf("run", "timeline", { ref: refOf(run.big) }), `damaged at seq ${run.big.seq}:`],
      ]) {
        await go(page, hash);
        await shows(hash.includes("ref=") ? page.getByRole("dialog") : main, sign);
        expect(await page.locator(".good").count(), hash).toBe(0);
      }
      expect(await main.innerText()).not.toContain("the log goes on");

      await shows(main, "the brief goes on");
      await ledger.delete("run");
      await shows(main, "no such session");
      expect(await main.innerText()).not.toContain("the brief goes on");
    });
  });
});
