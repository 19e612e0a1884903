import { ledgerFetch } from "@runledger/adapters/fetch";
import { describe, expect, test } from "vitest";
import { assistant, callerWorld, result, said, toolsOf, user } from "../adapters/caller.ts";
import { createProvider } from "../provider/index.ts";
import { agentRequests, ask, inTurn } from "../support/driver.ts";
import { answer, DIALECTS, eventsOf, png, say, testSession, toolStep, words, work } from "../support/harness.ts";

const refuse = (message, status = 400, more = {}) => ({ error: { status, body: { error: { message, ...more } } } });
const NO = refuse("Request denied (E17).");
const statuses = (provider) => agentRequests(provider).map(({ status }) => status);
const summaries = (provider) => provider.requests.filter(({ purpose }) => purpose === "summary");
const changesOf = (session) => eventsOf(session, "context.pruned", "context.compacted");
const refusing =
  (isBad, reply: object = NO) =>
  (request) =>
    isBad(request) ? reply : inTurn()(request);

/** A PNG with its last chunk, unless it is `cut`. */
function picture(fill, cut = false) {
  const part = png(40, 40, 120, fill);
  if (!cut) part.data.write("IEND", 112);
  return part;
}
const base64 = ({ data }) => data.toString("base64");
const holds = (request, part) => request.raw.includes(base64(part));
const countImages = ({ raw }) => raw.split("iVBORw0KGgo").length - 1;

async function sized(steps, tokens, storeOptions = {}) {
  const made = await testSession({ window: 200_000 }, storeOptions);
  await say(made.session, "THE TASK");
  await work(made.session, steps, tokens);
  return made;
}

async function expectReproducible({ ledger }) {
  expect((await ledger.verify(undefined, { requests: true })).findings).toEqual([]);
}

describe("an overflow in unknown words", () => {
  test.each(DIALECTS)("on %s is found by a smaller request, whose checkpoint and limit then hold", async (dialect) => {
    const provider = createProvider({ script: refusing(({ bytes }) => bytes > 120_000) });
    const { store, session } = await sized(40, 1000);
    const { actions } = await ask(session, provider, dialect);
    expect(provider.requests.at(-1).text).toContain("THE TASK");
    const [checkpoint] = await session.checkpoints();
    expect(checkpoint).toMatchObject({ reason: "overflow-retry", status: "in-force" });
    expect(actions.at(-1)).toMatchObject({ type: "compact", seq: checkpoint.seq, id: checkpoint.id });

    const resumed = await (await store.reopen(store.deleteProjections)).session("s");
    await say(resumed, "And now?");
    await ask(resumed, provider, dialect);
    expect([statuses(provider), (await resumed.status()).windowSource]).toEqual([[400, 200, 200], "learned"]);
    await expectReproducible(store);
  });

  test("that one result causes is met by bounding that result", async () => {
    const provider = createProvider({ script: refusing(({ bytes }) => bytes > 20_000) });
    const { store, session } = await sized(1, 12_000);
    await ask(session, provider);
    expect(statuses(provider)).toEqual([400, 200]);
    await expectReproducible(store);
  });

  test("is found far below the refused size", async () => {
    const provider = createProvider({ script: refusing(({ bytes }) => bytes > 16_000) });
    const { store, session } = await sized(120, 1000);
    expect((await ask(session, provider)).text).toBe("Done.");
    await expectReproducible(store);
  });

  test("of input plus cap lowers the cap, and drops nothing", async () => {
    const provider = createProvider({ script: refusing(({ body }) => body.max_tokens > 20_000) });
    const { session } = await sized(10, 1000);
    for (const _ of [1, 2]) await ask(session, provider, "anthropic", { params: { max_tokens: 64_000 } });
    expect([statuses(provider), await changesOf(session)]).toEqual([[400, 200, 200], []]);
  });

  test("behind a server that also refuses Read is found through both", async () => {
    const script = (request) =>
      request.body.tools ? refuse("No functions here.") : refusing(({ bytes }) => bytes > 60_000)(request);
    const world = await callerWorld([], { provider: { script } });
    const history = Array.from({ length: 20 }, (_, at) => [user(words(1000, `turn${at}`)), assistant("Filed.")]).flat();
    history.push(user("Next?"));
    history.push(await world.chat(history));
    await world.chat([...history, user("More?")]);
    expect(statuses(world.provider)).toEqual([400, 400, 200, 200]);
    await world.verify();
  });
});

test("an overflow that names a window which the input fits lowers the cap", async () => {
  const refusal = refuse("Your request exceeded model token limit: 32768");
  const provider = createProvider({ script: refusing(({ body }) => body.max_tokens > 22_000, refusal) });
  const { session } = await sized(10, 1000);
  await ask(session, provider, "anthropic", { params: { max_tokens: 30_000 } });
  expect([statuses(provider), await changesOf(session)]).toEqual([[400, 200], []]);
});

