// The sessions of a release's fixtures: every event type, dialect, kind of part and kind of checkpoint.
import { createHash } from "node:crypto";
import { Readable } from "node:stream";
import { createProvider } from "../provider/index.ts";

export const sha256 = (value) => createHash("sha256").update(JSON.stringify(value)).digest("hex");

const PARAMS = {
  anthropic: { model: "claude-opus-5-5", max_tokens: 1000 },
  "openai-chat": { model: "gpt-5.2" },
  "openai-responses": { model: "gpt-5.2", store: false },
  gemini: { model: "gemini-3-pro" },
  "ai-sdk": { model: "any-model" },
};
export const FIRST_BATCH = [
  { type: "user.message", payload: { content: "Count the stock. Größe, 数量, 🧮, a NUL \0 and half a pair \ud83d." } },
  { type: "custom", payload: { name: "order", data: { id: 7, lines: [1.5, null, true] } }, actor: "shop" },
];

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const image = { type: "media", mediaType: "image/png", data: Buffer.from(PIXEL, "base64") };
const shelf = (name, lines) =>
  Array.from({ length: lines }, (_, bin) => `shelf ${name}, bin ${bin}: ${bin % 7} left`).join("\n");
const said = (content, more = {}) => [{ type: "user.message", payload: { content, ...more } }];
const tools = ["count", "order"].map((name) => ({
  name,
  parameters: { type: "object", properties: { shelf: { type: "string" } } },
}));
const calling = (name, ...shelves) => ({
  thinking: true,
  calls: shelves.map((each) => ({ name, input: { shelf: each } })),
});

/** A model that gives each reply in turn, and the hash of every body that reached it, by session and request. */
function standIn() {
  const replies = [];
  const sent = {};
  const script = ({ purpose, compact }) =>
    purpose === "summary" || compact ? { text: "The shelves so far are counted." } : replies.shift();
  const provider = createProvider({ script });
  const reach =
    (session, dialect, options = {}) =>
    async (body, { headers, purpose = "agent" }) => {
      // A summary may be under way beside the agent's request.
      const { seq } = (await eventsOf(session)).findLast(
        ({ type, payload }) => type === "model.requested" && payload?.purpose === purpose,
      );
      sent[session.id] = { ...sent[session.id], [seq]: sha256(body) };
      return provider.send(dialect, body, { model: PARAMS[dialect].model, headers, ...options });
    };
  const model = (session, dialect) => ({ dialect, params: PARAMS[dialect], send: reach(session, dialect) });
  return {
    sent,
    /** A `fetch` for an adapter, whose requests are recorded in the session that `sessionOf` gives. */
    upstream: (sessionOf) => async (_url, init) => {
      replies.push({ text: "Noted." });
      return Response.json(await reach(await sessionOf(), "openai-chat")(JSON.parse(init.body), {}));
    },
    model,
    native: (session, dialect) => ({ ...model(session, dialect), compact: reach(session, dialect, { compact: true }) }),
    ask(session, dialect, ...script) {
      replies.push(...script);
      return session.callModel(dialect, reach(session, dialect), { params: PARAMS[dialect], retry: { delayMs: 1 } });
    },
  };
}

async function takeStock(ledger, { ask, model, native }, results) {
  const session = await ledger.session("stock", {
    window: 8000,
    system: "You keep the stock.",
    tools,
    metadata: { shop: 1 },
  });
  await session.append(FIRST_BATCH, { idempotencyKey: "first" });
  const secret = await session.append(said("The safe's code is 4071."));
  const [task] = (await session.append(said([{ type: "text", text: "This is shelf A." }, image]))).events;
  await session.pin(task.seq, { reason: "the task" });
  await session.describe({ title: "The task", metadata: { reviewed: true } });
  await session.append([{ type: "system.message", payload: { content: "Count twice." }, causedBy: task.id }]);
  await ledger.erase("stock", secret.seq, { reason: "a secret" });

  for (const [round, dialect] of Object.keys(PARAMS).entries()) {
    const { calls } = await ask(session, dialect, calling("count", `${round}a`, `${round}b`));
    for (const call of calls) {
      // The first is too large to be shown whole, and spans two chunks of the archive.
      const text = shelf(call.input.shelf, results.length === 0 ? 3000 : 60);
      await session.runTool(call, () => text);
      results.push({ seq: session.seq, text: sha256(text) });
    }
  }
  const busy = {
    error: { status: 529, body: { type: "error", error: { type: "overloaded_error", message: "Overloaded" } } },
  };
  const [order] = (await ask(session, "anthropic", busy, calling("order", "0a"))).calls;
  await session.runTool(order, () => "Ordered.", { approval: true });
  await session.resolveApproval(order, { approved: true, actor: "manager" });
  await session.runTool(order, () => [{ type: "text", text: "Ordered." }, image], { approval: true });

  const aside = await session.append(said("Never mind this.", { origin: "injected" }));
  await session.undo((await session.exclude(aside.seq)).seq);
  await session.append(said("Nor this."));
  await session.rewind(aside.seq);
  for (const [dialect, summariser] of [
    ["openai-chat", model],
    ["openai-responses", native],
  ]) {
    await session.compact(summariser(session, dialect));
    for (const call of (await ask(session, dialect, calling("count", dialect))).calls)
      await session.runTool(call, () => shelf(dialect, 90));
    await ask(session, dialect, { text: "Counted." });
    await session.append(said("Go on."));
  }
  await session.compact();
  await ask(session, "gemini", { text: "All counted." });
  return order;
}

