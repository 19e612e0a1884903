// examples/chat-server as its users meet it: a process of its own, the SDK's chat client, and its page in a browser.
import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import * as sdk from "ai";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { startProvider } from "../provider/index.ts";
import { describeBrowser, openPage } from "../support/browser.ts";
import { cli, cliJson } from "../support/cli.ts";
import { refusals } from "../support/driver.ts";
import { describePostgres, freshDatabase } from "../support/postgres.ts";
import { chatClient, outline } from "./support.ts";

const SERVER = join(import.meta.dirname, "../../examples/chat-server/server.mjs");
const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 100 });

/** The model repeats the user's words with the number of its answer. It pays when asked, and never ends a story. */
function model() {
  let count = 0;
  return ({ body, lastResults }) => {
    const said = [body.messages.at(-1).content].flat().at(-1).text;
    if (JSON.stringify(body.system).includes("title")) return { text: `About ${said}` };
    if (lastResults[0]?.text.includes("ENOENT")) return { calls: [{ name: "pay", input: { invoice: "B", cents: 1 } }] };
    if (lastResults.length > 0) return { text: `Result: ${lastResults[0].text}` };
    if (said === "Pay") return { calls: [{ name: "pay", input: { invoice: "A-7", cents: 500 } }] };
    return said === "Story"
      ? { text: "Once upon a time", hold: new Promise(() => {}) }
      : { text: `${said} ${++count}` };
  };
}

async function app(url?) {
  const dir = mkdtempSync(join(tmpdir(), "runledger-chat-"));
  const store = url ?? join(dir, "store");
  const provider = await startProvider({ script: model() });
  let errors = "";
  let child = undefined as ReturnType<typeof spawn> | undefined;
  let base = "";
  const kill = () => child.kill("SIGKILL") && once(child, "exit");
  async function start(payments = "payments.jsonl") {
    const env = {
      ANTHROPIC_API_KEY: "test",
      ANTHROPIC_BASE_URL: `${provider.url}/v1`,
      RUNLEDGER_STORE: store,
      PORT: "0",
    };
    child = spawn(process.execPath, [SERVER], { cwd: dir, env: { ...env, PAYMENTS_FILE: payments } });
    child.stderr.on("data", (text) => {
      errors += text;
    });
    const exited = once(child, "exit").then(() => [undefined]);
    [base] = await Promise.race([once(createInterface(child.stdout), "line"), exited]);
    expect(base, errors).toBeDefined();
  }
  onTestFinished(async () => {
    await kill();
    await provider.close();
    rmSync(dir, { recursive: true, force: true });
    // A regeneration warns of the payment that it hides.
    const unexpected = errors.split("\n").filter((line) => line !== "" && !/rewound-call|--trace-warnings/.test(line));
    expect([unexpected, refusals(provider)]).toEqual([[], []]);
  });
  await start();

  const api = (user, path, init = {}) => fetch(`${base}api/chats${path}`, { ...init, headers: { "x-user": user } });
  const post = (user, path, body) => api(user, path, { method: "POST", body: JSON.stringify(body) });
  const get = async (user, path) => (await api(user, path)).json();

  /** A browser's tab, which knows the chat as it was when it last loaded it. */
  async function tab(user, id) {
    let seq = 0;
    const posts = [];
    const transport = new sdk.DefaultChatTransport({
      prepareSendMessagesRequest({ messages }) {
        posts.push({ requestId: randomUUID(), seq, message: messages.at(-1) });
        return { api: `${base}api/chats/${id}/messages`, headers: { "x-user": user }, body: posts.at(-1) };
      },
    });
    const client = chatClient(sdk, { transport });
    const load = async () => {
      const page = await get(user, `/${id}`).catch(() => ({ messages: [], seq: 0 }));
      [client.messages, seq] = [page.messages, page.seq];
      return outline(page.messages);
    };
    /** Checks that a reload gives the messages that the stream had built, with their ids. */
    const after = async (sending) => {
      await sending;
      expect(client.error).toBeUndefined();
      const live = client.messages;
      expect(await load()).toEqual(outline(live).slice(-20));
      expect(client.messages.map((each) => each.id)).toEqual(live.slice(-20).map((each) => each.id));
      return outline(client.messages);
    };
    const decision = (yes) => ({ approved: { [client.messages.at(-1).parts.at(-1).toolCallId]: yes } });
    await load();
    return { client, posts, load, after, decision, say: (text, more) => after(client.sendMessage({ text, ...more })) };
  }

  const file = join(dir, "payments.jsonl");
  return {
    dir,
    store,
    api,
    post,
    get,
    tab,
    kill,
    start,
    url: () => base,
    asked: () => provider.requests.filter(({ toolNames }) => toolNames.includes("pay")),
    payments: () => (existsSync(file) ? readFileSync(file, "utf8").trim().split("\n").map(JSON.parse) : []),
  };
}

