// The sessions of a release's fixtures: every event type, dialect, kind of part and kind of checkpoint.
import { Readable } from "node:stream";
import { context, propagation, trace } from "@opentelemetry/api";
import { NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { writeCallers } from "./callers.ts";
import { calling, PARAMS, sha256, shelf, standIn } from "./stand-in.ts";

export const FIRST_BATCH = [
  { type: "user.message", payload: { content: "Count the stock. Größe, 数量, 🧮, a NUL \0 and half a pair \ud83d." } },
  { type: "custom", payload: { name: "order", data: { id: 7, lines: [1.5, null, true] } }, actor: "shop" },
];

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const image = { type: "media", mediaType: "image/png", data: Buffer.from(PIXEL, "base64") };
const said = (content, more = {}) => [{ type: "user.message", payload: { content, ...more } }];
const tools = ["count", "order"].map((name) => ({
  name,
  parameters: { type: "object", properties: { shelf: { type: "string" } } },
}));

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
    await session.compact(summariser(dialect));
    for (const call of (await ask(session, dialect, calling("count", dialect))).calls)
      await session.runTool(call, () => shelf(dialect, 90));
    await ask(session, dialect, { text: "Counted." });
    await session.append(said("Go on."));
  }
  await session.compact();
  await ask(session, "gemini", { text: "All counted." });
  return order;
}

/** Runs `work` under a span of the application's. */
async function traced(work) {
  const provider = new NodeTracerProvider();
  provider.register();
  try {
    await provider.getTracer("application").startActiveSpan("job", work);
  } finally {
    for (const api of [trace, context, propagation]) api.disable();
  }
}

/** A turn that is asked again, with a result that is reused, one that is settled, and a tool that throws. */
async function askAgain(ledger, { ask }) {
  const session = await ledger.session("again", { tools });
  const { seq } = await session.append(said("Order shelf 1a.", { messageId: "u1" }));
  for (const attempt of [1, 2]) {
    await session.rewind(seq);
    const { calls } = await ask(session, "anthropic", {
      calls: ["order", "count"].map((name) => ({ name, input: { shelf: "1a" } })),
    });
    await session.runTool(calls[0], () => ({ attempt }));
    await session.runTool(calls[1], () => Promise.reject(new RangeError("No such shelf.")), { repeatable: true });
  }
  const [call] = (await ask(session, "anthropic", calling("order", "2a"))).calls;
  await session.runTool(call, () => new Promise(() => {}), { timeoutMs: 1 });
  await session.settle(call, { outcome: "ok", content: "It was delivered.", actor: "manager" });
}

/** An image that the model refuses, which an experiment finds, and which is withheld from then on. */
async function refuseImage(ledger, { ask }) {
  const session = await ledger.session("refused");
  await session.append(said([{ type: "text", text: "This is shelf B." }, image]));
  const error = { status: 400, body: { error: { message: "Could not process image", type: "invalid_request_error" } } };
  await ask(session, "openai-chat", { error }, { text: "I cannot see it." });
  await session.append(said("Never mind."));
  await ask(session, "openai-chat");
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
export async function writeSessions(ledger, adapters) {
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

  await traced(() => askAgain(ledger, provider));
  await refuseImage(ledger, provider);
  await saveMoney(ledger, provider);
  const histories = await writeCallers(ledger, provider, adapters);

  const sessions = {};
  for await (const { id } of ledger.sessions()) {
    const session = await ledger.session(id);
    const events = await eventsOf(session);
    const requests = await requestsOf(session, events);
    for (const [seq, hash] of Object.entries(requests))
      if (!provider.sent.has(hash)) throw new Error(`Request ${seq} of ${id} is not one that the provider got.`);
    const [head, content, conversation] = [events.at(-1).hash, contentOf(events), await conversationOf(session)];
    sessions[id] = { events: events.length, head, content, conversation, requests };
  }
  return { sessions, results, histories };
}

/** The hash of the body that each request among `events` reproduces, by seq. */
export async function requestsOf(session, events) {
  const hashes = {};
  for (const { seq, type, erased } of events)
    if (type === "model.requested" && !erased) hashes[seq] = sha256(await session.request(seq));
  return hashes;
}

/** A hash of the messages as they stand after every revision, rewind and exclusion. */
export async function conversationOf(session) {
  const messages = [];
  for await (const { type, erased, payload } of session.messages()) messages.push([type, erased ?? payload.content]);
  return sha256(messages);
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
