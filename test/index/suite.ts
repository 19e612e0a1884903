import { Readable } from "node:stream";
import { ledgerFetch } from "@runledger/adapters/fetch";
import fc from "fast-check";
import OpenAI from "openai";
import { describe, expect, it, vi } from "vitest";
import { read } from "../docs/pages.ts";
import { answer, call, eventsOf, finish, say, toolStep, work } from "../support/harness.ts";
import { ODD_NAMES } from "../support/odd-names.ts";
import { ALL, CLAUDE, chat, DAY_MS, hitsOf, idsOf, leaveCall, ledgerAt, MARCH, paid, tokensBy } from "./support.ts";

const TABLES = ["sessions", "metadata", "requests", "calls", "texts"];
const NO_LAG = { sessions: 0, events: 0, unreadable: 0 };

/** What the index must do on any store. `store()` gives a `location`, and `sql` runs a statement on its projections. */
export function indexSuite(store) {
  async function setUp(options) {
    const { location, sql } = await store();
    return { location, sql, ...(await ledgerAt(location, options)) };
  }

  describe("listing", () => {
    it("describes a session by its first user message, times, models, tokens and cost", async () => {
      const { ledger, clock } = await setUp();
      const session = await ledger.session("a", { metadata: { project: "shop", tenant: "acme" } });
      await say(session, "Rules of the harness", { origin: "injected" });
      const reminder = { type: "text", text: "<system-reminder>Be brief.</system-reminder>" };
      await say(session, [reminder, { type: "text", text: "\n Refund\n order 7 " }]);
      await paid(session, "Looking.", 1000);
      clock.time = MARCH + DAY_MS;
      await paid(session, "Done.", 2000, { cacheReadTokens: 900, cacheWriteTokens: 100 });
      const { sessions, lag } = await ledger.findSessions(ALL);
      expect(lag).toEqual(NO_LAG);
      expect(sessions).toEqual([
        {
          ...{ id: "a", uid: session.uid, events: 5, title: "Refund order 7", project: "shop", models: [CLAUDE] },
          ...{
            metadata: { project: "shop", tenant: "acme" },
            createdAt: MARCH,
            startedAt: MARCH,
            activeAt: MARCH + DAY_MS,
          },
          ...{ requests: 2, inputTokens: 3000, cacheReadTokens: 900, cacheWriteTokens: 100, outputTokens: 200 },
          ...{
            cost: (2000 * 3 + 900 * 0.3 + 100 * 3.75 + 200 * 15) / 1e6,
            failures: 0,
            unknownOutcomes: 0,
            waitingApprovals: 0,
          },
        },
      ]);
    });

    it("dates an import by its transcript, and names its format and project", async () => {
      const { ledger } = await setUp();
      const lines = ["user", "assistant"].map((role, at) => ({
        ...{ type: role, uuid: `u${at}`, parentUuid: at ? "u0" : null, sessionId: "old", cwd: "/home/dev/shop" },
        timestamp: `2025-05-0${at + 1}T10:00:00Z`,
        message: { role, id: `m${at}`, content: [{ type: "text", text: "Fix the build" }] },
      }));
      await ledger.import(Readable.from([Buffer.from(lines.map((line) => JSON.stringify(line)).join("\n"))]));
      await (await ledger.session("old", { window: 50_000 })).describe({ title: "The build" });
      expect((await ledger.findSessions(ALL)).sessions).toMatchObject([
        {
          ...{ title: "The build", format: "claude-code", project: "/home/dev/shop", cost: null, withoutUsage: 1 },
          ...{ startedAt: Date.UTC(2025, 4, 1, 10), activeAt: Date.UTC(2025, 4, 2, 10) },
        },
      ]);
    });

    async function assorted() {
      const context = await setUp();
      const { ledger, clock } = context;
      const made = {};
      for (const [id, metadata] of Object.entries({
        "eu/b": { tenant: "zeta", customer: { id: 7, vip: true } },
        "eu/a": { tenant: "acme" },
        "us/c": { tenant: "acme", note: "x".repeat(5000) },
        loose: {},
      })) {
        made[id] = await chat(ledger, id, `About 100% of ${id}_`, { metadata });
        clock.time += DAY_MS;
      }
      await paid(made["eu/a"], "Hi.", 9000, { model: "gpt-5" });
      await paid(made["us/c"], "Hi.", 500);
      await finish(made["us/c"], await answer(made["us/c"], [call("test")]), 0, "It failed.", "error");
      await leaveCall(made.loose, "pay", "tool.started");
      await leaveCall(made["eu/b"], "refund", "approval.requested");
      return { ...context, made };
    }

    it("filters by time, prefix, metadata, model, failures, unknown outcomes and waiting approvals", async () => {
      const { ledger } = await assorted();
      for (const [options, ids] of [
        [{}, ["eu/b", "eu/a", "us/c", "loose"]],
        [{ prefix: "eu/" }, ["eu/b", "eu/a"]],
        [{ until: new Date(MARCH + DAY_MS) }, ["eu/b"]],
        [{ since: MARCH + 5 * DAY_MS }, []],
        [{ metadata: { tenant: "acme" } }, ["eu/a", "us/c"]],
        [{ metadata: { tenant: "acme" }, prefix: "us" }, ["us/c"]],
        [{ metadata: { "customer.id": 7, "customer.vip": "true" } }, ["eu/b"]],
        [{ metadata: { note: "x".repeat(5000) } }, ["us/c"]],
        [{ metadata: { note: "x".repeat(5001) } }, []],
        [{ model: "gpt-5" }, ["eu/a"]],
        [{ failures: true }, ["us/c"]],
        [{ unknown: true }, ["loose"]],
        [{ waiting: true }, ["eu/b"]],
        [{ named: "100% OF EU/A_" }, ["eu/a"]],
        [{ named: "of eu_a" }, []],
        [{ prefix: "'; --\0" }, []],
      ])
        expect(await idsOf(ledger, options), JSON.stringify(options).slice(0, 80)).toEqual(ids);
    });

    it("sorts by each key in both directions, and its pages hold every session once", async () => {
      const { ledger } = await assorted();
      const lasts = { started: "loose", created: "loose", active: "eu/b", id: "us/c", model: "eu/a", tokens: "eu/a" };
      const more = { failures: "us/c", unknown: "loose", waiting: "eu/b", "metadata.tenant": "eu/b" };
      for (const [sort, last] of Object.entries({ ...lasts, ...more })) {
        for (const threads of [true, false]) {
          const whole = await idsOf(ledger, { sort, threads });
          expect(whole.at(-1), sort).toBe(last);
          const paged = [];
          for (let page = {}; paged.length === 0 || page.next; paged.push(...page.sessions.map(({ id }) => id)))
            page = await ledger.findSessions({ sort, threads, descending: true, limit: 1, after: page.next });
          expect(paged, sort).toEqual(whole.toReversed());
        }
      }
    });

    it("lists the calls that wait for a person until they are decided, and not again for a fork", async () => {
      const { ledger, made } = await assorted();
      await ledger.fork("loose", "loose-again");
      const { calls, total } = await ledger.pendingCalls(ALL);
      expect([total, calls]).toMatchObject([
        2,
        [
          { session: "loose", name: "pay", state: "unknown", seq: 3, index: 0 },
          { session: "eu/b", name: "refund", state: "awaiting-approval" },
        ],
      ]);
      const [paying, refunding] = calls.map(({ eventId, index }) => ({ eventId, index }));
      await made.loose.settle(paying, { outcome: "ok", content: "Paid." });
      await made["eu/b"].append([{ type: "approval.resolved", payload: { call: refunding, approved: true } }]);
      expect(await ledger.pendingCalls(ALL)).toEqual({ calls: [], total: 0, lag: NO_LAG });
    });

    it("counts a thread with its session, and gives it that session's metadata", async () => {
      const { ledger, clock } = await setUp();
      await paid(await chat(ledger, "chat", "Hello", { metadata: { tenant: "acme" } }), "Hi.", 1000);
      clock.time = MARCH + DAY_MS;
      await chat(ledger, "idle", "Hello");
      clock.time = MARCH + 2 * DAY_MS;
      const spawnedBy = { session: (await ledger.session("chat")).uid };
      await ledger.engine.events.create("chat/thread/helper", { spawnedBy, thread: "helper" });
      const thread = await chat(ledger, "chat/thread/helper", "Help");
      await paid(thread, "On it.", 200);
      await leaveCall(thread, "pay", "tool.started");
      expect((await ledger.findSessions({ ...ALL, metadata: { tenant: "acme" } })).sessions).toMatchObject([
        { id: "chat", inputTokens: 1000, unknownOutcomes: 0 },
        { thread: "helper", metadata: { tenant: "acme" }, spawnedBy: "chat", inputTokens: 200, unknownOutcomes: 1 },
      ]);
      expect((await ledger.findSessions({ threads: false, unknown: true })).sessions).toMatchObject([
        { id: "chat", inputTokens: 1200, unknownOutcomes: 1 },
      ]);
      expect(await tokensBy(ledger, "session")).toEqual({ chat: 1200 });
      expect(await tokensBy(ledger, "prefix")).toEqual({ null: 1200 });
      expect(await tokensBy(ledger, "metadata.tenant")).toEqual({ acme: 1200 });
      expect(await idsOf(ledger, { threads: false, since: MARCH + 2 * DAY_MS })).toEqual(["chat"]);
      expect(await idsOf(ledger, { threads: false, sort: "active" })).toEqual(["idle", "chat"]);
      expect(await hitsOf(ledger, "hel", { id: "chat" })).toEqual(["chat/thread/helper 2", "chat 2"]);
      expect(JSON.stringify(await ledger.findSessions({ prefix: "chat/thread/" }))).not.toContain("acme");
      // A prefix that reaches only the thread tells nothing of its session.
      expect(await tokensBy(ledger, "metadata.tenant", { prefix: "chat/thread/" })).toEqual({ null: 200 });
    });

    it("does not take a subagent for a thread because of its id", async () => {
      const { ledger } = await setUp();
      await chat(ledger, "acme/dispatcher", "Go", { metadata: { tenant: "acme" } });
      const options = { metadata: { tenant: "zeta" }, spawnedBy: { session: "acme/dispatcher" } };
      await paid(await chat(ledger, "zeta/slack/thread/1712", "Help", options), "Done.", 700);
      expect(await tokensBy(ledger, "metadata.tenant")).toEqual({ zeta: 700 });
      expect(await idsOf(ledger, { prefix: "zeta/", threads: false })).toEqual(["zeta/slack/thread/1712"]);
    });

    it("takes any text as a title, a key, a value or a tool's name", async () => {
      const { ledger } = await setUp();
      const texts = [...ODD_NAMES, "a\0b", "\ud800", "语".repeat(3000)];
      for (const [at, text] of texts.entries()) {
        const session = await chat(ledger, `s${at}`, text, { metadata: Object.fromEntries([[text, text]]) });
        await session.describe({ title: text });
        await paid(session, [call(text)], 10, { model: text });
      }
      for (const [at, text] of texts.entries()) {
        const { sessions } = await ledger.findSessions({ ...ALL, model: text.slice(0, 256) });
        expect(
          sessions.map(({ metadata }) => Object.entries(metadata)),
          text,
        ).toEqual([[[text, text]]]);
        expect(await idsOf(ledger, { metadata: Object.fromEntries([[text, text]]) })).toEqual([`s${at}`]);
      }
      expect(await ledger.verify()).toMatchObject({ ok: true });
    });

    it("refuses a bad query, and names the cause", async () => {
      const { ledger } = await assorted();
      const { next } = await ledger.findSessions({ sort: "id", limit: 1 });
      await expect(ledger.findSessions({ after: next })).rejects.toThrow("not the `next` of a page of this query");
      await expect(ledger.findSessions({ sort: "name; DROP" })).rejects.toThrow(/cannot be sorted by "name; DROP"/);
      await expect(ledger.findSessions({ since: new Date(NaN) })).rejects.toThrow(/since/);
      await expect(ledger.usage({ by: "metadata." })).rejects.toThrow(/cannot be grouped/);
      await expect(ledger.search("")).rejects.toThrow(/1 to 1000 characters/);
      await expect(ledger.search("a", { session: "a" })).rejects.toThrow(/no option "session"/);
    });
  });

  describe("title and metadata", () => {
    const described = async (ledger, id) => {
      const [{ title, metadata }] = (await ledger.findSessions({ ...ALL, id })).sessions;
      return { title, metadata };
    };

    it("change by an event, also when a session is opened with new ones", async () => {
      const { ledger } = await setUp();
      const session = await chat(ledger, "s", "First words", { metadata: { tenant: "acme", plan: "free" } });
      await ledger.session("s", { metadata: { plan: "free", tenant: "acme", unset: undefined } });
      expect(session.seq).toBe(2);
      await ledger.session("s", { title: "Refunds", metadata: { tenant: "acme", plan: "pro" } });
      expect((await eventsOf(session, "session.described")).map(({ payload }) => payload)).toEqual([
        { title: "Refunds", metadata: { plan: "pro" } },
      ]);
      await ledger.fork("s", "fork");
      await session.describe({ title: null, metadata: { tenant: null } });
      expect(await described(ledger, "s")).toEqual({ title: "First words", metadata: { plan: "pro" } });
      expect(await described(ledger, "fork")).toEqual({ title: "Refunds", metadata: { tenant: "acme", plan: "pro" } });
      expect(await idsOf(ledger, { metadata: { tenant: "acme" } })).toEqual(["fork"]);
    });

    it("are redacted, and refused if they are not JSON", async () => {
      const { ledger } = await setUp({ redact: (text) => text.replaceAll("secret", "[hidden]") });
      const options = { title: "A secret", metadata: { note: "secret" } };
      await ledger.session("s", options);
      expect((await ledger.session("s", options)).seq).toBe(2);
      expect(await described(ledger, "s")).toEqual({ title: "A [hidden]", metadata: { note: "[hidden]" } });
      await expect(ledger.session("new", { title: 7 })).rejects.toThrow(/title/);
      await expect(ledger.session("s", { metadata: { at: new Date() } })).rejects.toThrow(/metadata\.at/);
      expect(await idsOf(ledger)).toEqual(["s"]);
    });

    it("do not come back after an erasure because the application passes them again", async () => {
      const { ledger, notices } = await setUp();
      const options = { metadata: { email: "kept@example.com" } };
      await chat(ledger, "s", "Hello", options);
      await ledger.erase("s", 1);
      await ledger.session("s", options);
      expect((await described(ledger, "s")).metadata).toEqual({});
      expect(notices.map(({ code }) => code)).toContain("description-not-recorded");
    });
  });

  describe("search", () => {
    it("finds paths, quotes, backslashes, parts of identifiers and CJK, in messages, results and decoded arguments", async () => {
      const { ledger } = await setUp();
      const session = await chat(ledger, "s", "请检查東京の订单 and ΟΔΟΣ in İzmir");
      const input = { path: "C:\\Users\\dev\\new.ts", text: 'say "hi there"\nthen stop', order: 48213977 };
      await toolStep(
        session,
        ["getUserAccountById failed: a=>b 100%_done", JSON.stringify({ body: JSON.stringify({ at: "D:\\logs" }) })],
        { input },
      );
      await answer(session, [
        { type: "reasoning", text: "Perhaps a race." },
        { ...call("bash"), arguments: '{"cmd":"grep \\"cut \\u006fff' },
      ]);
      for (const [text, seqs] of Object.entries({
        ...{ 東京: [2], 订: [2], 京の订: [2], 京都: [], οδος: [2], "ΟΣ in": [2], izmir: [2] },
        ...{ "C:\\Users\\dev\\new.ts": [3], '"hi there"\nthen': [3], "\\": [3, 5, 6], "8213": [3], read_file: [3] },
        ...{
          useraccount: [4],
          "ntById f": [4],
          "=>": [4],
          "%_": [4],
          "1%done": [],
          "failed getUser": [],
          "NOT a*": [],
        },
        ...{ '"at":"D:\\logs"': [5], "a race": [6], 'grep "cut off': [6] },
      }))
        expect(await hitsOf(ledger, text), text).toEqual(seqs.map((seq) => `s ${seq}`));
      expect((await ledger.search("USERS\\dev")).hits).toEqual([
        {
          session: "s",
          seq: 3,
          type: "model.responded",
          tool: "read_file",
          excerpt: expect.stringContaining('"C:\\Users\\dev\\new.ts"'),
        },
      ]);
    });

    it("finds the messages of a request that was forwarded untouched", async () => {
      const { ledger } = await setUp();
      const output = [{ type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] }];
      const upstream = async () => Response.json({ id: "resp_2", object: "response", status: "completed", output });
      const fetch = ledgerFetch(await ledger.session("s"), { fetch: upstream });
      const client = new OpenAI({ baseURL: "http://127.0.0.1/v1", apiKey: "test", fetch });
      const input = [{ type: "function_call_output", call_id: "call_1", output: "Parcel C:\\ZX99120 is lost" }];
      await client.responses.create({
        model: "gpt-5",
        previous_response_id: "resp_1",
        instructions: "Be quick",
        input,
      });
      expect((await ledger.search("c:\\zx99120", ALL)).hits).toMatchObject([{ type: "model.requested" }]);
      expect(await hitsOf(ledger, "quick")).toEqual([]);
    });

    it("can keep to the calls of one tool", async () => {
      const { ledger } = await setUp();
      const session = await chat(ledger, "s", "Fix src/pay.ts");
      for (const name of ["Read", "Edit"])
        await toolStep(session, ["src/pay.ts"], { name, input: { path: "src/pay.ts" } });
      expect(await hitsOf(ledger, "pay.ts", { tool: "Edit" })).toEqual(["s 5"]);
    });

    it("finds exactly what a scan finds, whatever the text and the size of a page", async () => {
      const { ledger } = await setUp();
      const unit = fc.constantFrom(...'abAB1 _/\\"é東😀');
      const texts = fc
        .sample(fc.string({ unit, minLength: 1, maxLength: 30 }), { seed: 18, numRuns: 60 })
        .map((text) => `-${text}`);
      for (const [at, text] of texts.entries()) await chat(ledger, `s${Math.floor(at / 20)}`, text);
      const queries = fc.sample(fc.tuple(fc.nat(59), fc.nat(20), fc.integer({ min: 1, max: 8 })), {
        seed: 18,
        numRuns: 40,
      });
      for (const [at, from, length] of queries) {
        const characters = [...texts[at]];
        const text = characters
          .slice(from % characters.length)
          .slice(0, length)
          .join("");
        const expected = [2, 1, 0].flatMap((session) =>
          texts
            .slice(session * 20, session * 20 + 20)
            .flatMap((each, seq) =>
              each.toLowerCase().includes(text.toLowerCase()) ? [`s${session} ${seq + 2}`] : [],
            ),
        );
        expect(await hitsOf(ledger, text, { limit: 3 * length }), text).toEqual(expected);
      }
    });

    it("goes on past a page of events that have the terms but not the text", async () => {
      const { ledger } = await setUp();
      const session = await ledger.session("s");
      await session.append(Array(1005).fill({ type: "user.message", payload: { content: "beta alpha" } }));
      await say(session, "alpha beta");
      expect(await hitsOf(ledger, "alpha beta")).toEqual(["s 1007"]);
    });

    it("finds what a fork inherits, also once its parent is deleted, and keeps to a prefix", async () => {
      const { ledger } = await setUp();
      await chat(ledger, "a/parent", "order 48213977");
      await ledger.fork("a/parent", "b/fork");
      expect(await hitsOf(ledger, "48213977", { prefix: "a/" })).toEqual(["a/parent 2"]);
      await ledger.delete("a/parent");
      expect(await hitsOf(ledger, "48213977")).toEqual(["b/fork 2"]);
    });
  });

  describe("usage", () => {
    it("is summed by session, day, model, prefix, tool and metadata, within a period", async () => {
      const { ledger, clock } = await setUp();
      const a = await chat(ledger, "eu/shop/a", "Go", { metadata: { tenant: "acme" } });
      await paid(a, [call("grep"), call("edit"), call("grep")], 3001);
      clock.time = MARCH + DAY_MS;
      await paid(a, "Done.", 400, { model: "gpt-5" });
      await paid(await chat(ledger, "us/b", "Go"), [call("edit")], 20);
      expect(await tokensBy(ledger, "session")).toEqual({ "eu/shop/a": 3401, "us/b": 20 });
      expect(await tokensBy(ledger, "day")).toEqual({ "2026-03-01": 3001, "2026-03-02": 420 });
      expect(await tokensBy(ledger, "model")).toEqual({ [CLAUDE]: 3021, "gpt-5": 400 });
      expect(await tokensBy(ledger, "prefix")).toEqual({ "eu/": 3401, "us/": 20 });
      expect(await tokensBy(ledger, "prefix", { prefix: "eu/" })).toEqual({ "eu/shop/": 3401 });
      expect(await tokensBy(ledger, "tool")).toEqual({ grep: 2001, edit: 1020, null: 400 });
      expect(await tokensBy(ledger, "metadata.tenant")).toEqual({ acme: 3401, null: 20 });
      expect(await tokensBy(ledger, "session", { since: MARCH + DAY_MS })).toEqual({ "eu/shop/a": 400, "us/b": 20 });
      expect(await tokensBy(ledger, "session", { until: MARCH + DAY_MS })).toEqual({ "eu/shop/a": 3001 });
      expect((await ledger.usage({ by: "model", model: "gpt-5" })).rows).toEqual([
        {
          key: "gpt-5",
          requests: 1,
          inputTokens: 400,
          cacheReadTokens: 0,
          cacheWriteTokens: 0,
          outputTokens: 100,
          cost: 0.0015,
        },
      ]);
    });

    it("counts once what a fork inherits or a caller sends again, and agrees with status", async () => {
      const { ledger } = await setUp();
      const session = await ledger.session("s", { policy: { prices: { cacheRead: 0.5 } } });
      const messages = [{ role: "assistant", content: "Paid for elsewhere." }];
      const usage = { input_tokens: 150_000, cache_read_input_tokens: 0, output_tokens: 10 };
      const refusals = [Response.json({ error: { type: "overloaded_error" } }, { status: 529 })];
      const send = async () =>
        refusals.shift() ?? {
          role: "assistant",
          content: [{ type: "text", text: "Yes." }],
          stop_reason: "end_turn",
          usage,
        };
      for (const content of ["One?", "Two?"]) {
        messages.push({ role: "user", content });
        await session.sync("anthropic", { model: CLAUDE, messages: [{ role: "user", content: "Hi" }, ...messages] });
        await session.callModel("anthropic", send, {
          params: { model: CLAUDE },
          window: 1_000_000,
          retry: { delayMs: 1 },
        });
        messages.push({ role: "assistant", content: [{ type: "text", text: "Yes." }] });
        usage.cache_read_input_tokens = 100_000;
      }
      await paid(await ledger.fork("s", "fork"), "Again.", 7);
      const { rows } = await ledger.usage({ ...ALL, by: "session" });
      expect(rows).toMatchObject([
        { key: "s", requests: 3, inputTokens: 400_000 },
        { key: "fork", requests: 1, inputTokens: 7 },
      ]);
      const { total } = (await session.status()).cost;
      expect([rows[0].requests, rows[0].cost]).toEqual([total.requests, total.usd]);
    });

    const importLines = (ledger, session, lines) =>
      ledger.import(Readable.from([Buffer.from(lines.map((line) => `${JSON.stringify(line)}\n`).join(""))]), {
        session,
      });

    /** What `usage` says of a session, once `status` and `verify` have been seen to agree. */
    async function spent(ledger, id) {
      const [{ requests, inputTokens, outputTokens, cost }] = (await ledger.findSessions({ ...ALL, id })).sessions;
      const { total } = (await (await ledger.session(id)).status()).cost;
      expect(total).toMatchObject({ requests, usd: cost, usage: { inputTokens, outputTokens } });
      expect((await ledger.verify(id)).findings).toEqual([]);
      return [requests, inputTokens, outputTokens];
    }

    it("counts a reply once, and whole, when its log was imported while it grew", async () => {
      const { ledger } = await setUp();
      const piece = (id, text, output_tokens) => ({
        ...{ role: "assistant", id, model: CLAUDE, content: [{ type: "text", text }] },
        usage: { input_tokens: 1000, output_tokens },
      });
      const ask = { role: "user", content: "Go" };
      const claude = [
        ask,
        piece("a", "One", 1),
        piece("a", "Two", 20),
        ask,
        piece("b", "Three", 1),
        piece("b", "Four", 30),
      ].map((message, at) => ({
        type: message.role,
        uuid: `u${at}`,
        parentUuid: at ? `u${at - 1}` : null,
        sessionId: "c",
        message,
      }));
      const said = (role, type) => ({
        type: "response_item",
        payload: { type: "message", role, content: [{ type, text: "Go" }] },
      });
      const counted = (turns) => {
        const tokens = (times) => ({
          input_tokens: 1000 * times,
          output_tokens: 25 * times,
          total_tokens: 1025 * times,
        });
        return {
          type: "event_msg",
          payload: { type: "token_count", info: { last_token_usage: tokens(1), total_token_usage: tokens(turns) } },
        };
      };
      const codex = [
        { type: "session_meta", payload: { id: "x" } },
        { type: "turn_context", payload: { model: "gpt-5" } },
        ...[1, 2].flatMap((turns) => [said("user", "input_text"), said("assistant", "output_text"), counted(turns)]),
      ].map((line) => ({ timestamp: "2026-01-01T00:00:00Z", ...line }));
      for (const [id, lines, first] of [
        ["claude", claude, 2],
        ["codex", codex, 4],
      ]) {
        for (let length = first; length <= lines.length; length++) {
          await importLines(ledger, id, lines.slice(0, length));
          await idsOf(ledger);
        }
        expect((await importLines(ledger, id, lines)).events).toBe(0);
        expect(await spent(ledger, id), id).toEqual([2, 2000, 50]);
      }
    });

    it("does not count what an imported fork has copied from its parent", async () => {
      const { ledger } = await setUp();
      const entry = (day, role, input) => ({
        ...{
          type: "message",
          id: `e${day}`,
          parentId: day > 1 ? `e${day - 1}` : null,
          timestamp: `2026-01-0${day}T00:00:00Z`,
        },
        message: {
          role,
          content: [{ type: "text", text: "Go" }],
          model: CLAUDE,
          stopReason: "stop",
          usage: { input, output: 5, cacheRead: 0, cacheWrite: 0 },
        },
      });
      const header = {
        type: "session",
        version: 3,
        id: "f",
        timestamp: "2026-01-02T12:00:00Z",
        parentSession: "a.jsonl",
      };
      await importLines(ledger, "fork", [
        header,
        entry(1, "user"),
        entry(2, "assistant", 9000),
        entry(3, "user"),
        entry(4, "assistant", 70),
      ]);
      expect(await spent(ledger, "fork")).toEqual([1, 70, 5]);
    });

    it("marks a summary by a function as a request without usage", async () => {
      const { ledger } = await setUp();
      const session = await chat(ledger, "s", "Go", { summariser: () => "A summary." });
      await work(session, 4, 600);
      await paid(session, "Done.", 1000);
      await say(session, "Go on");
      await session.compact();
      expect(await spent(ledger, "s")).toEqual([6, 1000, 100]);
    });

    it("counts every request of a period that is summed in parts", async () => {
      const { ledger, sql } = await setUp();
      for (const id of ["s", ...Array(21).keys()]) await ledger.session(String(id));
      await idsOf(ledger);
      await sql(`WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 51000)
        INSERT INTO index_requests (session, seq, time, purpose, input_tokens)
        SELECT id, n, n / 3, 'agent', 1 FROM numbers, index_sessions WHERE name = 's'`);
      expect(await tokensBy(ledger, "session")).toEqual({ s: 51_000 });
      expect(await tokensBy(ledger, "session", { since: 1, until: 17_000 })).toEqual({ s: 50_997 });
    });

    it("can be summed by the manual's SQL", async () => {
      const { ledger, sql } = await setUp();
      await paid(await chat(ledger, "s", "Go", { metadata: { tenant: "acme" } }), "Done.", 1000);
      await idsOf(ledger);
      const [, query] = /```sql\n(.*?);\n```/s.exec(read("docs/search.md"));
      const rows = await sql(query);
      expect(rows.map(({ tenant, input, output }) => [tenant, Number(input), Number(output)])).toEqual([
        ["acme", 1000, 100],
      ]);
    });

    it("shows an unknown price as unknown, and never as zero", async () => {
      const { ledger } = await setUp();
      const session = await chat(ledger, "s", "Go");
      await paid(session, "A.", 1000, { model: "our-own-model" });
      await paid(session, "B.", 1000);
      await answer(session, "C.", { origin: { model: "gpt-5" } });
      const costs = async (by) =>
        (await ledger.usage({ ...ALL, by })).rows.map(({ key, cost, knownCost }) => [key, cost, knownCost]);
      expect(await costs("model")).toEqual([
        [CLAUDE, 0.0045, undefined],
        ["our-own-model", null, undefined],
        ["gpt-5", null, undefined],
      ]);
      expect(await costs("session")).toEqual([["s", null, 0.0045]]);
    });

    it.each([
      ["before any output", []],
      [
        "midway",
        [
          { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
          { type: "content_block_delta", index: 0, delta: { type: "text_delta", text: "Well" } },
        ],
      ],
    ])("keeps what a stream had reported when it is stopped %s", async (_when, output) => {
      const { ledger } = await setUp();
      for (const onEvent of [undefined, () => {}]) {
        const session = await chat(ledger, onEvent ? "shown" : "unseen", "Go");
        const stop = new AbortController();
        async function* send() {
          yield {
            type: "message_start",
            message: { role: "assistant", content: [], usage: { input_tokens: 4321, output_tokens: 1 } },
          };
          yield* output;
          stop.abort(new Error("stopped"));
        }
        await expect(
          session.callModel("anthropic", send, { params: { model: CLAUDE }, signal: stop.signal, onEvent }),
        ).rejects.toThrow("stopped");
      }
      expect(await tokensBy(ledger, "session")).toEqual({ shown: 4321, unseen: 4321 });
      expect((await ledger.usage()).rows).toMatchObject([{ requests: 2 }]);
      expect(await idsOf(ledger, { failures: true })).toEqual([]);
    });
  });

  describe("upkeep", () => {
    const dump = async (sql) =>
      JSON.stringify(await Promise.all(TABLES.map((table) => sql(`SELECT * FROM index_${table}`))));

    it("says how far behind it is, and catches up with another process", async () => {
      const { ledger, location } = await setUp();
      const { ledger: other } = await ledgerAt(location);
      const session = await chat(other, "a", "One");
      await chat(other, "b", "Two");
      expect(await ledger.findSessions({ waitMs: 0 })).toEqual({
        sessions: [],
        lag: { ...NO_LAG, sessions: 2, events: 4 },
      });
      expect(await idsOf(ledger)).toEqual(["a", "b"]);
      await say(session, "Three");
      expect(await ledger.search("Three", { waitMs: 0 })).toMatchObject({ hits: [], lag: { sessions: 1, events: 1 } });
      expect((await ledger.usage({ waitMs: 0, prefix: "b" })).lag).toEqual(NO_LAG);
      expect(await ledger.search("Three", ALL)).toMatchObject({ hits: [{ seq: 3 }], lag: NO_LAG });
    });

    it("does not call an answer whole if a session was dropped while it was being made", async () => {
      const { ledger } = await setUp();
      const { uid } = await chat(ledger, "s", "One");
      await idsOf(ledger);
      const { indexCatchUp, projections } = ledger.engine;
      const run = indexCatchUp.run.bind(indexCatchUp);
      vi.spyOn(indexCatchUp, "run").mockImplementation((options) => run(options).finally(() => projections.drop(uid)));
      expect(await ledger.findSessions()).toMatchObject({ sessions: [], lag: { sessions: 1 } });
    });

    it("is kept by the process that appends, or by a worker, with no query", async () => {
      const { ledger, location, sql } = await setUp();
      await chat((await ledgerAt(location, { background: true })).ledger, "own", "One");
      const titles = async () =>
        (await sql("SELECT title FROM index_sessions ORDER BY title")).map(({ title }) => title);
      await vi.waitFor(async () => expect(await titles()).toEqual(["One"]), { timeout: 20_000 });
      await chat(ledger, "left", "Two");
      void ledger.work({ projectors: ["index"], log() {} });
      await vi.waitFor(async () => expect(await titles()).toEqual(["One", "Two"]), { timeout: 20_000 });
    });

    it("looks at no idle session", async () => {
      const { ledger } = await setUp();
      for (const id of ["a", "b", "c"]) await chat(ledger, id, "Hello");
      await idsOf(ledger);
      const { uid } = await chat(ledger, "b", "Again");
      const note = vi.spyOn(ledger.engine.stores.index, "note");
      await idsOf(ledger);
      expect(new Set(note.mock.calls.flatMap(([changes]) => changes.map((change) => change.uid)))).toEqual(
        new Set([uid]),
      );
    });

    it("is purged by an erasure and by a deletion, in forks too", async () => {
      const { ledger, sql } = await setUp();
      const session = await chat(ledger, "client-zebra", "My card is 4921773355", { metadata: { name: "quokka" } });
      await say(session, "Something else");
      await leaveCall(session, "walrus", "tool.started");
      await ledger.fork("client-zebra", "fork");
      expect(await hitsOf(ledger, "4921773355")).toHaveLength(2);
      await ledger.erase("client-zebra", 2);
      expect(await dump(sql)).not.toContain("4921773355");
      expect(await sql("SELECT seq FROM index_texts WHERE seq = 2")).toEqual([]);
      expect((await ledger.findSessions({ waitMs: 0 })).sessions.map(({ title }) => title)).toEqual([
        "Something else",
        "Something else",
      ]);
      expect(await hitsOf(ledger, "thing else")).toEqual(["fork 3", "client-zebra 3"]);
      await ledger.delete("client-zebra", { forks: true });
      expect(await dump(sql)).not.toMatch(/zebra|quokka|walrus|Something/);
      expect(await ledger.findSessions(ALL)).toEqual({ sessions: [], lag: NO_LAG });
      expect(await dump(sql)).toBe(JSON.stringify(TABLES.map(() => [])));
    });

    it("purges projections that are kept elsewhere once they are queried, and never finds erased text in them", async () => {
      const { ledger, location } = await setUp();
      const elsewhere = await store();
      const { ledger: auditor } = await ledgerAt(location, { projections: elsewhere.location });
      await chat(ledger, "erased", "My card is 4921773355");
      await chat(ledger, "deleted", "And mine is 4921773355");
      expect(await hitsOf(auditor, "4921773355")).toHaveLength(2);
      await ledger.erase("erased", 2);
      await ledger.delete("deleted");
      expect(await hitsOf(auditor, "4921773355", { waitMs: 0 })).toEqual([]);
      expect(await idsOf(auditor)).toEqual(["erased"]);
      expect(await dump(elsewhere.sql)).not.toMatch(/4921773355|deleted/);
    });

    it.each([
      ["sessions", "UPDATE index_sessions SET title = 'Other'"],
      ["requests", "UPDATE index_requests SET input_tokens = 1 WHERE input_tokens > 1"],
      ["metadata", "DELETE FROM index_metadata"],
      ["calls", "DELETE FROM index_calls"],
      ["texts", "UPDATE index_texts SET seq = seq + 100 WHERE seq = 2"],
    ])("is checked by verify, and mended by rebuild: index_%s", async (table, damage) => {
      const { ledger, sql } = await setUp();
      const session = await chat(ledger, "s", "Hello there", { metadata: { tenant: "acme" } });
      await paid(session, "Hi.", 1000);
      await leaveCall(session, "pay", "tool.started");
      const answers = async () => [
        await ledger.findSessions({ ...ALL, metadata: { tenant: "acme" } }),
        await ledger.search("hello"),
        await ledger.pendingCalls(),
      ];
      const before = await answers();
      expect((await ledger.verify()).findings).toEqual([]);
      await sql(damage);
      expect((await ledger.verify()).findings).toMatchObject([
        { code: "projection_mismatch", projector: "index", message: expect.stringContaining(`index_${table}`) },
      ]);
      await ledger.rebuild();
      expect([await answers(), (await ledger.verify()).findings]).toEqual([before, []]);
    });
  });
}