function suite(location) {
  it("lists a user's chats by title, and takes an edit, a regeneration, a stop, a retry and a stale tab", async () => {
    const { tab, get, post, api, asked, store } = await app(await location());
    const first = await tab("u1", "a");
    await first.say("One");
    await first.say("Two", { metadata: { pinned: true } });
    await eventually(async () => expect((await get("u1", "/a")).messages[2].metadata).toEqual({ pinned: true }));
    const stale = await tab("u1", "a");
    expect((await first.after(first.client.regenerate())).at(-1)).toBe("assistant: Two 3");
    const edited = await first.say("Deux", { messageId: first.client.messages[2].id });
    expect(edited).toEqual(["user: One", "assistant: One 1", "user: Deux", "assistant: Deux 4"]);
    expect(asked().at(-1).text).toMatch(/One 1\s+Deux/);

    const repeats = await Promise.all([1, 2].map(() => post("u1", "/a/messages", first.posts.at(-1))));
    for (const repeat of repeats) expect(await repeat.text()).toContain("Deux 4");
    await stale.client.sendMessage({ text: "Late" });
    expect(stale.client.error.message).toBe("This chat has changed in another tab.");
    expect([asked().length, await stale.load()]).toEqual([4, edited]);

    const telling = first.client.sendMessage({ text: "Story" });
    await eventually(() => expect(outline(first.client.messages)[5]).toMatch(/assistant: \w/));
    await Promise.all([first.client.stop(), telling]);
    const shown = outline(first.client.messages);
    await eventually(async () => expect([asked().at(-1).disconnected, await first.load()]).toEqual([true, shown]));
    expect((await first.say("Go on")).at(-1)).toBe("assistant: Go on 5");

    await (await tab("u1", "b")).say("Invoices");
    await (await tab("u2", "a")).say("Mine");
    const titles = [
      { id: "b", title: "About Invoices" },
      { id: "a", title: "About One" },
    ];
    await eventually(async () => expect(await get("u1", "")).toEqual(titles));
    expect(outline((await get("u2", "/a")).messages)).toEqual(["user: Mine", "assistant: Mine 7"]);
    expect((await api("u2", "/b")).status).toBe(404);
    expect((await api("u1", "/a%2Fthread%2Ftitle")).status).toBe(400);
    const forged = { ...first.posts[0], message: { ...first.posts[0].message, role: "system" } };
    expect((await post("u1", "/a/messages", forged)).status).toBe(400);
    expect(cli(store, ["verify", "--requests"]).status).toBe(0);
  });

  it("pays once, after a restart, however often it is approved or asked again", async () => {
    const { tab, post, kill, start, payments } = await app(await location());
    const first = await tab("u1", "a");
    expect(await first.say("Pay")).toEqual(["user: Pay", "assistant: <pay approval-requested>"]);
    await kill();
    await start();
    const second = await tab("u1", "a");
    expect(payments()).toEqual([]);
    expect((await post("u1", "/a/approvals", { approved: { other: true } })).status).toBe(409);
    const yes = second.decision(true);
    await Promise.all([1, 2].map(async () => (await post("u1", "/a/approvals", yes)).text()));
    const paid = ["user: Pay", 'assistant: <pay output-available> Result: {"paid":"A-7"}'];
    expect(await second.load()).toEqual(paid);
    expect((await post("u1", "/a/approvals", first.decision(false))).status).toBe(409);

    await second.after(second.client.regenerate());
    await (await post("u1", "/a/approvals", second.decision(true))).text();
    expect(await second.load()).toEqual(paid);
    expect(payments()).toEqual([{ invoice: "A-7", cents: 500, idempotencyKey: expect.any(String) }]);

    await second.say("Pay");
    await (await post("u1", "/a/approvals", second.decision(false))).text();
    expect((await second.load()).at(-1)).toMatch(/^assistant: <pay output-denied> Result: /);
    expect(payments()).toHaveLength(1);
  });

  it("keeps to the first decision when one tab approves and another denies", async () => {
    const { tab, post, payments, store } = await app(await location());
    for (const [id, order] of Object.entries({ a: [true, false], b: [false, true] })) {
      const chat = await tab("u1", id);
      await chat.say("Pay");
      const before = payments().length;
      const replies = await Promise.all(order.map((yes) => post("u1", `/${id}/approvals`, chat.decision(yes))));
      await Promise.all(replies.map((reply) => reply.text()));
      expect(replies.map(({ status }) => status).sort()).toEqual([200, 409]);
      const isApproved = order[replies.findIndex(({ ok }) => ok)];
      expect(payments().length - before).toBe(isApproved ? 1 : 0);
      expect((await chat.load())[1]).toMatch(isApproved ? /output-available> Result: .*paid/ : /output-denied>/);
      expect(cliJson(store, "calls", `u1/${id}`)).toEqual([]);
    }
  });

  it("does not pay again after it was killed in the middle of a payment", async () => {
    const { tab, post, kill, start, payments, dir, store } = await app(await location());
    const chat = await tab("u1", "a");
    await chat.say("Pay");
    await kill();
    // A write to a pipe that nobody reads does not end.
    execFileSync("mkfifo", [join(dir, "pipe")]);
    await start("pipe");
    const yes = chat.decision(true);
    const paying = post("u1", "/a/approvals", yes)
      .then((response) => response.text(), String)
      .catch(String);
    await eventually(() => expect(cliJson(store, "calls", "u1/a")).toMatchObject([{ state: "unknown" }]));
    await Promise.all([kill(), paying]);
    await start();
    await (await post("u1", "/a/approvals", yes)).text();
    expect((await chat.load())[1]).toMatch(/^assistant: <pay output-error> Result: .*unknown/);
    expect(payments()).toEqual([]);
  });

  it("deletes a customer, and nobody else", async () => {
    const url = await location();
    const { tab, api, get, post, store, kill } = await app(url);
    const [gone, kept] = [await tab("u1", "a"), await tab("u10", "a")];
    await Promise.all([gone.say("Zebra4711"), kept.say("Kept")]);
    await eventually(async () => expect(await get("u1", "")).toEqual([{ id: "a", title: "About Zebra4711" }]));
    expect(await (await api("u1", "", { method: "DELETE" })).json()).toEqual({ deleted: 1 });

    await gone.client.sendMessage({ text: "Still there?" });
    expect(gone.client.error.message).toContain("There is no such chat.");
    expect([await get("u1", ""), (await post("u1", "/a/approvals", { approved: {} })).status]).toEqual([[], 404]);
    expect(await kept.load()).toHaveLength(2);
    await kill();
    expect(cliJson(store, "sessions").map(({ id }) => id)).toEqual(["u10/a", "u10/a/thread/title"]);
    expect(cliJson(store, "search", "Zebra4711")).toEqual([]);
    for (const name of url ? [] : readdirSync(store, { recursive: true }).filter((each) => /\.db/.test(each)))
      expect(readFileSync(join(store, name), "latin1"), name).not.toContain("Zebra4711");
  });
}