test("a session without tools does without Read where that is refused", async () => {
  const provider = createProvider({ script: refusing(({ body }) => body.tools) });
  const { store, session } = await sized(10, 1000);
  await session.compact();
  for (const _ of [1, 2]) await ask(session, provider);
  expect(statuses(provider)).toEqual([400, 200, 200]);
  await expectReproducible(store);
});

describe("experiments that fail", () => {
  test("leave nothing in force, pay for no summary, and give the first error", async () => {
    let count = 0;
    const provider = createProvider({ script: () => refuse(`Request denied (${++count}).`) });
    const { store, session } = await sized(40, 1000);
    await say(session, [picture(1)]);
    const retry = { breakerFailures: 2 };
    await expect(ask(session, provider, "openai-chat", { retry })).rejects.toThrow("(1)");
    expect(provider.requests.length).toSatisfy((sent) => sent > 2 && sent <= 6);
    expect([summaries(provider), await changesOf(session), (await session.status()).window]).toEqual([[], [], 200_000]);
    provider.options.script = inTurn();
    await ask(session, provider, "openai-chat", { retry });
    expect(provider.requests.at(-1).raw).toBe(provider.requests[0].raw);
    await expectReproducible(store);
  });

  test("leave no copy of a message once that is erased", async () => {
    const { store, session } = await testSession({ window: 200_000 });
    const secret = await say(session, "My number is SECRET-4711.");
    await answer(session, "Noted.");
    await work(session, 20, 1000);
    await say(session, "Go on.");
    await expect(ask(session, createProvider({ script: () => NO }))).rejects.toThrow("Request denied (E17)");
    expect(JSON.stringify(await eventsOf(session, "model.requested"))).toContain("SECRET-4711");
    await store.ledger.erase("s", secret.seq);
    expect(JSON.stringify(await eventsOf(session))).not.toContain("SECRET-4711");
  });

  test.each([
    refuse("Who are you?", 401),
    refuse("Blocked.", 403),
    refuse("API key not valid. Please pass a valid API key."),
    refuse("Your credit balance is too low."),
    refuse("Please settle your payment."),
    refuse("Rejected.", 400, { code: "content_policy_violation" }),
    refuse("Invalid image: it was flagged by our safety system."),
    refuse("Invalid 'temperature': decimal below minimum value."),
    refuse("Out of range.", 400, { param: "temperature" }),
    refuse("The model `m` does not exist.", 404),
    refuse("Tool call validation failed.", 400, { code: "tool_use_failed" }),
  ])("are not even begun on $error.body.error.message", async (reply) => {
    const provider = createProvider({ script: () => reply });
    const { session } = await sized(10, 1000);
    await say(session, [picture(1)]);
    const params = { model: "m", temperature: 1 };
    await expect(ask(session, provider, "openai-chat", { params })).rejects.toMatchObject({
      status: reply.error.status,
    });
    expect(provider.requests).toHaveLength(1);
  });
});

