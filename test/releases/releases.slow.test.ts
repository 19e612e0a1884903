// What each release stored must open in this one. The fixtures come from `npm run fixtures`, and are never edited.
import { spawnSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as ai from "@runledger/adapters/ai";
import { ledgerFetch } from "@runledger/adapters/fetch";
import { MESSAGE_TYPES } from "@runledger/events";
import { openLedger, verifyExport } from "@runledger/runtime";
import { describe, expect, onTestFinished, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { pythonTest, VERIFY_PY } from "../export/support.ts";
import { scratch } from "../ledger/support.ts";
import { createProvider, startProvider } from "../provider/index.ts";
import { ask, refusals } from "../support/driver.ts";
import { allEvents, EDITS } from "../support/faithful.ts";
import { DIALECTS, readAll, refOf, say } from "../support/harness.ts";
import { describePostgres, freshDatabase, sql } from "../support/postgres.ts";
import { chatter, poster, SECRET, SHOWN_ONLY } from "./callers.ts";
import { CLIENTS, takeTurn } from "./clients.ts";
import { missingFrom } from "./coverage.ts";
import { SUMMARY, sha256, standIn } from "./stand-in.ts";
import { contentOf, conversationOf, eventsOf, FIRST_BATCH, requestsOf, writeSessions } from "./write.ts";

const FIXTURES = join(import.meta.dirname, "fixtures");
const versions = readdirSync(FIXTURES);
const THREADS = ["checker", "title"];
const adapters = { ...ai, ledgerFetch };

async function opened(location, options = { create: false }) {
  const ledger = await openLedger(location, { onNotice() {}, ...options });
  onTestFinished(() => ledger.close());
  return ledger;
}

/** The session begins with the very events that were stored, and gives the very bodies that the provider was sent. */
async function expectWhole(session, { events, head, content, conversation, requests }) {
  const stored = (await eventsOf(session)).slice(0, events);
  expect([stored.at(-1).hash, contentOf(stored)]).toEqual([head, content]);
  expect(await requestsOf(session, stored)).toEqual(requests);
  if (conversation) expect(await conversationOf(session), session.id).toBe(conversation);
  return stored;
}

async function expectResults(session, events, results) {
  const texts = [];
  for (const { seq } of results) texts.push(sha256(await readAll(session, refOf(events[seq - 1]))));
  expect(texts).toEqual(results.map(({ text }) => text));
}

async function expectToGoOn(ledger, session) {
  const [open] = await session.openCalls();
  expect(await session.runTool(open, () => "Ordered twice.")).toMatchObject({ ran: false, outcome: "unknown" });
  const provider = createProvider({ foreignSignatures: "accept" });
  for (const dialect of DIALECTS) {
    await say(session, "And now?");
    expect((await ask(session, provider, dialect)).text).toBe("Done.");
  }
  expect(refusals(provider)).toEqual([]);
  expect((await ledger.verify(undefined, { requests: true })).findings).toEqual([]);
}

/** Each client's next turn is matched to its stored history, and is sent with the checkpoint in force. */
async function expectClientsToGoOn(ledger, histories) {
  for (const [dialect, history] of Object.entries(histories)) {
    const [session, provider] = [await ledger.session(`client/${dialect}`), standIn()];
    const from = session.seq + 1;
    await takeTurn(poster(adapters, provider, session), dialect, [...history], "And now?", () => "");
    const added = [];
    for await (const { type } of session.events({ from, types: [...MESSAGE_TYPES, ...EDITS] })) added.push(type);
    expect(added, dialect).toEqual(["user.message", "model.responded"]);
    expect(provider.requests.map(({ text }) => text.includes(SUMMARY))).toEqual([true]);
  }
}

/** What was stored about a caller's requests still has its effect. */
async function expectCallersToGoOn(ledger) {
  const provider = standIn();
  const post = async (id, ...request) => chatter(adapters, provider, await ledger.session(id))(...request);
  const repeated = await post("supplied", ["Which shelf?"], { history: "new", requestId: "which" });
  expect([repeated.choices[0].message.content, provider.requests]).toEqual(["Shelf 9.", []]);

  // In another place than its own, only the fingerprint can tell it.
  await post("erased", [`Give this a title:\n${SECRET}`], { thread: "title" });
  expect(provider.requests.map(({ text }) => [/Give this a title/.test(text), /5512/.test(text)])).toEqual([
    [true, false],
  ]);

  const { messages } = await ai.uiMessages(await ledger.session("page"));
  expect(messages).toMatchObject([{ id: "u1" }, { id: "a1", metadata: { rating: 5 } }]);
  expect(messages[1].parts).toContainEqual(SHOWN_ONLY);
  expect(messages[1].parts.flatMap(({ toolCallId, state }) => (toolCallId ? state : []))).toEqual([
    "output-available",
    "approval-requested",
  ]);
  expect(await (await ledger.session("chat")).threads()).toEqual(THREADS);
}

async function expectStore(location, { sessions, results, histories }) {
  const ledger = await opened(location);
  const report = await ledger.verify(undefined, { requests: true });
  expect(report.findings).toEqual([]);
  expect(report.sessions.map(({ session }) => session)).toEqual(Object.keys(sessions));
  for (const [id, expected] of Object.entries(sessions)) await expectWhole(await ledger.session(id), expected);

  const indexed = await ledger.findSessions({ waitMs: Infinity, sort: "created" });
  expect([indexed.sessions.map(({ id }) => id), indexed.lag.unreadable]).toEqual([Object.keys(sessions), 0]);

  const stock = await ledger.session("stock");
  await expectResults(stock, await eventsOf(stock), results);
  expect((await stock.checkpoints()).map(({ method }) => method)).toEqual(["summary", "native", "model-free"]);
  expect(await stock.append(FIRST_BATCH, { idempotencyKey: "first" })).toMatchObject({ repeated: true });
  // Release 0.1.0 stored nothing of how a caller composed its requests.
  if (histories) {
    await expectClientsToGoOn(ledger, histories);
    await expectCallersToGoOn(ledger);
  }
  await expectToGoOn(ledger, await ledger.session("stock/again"));
}

test("the fixtures of this version have every type of event, and each field that matters", async () => {
  const copy = scratch();
  cpSync(join(FIXTURES, manifest.version, "sqlite"), copy, { recursive: true });
  const events = await allEvents(await opened(copy));
  expect(missingFrom(events)).toEqual([]);
  expect(missingFrom(events.filter(({ type }) => type !== "context.pinned"))).toEqual(["context.pinned"]);
});

test("the next fixtures will have them too, and open", async () => {
  const folder = scratch();
  const ledger = await opened(folder, {});
  const expected = await writeSessions(ledger, adapters);
  expect(missingFrom(await allEvents(ledger))).toEqual([]);
  await ledger.close();
  await expectStore(folder, expected);
});

// Each was written through the fetch adapter of 0.1.0, with prunes, a checkpoint and a round of Read.
test.each(Object.keys(CLIENTS))("a session that a client of %s began on 0.1.0 goes on", async (dialect) => {
  const path = join(import.meta.dirname, "begun/0.1.0", dialect);
  const ledger = await opened(scratch(), {});
  const session = await ledger.session((await ledger.import(`${path}.jsonl`)).session);
  const history = readFileSync(`${path}.history.jsonl`, "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  const { seq } = session;
  const provider = await startProvider({ foreignSignatures: "accept" });
  onTestFinished(() => provider.close());
  const post = (route, body) =>
    ledgerFetch(session)(provider.url + route, { method: "POST", body: JSON.stringify(body) });
  for (const text of ["Is that all?", "Thanks."]) await takeTurn(post, dialect, history, text, () => "");

  const added = (await allEvents(ledger, ...MESSAGE_TYPES, ...EDITS)).filter(
    (event) => event.seq > seq || event.in !== "s",
  );
  expect(added.map(({ type }) => type)).toEqual(["user.message", "model.responded", "user.message", "model.responded"]);
  expect(provider.requests.map(({ text }) => text.includes("The first shelves are counted."))).toEqual([true, true]);
  expect((await ledger.verify(undefined, { requests: true })).findings).toEqual([]);
});

describe.each(versions)("what %s stored", (version) => {
  const path = (name) => join(FIXTURES, version, name);
  const expected = JSON.parse(readFileSync(path("expected.json"), "utf8"));

  test.each(["with", "without"])("on SQLite opens whole and goes on, %s its projections", async (projections) => {
    const copy = scratch();
    cpSync(path("sqlite"), copy, { recursive: true });
    if (projections === "without") rmSync(join(copy, "projections.db"));
    await expectStore(copy, expected.sqlite);
  });

  describePostgres("on PostgreSQL", () => {
    test("opens whole and goes on, once its dump is restored", async () => {
      const url = await freshDatabase();
      await sql(url, readFileSync(path("postgres.sql"), "utf8"));
      await expectStore(url, expected.postgres);
    });
  });

  const exports = Object.entries({ "export.jsonl": "stock/again", "threads.jsonl": "chat" });
  describe.each(version === "0.1.0" ? exports.slice(0, 1) : exports)("as %s", (file, id) => {
    test("verifies against its key", async () => {
      const { events, head } = expected.sqlite.sessions[id];
      const { ok, sessions } = await verifyExport(path(file), { key: readFileSync(path("export.pub")) });
      expect([ok, sessions[0]]).toMatchObject([true, { events, head, proof: { signed: true } }]);
    });

    pythonTest("verifies in Python", () => {
      const python = spawnSync("python3", [VERIFY_PY, path(file), "--key", path("export.pub")], { encoding: "utf8" });
      expect(python.status, python.stdout + python.stderr).toBe(0);
    });
  });

  test("as an export imports whole and goes on", async () => {
    const ledger = await opened(scratch(), {});
    const session = await ledger.session((await ledger.import(path("export.jsonl"))).session);
    const events = await expectWhole(session, expected.sqlite.sessions["stock/again"]);
    await expectResults(session, events, expected.sqlite.results);
    await expectToGoOn(ledger, session);
  });

  if (version !== "0.1.0")
    test("as an export of format 2 imports with its threads", async () => {
      const last = readFileSync(path("threads.jsonl"), "utf8").trimEnd().split("\n").at(-1);
      expect(JSON.parse(last)).toMatchObject({ format: 2 });
      const ledger = await opened(scratch(), {});
      const session = await ledger.session((await ledger.import(path("threads.jsonl"))).session);
      expect(await session.threads()).toEqual(THREADS);
      for (const each of [session, ...(await Promise.all(THREADS.map((name) => session.thread(name))))])
        await expectWhole(each, expected.sqlite.sessions[each.id]);
    });
});