describe("the chat server on SQLite", () => suite(() => undefined));
describePostgres("the chat server on PostgreSQL", () => suite(freshDatabase));

it("shows a payment's error to the model and not to the page, when the answer asks for approval again", async () => {
  const { tab, post, get, kill, start, asked } = await app();
  await kill();
  await start("missing/payments.jsonl");
  const chat = await tab("u1", "a");
  await chat.say("Pay");
  let shown = "";
  for (const yes of [true, false]) {
    shown += await (await post("u1", "/a/approvals", chat.decision(yes))).text();
    await chat.load();
  }
  expect((await chat.load())[1]).toMatch(/^assistant: <pay output-error> <pay output-denied> Result: /);
  expect(asked().at(-1).text).toContain("ENOENT");
  expect(shown + JSON.stringify(await get("u1", "/a"))).not.toContain("ENOENT");
});

describeBrowser("the chat server's page", () => {
  it("sends, edits, stops, approves, reloads, reads back and deletes", async () => {
    const { url, payments, tab, get } = await app();
    const earlier = await tab("demo", "a");
    for (let turn = 0; turn < 11; turn++) await earlier.say("Old");
    const page = await openPage(`${url()}#a`);
    const button = (name) => page.getByRole("button", { name, exact: true });
    const texts = () => page.locator("article p").allTextContents();
    const shows = (...last) =>
      eventually(async () => {
        expect((await texts()).slice(-last.length)).toEqual(last);
        expect(await page.locator("article").last().or(button("Edit").last()).count()).toBe(2);
      });
    const send = async (text) => {
      await page.getByLabel("Message").fill(text);
      await button("Send").click();
    };
    await shows("Old 11");
    await button("Earlier messages").click();
    await eventually(async () => expect(await texts()).toHaveLength(22));

    await send("<b>Hi</b>");
    await shows("<b>Hi</b>", "<b>Hi</b> 12");
    await button("Edit").last().click();
    await send("Hello");
    await shows("Old 11", "Hello", "Hello 13");
    await button("Regenerate").last().click();
    await shows("Old 11", "Hello", "Hello 14");
    await send("Story");
    await eventually(async () => expect((await texts()).at(-1)).toMatch(/^O/));
    // The first load after a stop outruns the record of what was shown.
    const [story, json] = [(await texts()).at(-1), await get("demo", "/a")];
    await page.route("**/api/chats/a", (route) => route.fulfill({ json }), { times: 1 });
    await button("Stop").click();
    await button("Stop").waitFor({ state: "hidden" });
    expect((await texts()).slice(-2)).toEqual(["Story", story]);
    await send("Pay");
    await button("Approve").waitFor();
    await page.reload();
    await button("Approve").click();
    await shows('Result: {"paid":"A-7"}');
    expect([payments().length, await page.getByRole("alert").textContent()]).toEqual([1, ""]);
    expect(await page.getByRole("link").allTextContents()).toEqual(["About Old"]);

    await button("Delete all my chats").click();
    await eventually(async () => expect([await texts(), await page.getByRole("link").count()]).toEqual([[], 0]));
  });
});