describe("refused media", () => {
  test.each(DIALECTS)(
    "on %s a bad image is withheld from that model alone, and later ones are shown",
    async (dialect) => {
      const [old, bad, later] = [picture(1), picture(2), picture(3)];
      const provider = createProvider({
        script: refusing((request) => holds(request, bad), refuse("Could not process image")),
      });
      const { store, session } = await sized(0, 0);
      for (const part of [old, bad, later]) {
        await toolStep(session, [[part]]);
        await ask(session, provider, dialect);
      }
      expect(statuses(provider)).toEqual([200, 400, 200, 200]);
      expect([old, later].map((part) => holds(provider.requests.at(-1), part))).toEqual([true, true]);
      const other = createProvider();
      await say(session, "Again.");
      await ask(session, other, dialect, { params: { model: "another" } });
      expect(holds(other.requests[0], bad)).toBe(true);
      await expectReproducible(store);
    },
  );

  test("of several new images, the one that is cut short goes first", async () => {
    const [good, cut] = [picture(1), picture(2, true)];
    const provider = createProvider({ script: refusing((request) => holds(request, cut)) });
    const { session } = await sized(0, 0);
    await say(session, [good, cut]);
    await ask(session, provider);
    expect([statuses(provider), holds(provider.requests[1], good)]).toEqual([[400, 200], true]);
  });

  test.each([
    ["unknown words", NO],
    ["words that give the limit", refuse("At most 3 image(s) may be provided in one request.")],
  ])("surplus images refused in %s make way for the newest", async (_, reply) => {
    const provider = createProvider({ script: refusing((request) => countImages(request) > 3, reply) });
    const { store, session } = await sized(0, 0);
    for (let fill = 1; fill < 8; fill++) {
      await say(session, [picture(fill)]);
      await ask(session, provider);
      expect(holds(provider.requests.at(-1), picture(fill))).toBe(true);
    }
    expect([statuses(provider).filter((status) => status === 400), await changesOf(session)]).toEqual([[400], []]);
    await expectReproducible(store);
  });

  test.each([
    ["says so", refuse("image input is not supported", 500), 1],
    ["does not say why", NO, 2],
  ])("a text-only model that %s soon gets no images, through an adapter", async (_, reply, refusals) => {
    const script = refusing((request) => request.body.model === "text" && countImages(request) > 0, reply);
    const world = await callerWorld([], { provider: { script } });
    const history = [];
    for (let fill = 1; fill < 5; fill++) {
      const url = `data:image/png;base64,${base64(picture(fill))}`;
      history.push(
        user([
          { type: "text", text: "Look." },
          { type: "image_url", image_url: { url } },
        ]),
      );
      history.push(await world.chat(history, { model: "text" }));
      await world.restart();
    }
    expect(statuses(world.provider).filter((status) => status !== 200)).toHaveLength(refusals);
    await world.faithfully([...history, user("And you?")]);
    await world.verify();
  });

  test.each([
    { type: "image_url", image_url: { url: "https://example.invalid/gone.png" } },
    { type: "image_url", image_url: { url: "data:image/png;base64,gone!!" } },
    { type: "file", file: { file_id: "file-gone" } },
  ])("a link, bad base64 or a held file that is refused is withheld: %j", async (part) => {
    const world = await callerWorld([], { provider: { script: refusing(({ raw }) => raw.includes("gone")) } });
    const history = [user([{ type: "text", text: "Look." }, part])];
    history.push(await world.chat(history));
    const { length } = world.provider.requests;
    await world.chat([...history, user("And?")]);
    expect(world.provider.requests).toHaveLength(length + 1);
    await world.verify();
  });

  test("thinking that was bound to a withheld image goes, and later thinking stays", async () => {
    const think = (thinking) => ({ thinking, text: "Seen." });
    const replies = inTurn(think("BEFORE"), think("AFTER"));
    const provider = createProvider({
      binding: true,
      script: (request) => (countImages(request) > 1 ? NO : replies(request)),
    });
    const { session } = await sized(0, 0);
    for (const content of [[picture(1)], [picture(2)], "And?"]) {
      await say(session, content);
      await ask(session, provider, "anthropic");
    }
    expect(statuses(provider)).toEqual([200, 400, 200, 200]);
    expect(["BEFORE", "AFTER"].map((word) => provider.requests.at(-1).raw.includes(word))).toEqual([false, true]);
  });
});