/** Requests that a caller composed: reworded, cut by a window, in a thread, and not fitted. */
async function chat(ledger, { upstream }, ledgerFetch) {
  const session = await ledger.session("chat");
  const post = (texts, { thread, ...more } = {}) => {
    const fetch = upstream(() => session.thread(thread ?? "main"));
    const messages = texts.map((content, at) => ({ role: at % 2 ? "assistant" : "user", content }));
    const body = JSON.stringify({ ...PARAMS["openai-chat"], messages, ...more });
    return ledgerFetch(session, { fetch, thread })("http://127.0.0.1/v1/chat/completions", { method: "POST", body });
  };
  await post(["The code is 4071."]);
  await post(["The code is [masked].", "Noted.", "Count."]);
  await post(["Count.", "Noted.", "Again."]);
  await post(["Give it a title."], { thread: "title" });
  await post(["Give it two."], { thread: "title", n: 2 });
}

/** A summary that extends the agent's prompt, and the checkpoint that takes it. */
async function saveMoney(ledger, { ask }) {
  const policy = {
    prune: false,
    tailTokens: 500,
    minSavingTokens: 500,
    summaryTokens: 200,
    termTokens: 50,
    prices: { cacheRead: 1 },
  };
  const session = await ledger.session("saving", { tools, policy });
  await session.append(said("Count the shelves."));
  for (let step = 0; step < 100 && (await session.checkpoints()).length === 0; step++) {
    const [call] = (await ask(session, "openai-chat", calling("count", `${step}a`))).calls;
    await session.runTool(call, () => shelf(`${step}a`, 60));
  }
}

/** Fills an empty ledger, and gives what a later release must find in it. */
export async function writeSessions(ledger, ledgerFetch) {
  const provider = standIn();
  const results = [];
  const { eventId, index } = await takeStock(ledger, provider, results);

  const fork = await ledger.fork("stock", "stock/again");
  await fork.append(said("Order shelf 1a."));
  const [open] = (await provider.ask(fork, "anthropic", calling("order", "1a"))).calls;
  await fork.append([{ type: "tool.started", payload: { call: { eventId: open.eventId, index: open.index } } }]);

  await (await ledger.session("helper", { spawnedBy: { session: "stock", call: { eventId, index } } })).append(
    said("Help."),
  );
  const line = (type, uuid, parentUuid, content) =>
    JSON.stringify({
      type,
      uuid,
      parentUuid,
      sessionId: "imported",
      timestamp: "2026-01-02T03:04:05Z",
      message: { role: type, content },
    });
  const log = [line("user", "a", null, "Hello."), line("assistant", "b", "a", [{ type: "text", text: "Hello." }])];
  await ledger.import(Readable.from([Buffer.from(log.join("\n"))]), { from: "claude-code" });

  await chat(ledger, provider, ledgerFetch);
  await saveMoney(ledger, provider);

  const sessions = {};
  for await (const { id } of ledger.sessions()) {
    const events = await eventsOf(await ledger.session(id));
    const inherited = id === fork.id ? provider.sent.stock : {};
    sessions[id] = {
      events: events.length,
      head: events.at(-1).hash,
      content: contentOf(events),
      requests: { ...inherited, ...provider.sent[id] },
    };
  }
  return { sessions, results };
}

export async function eventsOf(session) {
  const events = [];
  for await (const event of session.events({ raw: true })) events.push(event);
  return events;
}

export const contentOf = (events) =>
  sha256(
    events.map(({ id, type, time, actor, causedBy, key, sourceTime, payload }) => [
      id,
      type,
      time,
      actor,
      causedBy,
      key,
      sourceTime,
      payload,
    ]),
  );
