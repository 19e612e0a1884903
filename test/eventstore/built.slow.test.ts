import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { openLedger } from "@runledger/runtime";
import Sqlite from "better-sqlite3";
import { describe, expect, it, onTestFinished } from "vitest";
import { say, scratch } from "../ledger/support.ts";
import { CLI } from "../support/cli.ts";
import { withoutPeers } from "../support/without-peers.ts";
import { BUILT_IN } from "../workers/support.ts";
import { StandIn } from "./server.ts";
import { eventually } from "./support.ts";

/** The stand-in runs in this process, so a child must not block it. */
function node(...args) {
  const running = promisify(execFile)(process.execPath, args, {
    maxBuffer: 1 << 26,
    env: { ...process.env, NODE_PATH: "" },
  });
  onTestFinished(async () => {
    running.child.kill("SIGKILL");
    await running.catch(() => {});
  });
  return running;
}

async function setUp(options = {}) {
  const [server, projections] = [await StandIn.start(), scratch()];
  const ledger = await openLedger(server.url(), { projections, onNotice: () => {}, ...options });
  onTestFinished(() => ledger.close());
  const cli = (folder, ...args) => node(CLI, ...args, "--store", server.url(), "--projections", folder);
  return { server, projections, ledger, cli };
}

describe("the built package on EventStoreDB", () => {
  it("says what to install when the client is missing", async () => {
    const { stdout } = await node(
      "--input-type=module",
      "-e",
      `const { openLedger } = await import("${pathToFileURL(join(withoutPeers(), "index.js"))}");
       await openLedger("${(await StandIn.start()).url()}", { projections: ${JSON.stringify(scratch())} })
         .catch((error) => console.log(error.code, error.message));`,
    );
    expect(stdout).toMatch(/^driver_missing .*npm install @eventstore\/db-client/);
  });

  it("serves from the command line what the library appended, with any projections", async () => {
    const { server, projections, ledger, cli } = await setUp();
    const session = await ledger.session("chat/é $1", { window: 2_000_000 });
    const long = randomBytes(1_200_000).toString("base64");
    const append = () => session.append([say("Hello \ud800"), say(long)], { idempotencyKey: "k" });
    const { seq } = await append();
    expect(await append()).toMatchObject({ seq, repeated: true });
    await expect(session.append([say("late")], { expectedSeq: 1 })).rejects.toMatchObject({ code: "conflict" });

    const json = async (...args) => JSON.parse((await cli(...args, "--json")).stdout);
    await cli(projections, "fork", "chat/é $1", "f");
    await (await ledger.session("f")).append([say("Only in the fork")]);
    const [kept, rebuilt, report] = await Promise.all([
      json(projections, "context", "f", "--to", "openai-chat"),
      json(scratch(), "context", "f", "--to", "openai-chat"),
      json(projections, "verify"),
    ]);
    expect([long, "Only in the fork"].map((text) => JSON.stringify(kept).includes(text))).toEqual([true, true]);
    expect(JSON.stringify(rebuilt) === JSON.stringify(kept)).toBe(true);
    expect(report).toMatchObject({ ok: true });
    await expect(node(CLI, "sessions", "--store", server.url())).rejects.toMatchObject({
      code: 2,
      stderr: expect.stringContaining("--projections"),
    });
  });

  it("wakes a worker through its subscription, and lets it stop cleanly", async () => {
    const { server, projections, ledger, cli } = await setUp({ background: false });
    const session = await ledger.session("s");
    const worker = cli(projections, "worker");
    await eventually(() => expect(server.subscriptions.size).toBe(1));
    await ledger.backlog();
    const db = new Sqlite(join(projections, "projections.db"), { readonly: true });
    onTestFinished(() => void db.close());
    const projected = (seq) =>
      eventually(() =>
        expect(db.prepare("SELECT seq FROM cursors").pluck().all()).toEqual(Array(BUILT_IN.length).fill(seq)),
      );
    await projected(session.seq);
    // Once the worker's first look at the sessions is over, only the subscription can tell it of these.
    await eventually(async () =>
      expect(await ledger.backlog()).toMatchObject(Array(BUILT_IN.length).fill({ backfilling: false, pending: 0 })),
    );
    for (const text of ["one", "two"]) await projected((await session.append([say(text)])).seq);
    worker.child.kill("SIGTERM");
    expect((await worker).stderr).toContain('"stopped"');
    await eventually(() => expect(server.subscriptions.size).toBe(0));
  });
});
