import { spawnSync } from "node:child_process";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, it } from "vitest";
import { open, say } from "../ledger/support.ts";
import { CLI, cli, cliJson, cliText } from "../support/cli.ts";
import { describePostgres, freshDatabase } from "../support/postgres.ts";
import { withoutPeers } from "../support/without-peers.ts";

const DIST = dirname(CLI);
const node = (...args) =>
  spawnSync(process.execPath, args, { encoding: "utf8", env: { ...process.env, NODE_PATH: "" } });

it("says what to install when pg is missing", () => {
  const { stdout } = node(
    "--input-type=module",
    "-e",
    `const { openLedger } = await import("${pathToFileURL(join(withoutPeers(), "index.js"))}");
     await openLedger("postgres://127.0.0.1:no-port/db").catch((error) => console.log(error.code, error.message));`,
  );
  expect(stdout).toMatch(/^driver_missing .*npm install pg/);
});

describePostgres("the built package on PostgreSQL", () => {
  it("imports, fits, renders, reads, forks, verifies and rebuilds from the command line", async () => {
    const url = await freshDatabase();
    expect(cli(url, ["sessions"]).stderr).toContain("There is no store in the PostgreSQL database");
    const output = (n) => `row ${n} with \0, é and 😀\n`.repeat(300);
    const steps = Array.from({ length: 10 }, (_, n) => [
      {
        role: "assistant",
        tool_calls: [{ id: `c${n}`, type: "function", function: { name: "cat", arguments: "{}" } }],
      },
      { role: "tool", tool_call_id: `c${n}`, content: output(n) },
    ]);
    const transcript = JSON.stringify([{ role: "user", content: "Read them" }, ...steps.flat()]);
    const imported = cli(url, ["import", "-", "--session", "s"], transcript);
    expect([imported.status, (imported.stdout + imported.stderr).includes(new URL(url).host)]).toEqual([0, false]);

    const { tokensBefore, tokensAfter } = cliJson(url, "fit", "s", "--window", "16000");
    expect(tokensAfter).toBeLessThan(Math.min(tokensBefore, 16_000));
    const context = (id) => cliText(url, "context", id, "--to", "openai-chat");
    const body = context("s");
    const [ref] = /ledger:\/\/archive\/\w+/.exec(body);
    const { text } = cliJson(url, "read", "s", ref);
    expect(text.length).toBeGreaterThan(1000);
    expect(output(0).startsWith(text)).toBe(true);

    cliText(url, "fork", "s", "f");
    const session = await (await open(url)).session("f");
    await session.append([say("Only in the fork")]);
    for (const command of ["verify", "rebuild"]) expect(cliJson(url, command)).toMatchObject({ ok: true });
    expect(context("s")).toBe(body);
    expect(context("f")).toContain("Only in the fork");
  });

  it("lets a process end that never closes its ledger", async () => {
    const { stdout, status } = node(
      "--input-type=module",
      "-e",
      `const { openLedger } = await import("${pathToFileURL(join(DIST, "index.js"))}");
       const session = await (await openLedger(process.argv[1])).session("s");
       await session.append([{ type: "user.message", payload: { content: "hi" } }]);
       const sockets = [];
       const { Socket } = await import("node:net");
       const { write } = Socket.prototype;
       Socket.prototype.write = function (...args) { sockets.push(this); return write.apply(this, args); };
       await session.context("anthropic");
       process.on("exit", () => console.log(sockets.some((socket) => socket.remotePort && socket.writable)));`,
      await freshDatabase(),
    );
    // A connection is still open at the exit, so the process did not wait for the pool to time it out.
    expect([status, stdout]).toEqual([0, "true\n"]);
  });
});
