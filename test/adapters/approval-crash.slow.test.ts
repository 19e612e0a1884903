import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { startProvider } from "../provider/index.ts";
import { inTurn } from "../support/driver.ts";
import { eventsOf, testStore } from "../support/harness.ts";
import { start } from "./long-run.ts";

test.each([
  ["ai.mjs", { MAJOR: "6", VENDOR: "anthropic" }],
  ["ai.mjs", { MAJOR: "7", VENDOR: "openai", STREAM: "1" }],
  ["fetch-chat.mjs", {}],
  ["openai-agents.mjs", { API: "responses" }],
  ["langchain.mjs", { API: "anthropic" }],
])(
  "a call that is approved after its process was killed runs once when the task is sent again (%s %j)",
  async (agent, more) => {
    const store = await testStore();
    const provider = await startProvider({ script: inTurn({ calls: [{ name: "fetch_page", input: { page: 1 } }] }) });
    onTestFinished(() => provider.close());
    const env = { ...more, APPROVAL: "1", PROVIDER_URL: provider.url, STORE: store.dir };
    const session = await store.ledger.session("long-run");

    const first = start(agent, env);
    const waiting = async () => expect(await session.openCalls()).toMatchObject([{ state: "awaiting-approval" }]);
    const died = first.ended.then(({ signal, stderr }) => expect(signal, stderr).toBe("SIGKILL"));
    await Promise.race([died, vi.waitFor(waiting, { timeout: 60_000, interval: 200 })]);
    first.child.kill("SIGKILL");
    await died;
    await session.resolveApproval((await session.openCalls())[0], { approved: true, actor: "ada" });

    expect(await start(agent, env).ended).toMatchObject({ code: 0, stdout: "Done.\n" });
    expect(readFileSync(join(store.dir, "runs.txt"), "utf8")).toBe("1\n");
    expect(provider.requests).toHaveLength(2);
    expect(await eventsOf(session, "approval.resolved")).toMatchObject([{ actor: "ada" }]);
  },
  150_000,
);