describe('under history: "new"', () => {
  const FILTERED = refuse("Rejected by the content filter.");
  const forbidding = (reply: object = FILTERED, ...replies) => {
    const script = inTurn(...replies);
    return {
      history: "new",
      provider: { script: (request) => (request.raw.includes("FORBIDDEN") ? reply : script(request)) },
    };
  };

  test.each([FILTERED, NO])("refused messages, however many, do not block the next", async (reply) => {
    const world = await callerWorld([], forbidding(reply));
    await world.chat([user("hello")]);
    for (let count = 0; count < 13; count++)
      expect((await world.request([user(`FORBIDDEN ${count}`)])).status).toBe(400);
    expect(await said(world.session)).toEqual(["hello", "Done."]);
    await world.chat([user("harmless")]);
    expect(await said(world.session)).toEqual(["hello", "Done.", "harmless", "Done."]);
    expect(await world.count("model.failed")).toBe(13);
    await world.verify();
  });

  test("a message that cannot fit is a recorded failure, and does not block the next", async () => {
    const world = await callerWorld([], { history: "new", window: 4000 });
    await world.chat([user("hello")]);
    expect((await world.request([user(words(9000))])).status).toBe(400);
    expect(await eventsOf(world.session, "model.failed")).toMatchObject([{ payload: { kind: "overflow" } }]);
    await world.chat([user("short")]);
    expect(await said(world.session)).toEqual(["hello", "Done.", "short", "Done."]);
  });

  test("one that the provider finds too long costs the next no checkpoint", async () => {
    const world = await callerWorld([], { history: "new", provider: { window: 4000 } });
    await world.chat([user("hello")]);
    expect((await world.request([user(words(9000))])).status).toBe(400);
    await world.chat([user("short")]);
    expect(await world.session.checkpoints()).toEqual([]);
  });

  test("a refused message that is sent again is seen once, and one that met an outage stays", async () => {
    const world = await callerWorld([NO, { text: "Yes." }, refuse("Down.", 503)], {
      history: "new",
      retry: { attempts: 1 },
    });
    await world.request([user("a")]);
    await world.chat([user("a")]);
    await world.request([user("b")]);
    await world.chat([user("c")]);
    expect(
      world.provider.requests
        .at(-1)
        .body.messages.map(({ content }) => content)
        .join(),
    ).toMatch(/^a,Yes\.,b\W+c$/);
    await world.verify();
  });

  test("a refused result does not block the next message", async () => {
    const world = await callerWorld([], forbidding(FILTERED, { calls: [{ name: "get", input: {} }] }));
    const tools = toolsOf("get");
    const step = await world.chat([user("fetch it")], { tools });
    expect((await world.request([result(step.tool_calls[0], "FORBIDDEN")], { tools })).status).toBe(400);
    await world.chat([user("never mind")], { tools });
    await world.verify();
  });

  test("the next message may expect the seq of the last answer", async () => {
    const world = await callerWorld([], forbidding());
    const headers = { "runledger-expected-seq": (await world.request([user("hello")])).headers.get("runledger-seq") };
    for (const _ of [1, 2]) expect((await world.request([user("FORBIDDEN")], { headers })).status).toBe(400);
    await world.chat([user("harmless")], { headers });
    expect((await world.request([user("stale")], { headers })).status).toBe(409);
  });

  test("the next sync takes out what context() could not fit", async () => {
    const { session } = await testSession({ window: 4000 });
    const turn = async (text) => {
      await session.sync("openai-chat", { messages: [user(text)] }, { history: "new" });
      return session.context("openai-chat");
    };
    await expect(turn(words(9000))).rejects.toMatchObject({ code: "context_too_large" });
    expect((await turn("short")).body.messages).toEqual([user("short")]);
  });

  test("the next sync takes out what callModel had refused", async () => {
    const provider = createProvider(forbidding().provider);
    const { session } = await testSession();
    const turn = async (text) => {
      await session.sync("openai-chat", { messages: [user(text)] }, { history: "new" });
      return ask(session, provider);
    };
    await expect(turn("FORBIDDEN")).rejects.toMatchObject({ status: 400 });
    expect((await turn("harmless")).text).toBe("Done.");
  });
});

describe("an empty answer with no output tokens", () => {
  const EMPTY = { text: "", usage: { input: 9000, output: 0 } };

  test.each([false, true])("is a failure, and a smaller context is tried (stream: %s)", async (stream) => {
    const provider = createProvider({ script: refusing(({ bytes }) => bytes > 60_000, EMPTY) });
    const { session } = await sized(30, 1000);
    const params = stream ? { stream_options: { include_usage: true } } : {};
    expect((await ask(session, provider, "openai-chat", { stream, params, onEvent: () => {} })).text).toBe("Done.");
    expect(await eventsOf(session, "model.failed")).toHaveLength(2);
  });

  test("that comes at any size leaves the context alone", async () => {
    const { session } = await sized(30, 1000);
    await expect(ask(session, createProvider({ script: () => EMPTY }))).rejects.toThrow("empty response");
    expect([await changesOf(session), (await session.status()).window]).toEqual([[], 200_000]);
  });

  test("is an answer to a request that asked for next to nothing", async () => {
    const provider = createProvider({ script: () => EMPTY });
    const { session } = await sized(1, 100);
    expect((await ask(session, provider, "anthropic", { params: { max_tokens: 1 } })).text).toBe("");
  });
});

test("an error that came with a 200 is the one that the caller gets, though an experiment's came later", async () => {
  let count = 0;
  const fetch = async () => Response.json({ error: { message: `Denied (${++count}).` } });
  const through = ledgerFetch((await testSession()).session, { fetch });
  const body = JSON.stringify({ model: "m", messages: [user("a"), assistant(""), user("b")] });
  const response = await through("http://127.0.0.1/v1/chat/completions", { method: "POST", body });
  expect([count, await response.json()]).toEqual([2, { error: { message: "Denied (1)." } }]);
});

test("a clock that was a year ahead and is set back leaves no circuit open and no limit in force", async () => {
  const today = 1_800_000_000_000;
  let now = today + 365 * 86_400_000;
  const { session } = await sized(50, 1000, { now: () => now });
  await ask(session, createProvider({ window: 30_000, script: inTurn() }));
  const down = createProvider({ script: () => refuse("Overloaded", 503) });
  await expect(ask(session, down, "openai-chat", { retry: { breakerFailures: 2 } })).rejects.toMatchObject({
    code: "circuit_open",
  });
  now = today;
  expect((await session.status()).window).toBe(200_000);
  expect((await ask(session, createProvider(), "openai-chat", { retry: { breakerFailures: 2 } })).text).toBe("Done.");
});
