import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../ledger/support.ts";
import { spawnServer } from "../server/support.ts";
import { cli, cliText } from "../support/cli.ts";

function fileWith(name, text) {
  const path = join(scratch(), name);
  writeFileSync(path, text);
  return path;
}
const hook = () => fileWith("hook.mjs", 'export default (text, { marker }) => text.replaceAll("hunter2", marker);');
const SAID = { role: "user", content: "It is hunter2." };

test("--redact applies a module's hook to an import", () => {
  const store = scratch();
  cliText(store, "import", fileWith("chat.json", JSON.stringify([SAID])), "--session", "s", "--redact", hook());
  expect(cliText(store, "log", "s")).toContain("It is [REDACTED");
});

test("a server redacts what it is sent, and with --no-background stores no projection of it", async () => {
  const store = scratch();
  const { url, stop } = await spawnServer(store, "--redact", hook(), "--no-background");
  const post = (path, body) =>
    fetch(`${url}/ledger/v1/${path}`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(body),
    });
  await post("sessions", { id: "s" });
  await post("sessions/s/events", { events: [{ type: "user.message", payload: { content: SAID.content } }] });
  await stop();
  expect(readdirSync(store)).toEqual(["ledger.db"]);
  expect(cliText(store, "log", "s")).toContain("It is [REDACTED");
});

test.each([
  ["export const other = 1;", "needs a default export"],
  ["export default 1;", "function"],
  ["export default (", "Cannot load"],
])("a module that is no hook is refused: %s", (text, problem) => {
  const args = ["import", "-", "--session", "s", "--redact", fileWith("hook.mjs", text)];
  expect(cli(scratch(), args, JSON.stringify([SAID]))).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(problem),
  });
});
