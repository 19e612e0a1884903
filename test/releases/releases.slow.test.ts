// What each release stored must open in this one. The fixtures come from `npm run fixtures`, and are never edited.
import { spawnSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ledgerFetch } from "@runledger/adapters/fetch";
import { MESSAGE_TYPES, PAYLOADS } from "@runledger/events";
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
import { CLIENTS, takeTurn } from "./clients.ts";
import { contentOf, eventsOf, FIRST_BATCH, sha256, writeSessions } from "./write.ts";

const FIXTURES = join(import.meta.dirname, "fixtures");
const versions = readdirSync(FIXTURES);

async function opened(location, options = { create: false }) {
  const ledger = await openLedger(location, options);
  onTestFinished(() => ledger.close());
  return ledger;
}

/** The session begins with the very events that were stored, and gives the very bodies that the provider was sent. */
async function expectWhole(session, { events, head, content, requests }) {
  const stored = (await eventsOf(session)).slice(0, events);
  expect([stored.at(-1).hash, contentOf(stored)]).toEqual([head, content]);
  const reproduced = {};
  for (const { seq, type, erased } of stored)
    if (type === "model.requested" && !erased) reproduced[seq] = sha256(await session.request(seq));
  expect(reproduced).toEqual(requests);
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

async function expectStore(location, { sessions, results }) {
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
  await expectToGoOn(ledger, await ledger.session("stock/again"));
}

test("this version has fixtures, and the next will have every event type and dialect", async () => {
  expect(versions).toContain(manifest.version);
  const folder = scratch();
  const ledger = await opened(folder, {});
  const expected = await writeSessions(ledger, ledgerFetch);
  const events = await allEvents(ledger);
  expect(new Set(events.map(({ type }) => type))).toEqual(new Set(Object.keys(PAYLOADS)));
  const requests = events.filter(({ type }) => type === "model.requested");
  expect(new Set(requests.map(({ payload }) => payload.dialect))).toEqual(new Set(DIALECTS));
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

  test("as an export verifies against its key", async () => {
    const { events, head } = expected.sqlite.sessions["stock/again"];
    expect(await verifyExport(path("export.jsonl"), { key: readFileSync(path("export.pub")) })).toMatchObject({
      ok: true,
      sessions: [{ events, head, proof: { signed: true } }],
    });
  });

  pythonTest("as an export verifies in Python", () => {
    const python = spawnSync("python3", [VERIFY_PY, path("export.jsonl"), "--key", path("export.pub")], {
      encoding: "utf8",
    });
    expect(python.status, python.stdout + python.stderr).toBe(0);
  });

  test("as an export imports whole and goes on", async () => {
    const ledger = await opened(scratch(), {});
    const session = await ledger.session((await ledger.import(path("export.jsonl"))).session);
    const events = await expectWhole(session, expected.sqlite.sessions["stock/again"]);
    await expectResults(session, events, expected.sqlite.results);
    await expectToGoOn(ledger, session);
  });
});
