// Commands run in this process, from their sources. test/cli runs the built program.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { expect, test, vi } from "vitest";
import { scratch } from "../../../test/ledger/support.ts";
import { addVerify } from "../src/commands/audit.ts";
import { addDelete } from "../src/commands/delete.ts";
import { addImport } from "../src/commands/import.ts";
import { addLog } from "../src/commands/log.ts";
import { addSessions } from "../src/commands/sessions.ts";
import { failWith } from "../src/errors.ts";

async function run(store, ...args) {
  const program = new Command().option("--store <location>").option("--json").exitOverride();
  for (const add of [addImport, addSessions, addLog, addVerify, addDelete]) add(program);
  const spies = [process.stdout, process.stderr].map((stream) => vi.spyOn(stream, "write").mockReturnValue(true));
  try {
    await program.parseAsync([...args, "--store", store], { from: "user" }).catch(failWith);
    const [stdout, stderr] = spies.map((spy) => spy.mock.calls.map(([text]) => text).join(""));
    return { status: process.exitCode ?? 0, stdout, stderr };
  } finally {
    for (const spy of spies) spy.mockRestore();
    process.exitCode = undefined;
  }
}

/** A store whose session "demo" is an imported question and its answer. */
async function storeWith(question) {
  const [store, file] = [scratch(), join(scratch(), "chat.json")];
  const messages = [
    { role: "user", content: question },
    { role: "assistant", content: "Hello." },
  ];
  writeFileSync(file, JSON.stringify(messages));
  expect(await run(store, "import", file, "--session", "demo")).toMatchObject({ status: 0 });
  return store;
}

test("an imported transcript is listed, and verifies", async () => {
  const store = await storeWith("Hi.");
  expect((await run(store, "sessions")).stdout).toMatch(/^SESSION +EVENTS +STARTED .*TITLE\ndemo +\d+ .* Hi\.\n$/);
  expect(JSON.parse((await run(store, "verify", "--json")).stdout)).toMatchObject({ ok: true, findings: [] });
});

test("a transcript's control characters are spelled out, so that they cannot drive the terminal", async () => {
  const { stdout } = await run(await storeWith("\u001b[2JHi."), "log", "demo");
  expect(stdout).toContain("\\u001b[2JHi.");
  expect(stdout).not.toContain("\u001b");
});

test("delete needs --yes", async () => {
  const store = await storeWith("Hi.");
  const listed = async () => JSON.parse((await run(store, "sessions", "--json")).stdout).map(({ id }) => id);
  expect(await run(store, "delete", "demo")).toMatchObject({ status: 2, stderr: expect.stringContaining("Add --yes") });
  expect(await listed()).toEqual(["demo"]);
  expect(await run(store, "delete", "demo", "--yes")).toMatchObject({ status: 0 });
  expect(await listed()).toEqual([]);
});

test("a missing store is bad input, and is not created", async () => {
  const store = join(scratch(), "missing");
  expect(await run(store, "sessions")).toMatchObject({ status: 2, stderr: expect.stringContaining("store_not_found") });
  expect(existsSync(store)).toBe(false);
});
