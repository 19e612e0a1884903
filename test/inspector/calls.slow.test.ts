import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { describeBrowser } from "../support/browser.ts";
import { cliText } from "../support/cli.ts";
import { answer, call, eventsOf, gate, words } from "../support/harness.ts";
import { button, servedStore, tab } from "./pages.ts";
import { shows } from "./support.ts";

async function killInsideTool(store, input) {
  const args = [join(import.meta.dirname, "killed-agent.mjs"), store, JSON.stringify(input)];
  const agent = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "inherit"] });
  onTestFinished(() => void agent.kill("SIGKILL"));
  const [key] = await once(agent.stdout, "data");
  agent.kill("SIGKILL");
  expect(await once(agent, "close")).toEqual([null, "SIGKILL"]);
  return String(key).trim();
}

describeBrowser("the inspector's unknown outcomes", () => {
  test("the call of a killed agent stays once it is settled, with who, when and what", async () => {
    const { store, ledger, open } = await servedStore();
    const key = await killInsideTool(store, { target: "production" });
    const page = await open("killed", "calls", { live: 1 });
    const card = page.getByRole("listitem");
    await shows(card, /deploy.*no outcome recorded.*production/s);
    cliText(store, "settle", "killed", key, "--outcome", "ok", "--content", "Release 7 is live.", "--actor", "dana");
    const [{ time }] = await eventsOf(await ledger.session("killed"), "tool.finished");
    const when = new Date(time).toISOString().slice(0, 19).replace("T", " ");
    await shows(card, new RegExp(`deploy.*settled.*production.*Settled as ok by dana at ${when}.*Release 7`, "s"));
    await shows(tab(page, "Unknown outcomes"), /^Unknown outcomes$/);
  });

  test("a call's arguments can be read to their end", async () => {
    const { store, open } = await servedStore();
    await killInsideTool(store, { script: `${words(3000, "script")}\nthe last command` });
    const card = (await open("killed", "calls")).getByRole("listitem");
    await shows(card, "the script goes on");
    expect(await card.innerText()).not.toContain("the last command");
    await button(card, "Show more").click();
    await shows(card, "the last command");
  });

  test("the live tail counts a call that starts while the first count is on its way", async () => {
    const { ledger, open } = await servedStore();
    const session = await ledger.session("s");
    const page = await open("s", "timeline");
    const [counted, shown] = [gate(), gate()];
    const late = async (route) => {
      const response = await route.fetch();
      counted.open();
      await shown.opened;
      await route.fulfill({ response });
    };
    await page.route(/calls\/count/, late, { times: 1 });
    await page.reload();
    await counted.opened;
    await shows(page.locator("main"), "session.started");
    const step = await answer(session, [call("deploy")]);
    await session.append([{ type: "tool.started", payload: { call: { eventId: step.id, index: 0 } } }]);
    await page.getByLabel("Live tail").click();
    await shows(page.locator("main"), "deploy");
    shown.open();
    await shows(tab(page, "Unknown outcomes"), /outcomes\s*1$/);
  });

  test("the live tail counts unknown outcomes past 10,000 events", async () => {
    const { ledger, open } = await servedStore();
    const session = await ledger.session("long");
    await session.append(Array(10_000).fill({ type: "custom", payload: { name: "note" } }));
    const page = await open("long", "timeline", { live: 1 });
    await shows(page.locator("main"), "Following");
    for (const count of [1, 2]) {
      const step = await answer(session, [call("deploy")]);
      await session.append([{ type: "tool.started", payload: { call: { eventId: step.id, index: 0 } } }]);
      await shows(tab(page, "Unknown outcomes"), new RegExp(`outcomes\\s*${count}$`));
    }
  });
});
