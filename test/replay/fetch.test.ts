import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import Anthropic from "@anthropic-ai/sdk";
import { guardTool, ledgerFetch } from "@runledger/adapters/fetch";
import { replayFetch, replaySession } from "@runledger/replay";
import { describe, expect, test } from "vitest";
import { inTurn } from "../support/driver.ts";
import { eventsOf, gate, png, say, words } from "../support/harness.ts";
import { clerk, failureOf, world } from "./support.ts";

describe("a run that is the same", () => {
  test.each([
    [false, false],
    [false, true],
    [true, false],
  ])("gets its answers and guarded results, and touches nothing (streams: %s, then %s)", async (stream, again) => {
    const shop = await world();
    await shop.record({ stream });
    const fetch = replayFetch(shop.session);
    expect(await shop.agent(fetch, shop.session, { stream: again })).toBe("Refunded.");
    expect(await fetch.finish()).toEqual({ requests: 3, results: 1 });
    expect(shop.effects).toEqual(["lookup"]);
    await shop.expectUntouched();
  });

  test("replays from an export, by path or URL, any number of times", async () => {
    const shop = await world();
    await shop.record();
    const file = await shop.exported();
    for (const source of [file, pathToFileURL(file)]) {
      const session = await replaySession(source);
      expect(await shop.agent(ledgerFetch(session), session)).toBe("Refunded.");
      expect(await session.finish()).toEqual({ requests: 3, results: 1 });
    }
    expect(shop.effects).toEqual(["lookup", "lookup"]);
  });

  test("leaves the session's own handle to work as before", async () => {
    const shop = await world();
    await shop.record();
    await shop.agent(replayFetch(shop.session), shop.session, { steps: 2 });
    await shop.agent(shop.recording, shop.session, { task: "Refund order 7 once more.", params: { user: "b" } });
    expect(shop.effects).toEqual(["lookup", "lookup", "refund"]);
  });

  test("does not run a call that the recording left open, nor write its start", async () => {
    const shop = await world();
    await shop.record({ steps: 2 });
    const fetch = replayFetch(shop.session);
    const error = await failureOf(fetch, shop.agent(fetch, shop.session));
    expect(error.message).toMatch(/called "refund" after request 2 .* has no result for that/);
    expect(shop.effects).toEqual(["lookup"]);
    await shop.expectUntouched();
  });

  test("gets a guarded tool's error with its name", async () => {
    const shop = await world();
    const pay = () => {
      throw new RangeError("refunded already");
    };
    await shop.record({ pay });
    expect(shop.provider.requests.at(-1).text).toContain("RangeError: refunded already");
    const fetch = replayFetch(shop.session);
    await shop.agent(fetch, shop.session, { pay });
    expect(await fetch.finish()).toEqual({ requests: 3, results: 1 });
  });

  test.each([
    ["a text", () => [{ type: "text", text: "One." }]],
    [
      "an image",
      () => [
        { type: "text", text: "Here." },
        { type: "image", source: { type: "base64", media_type: "image/png", data: png(9, 9).data.toString("base64") } },
      ],
    ],
  ])("gets a guarded tool's blocks with %s as they were", async (_, blocks) => {
    const shop = await world({ script: inTurn({ calls: [{ name: "look", input: {} }] }, { text: "Seen." }) });
    let runs = 0;
    const run = (fetch) =>
      new Anthropic({ baseURL: shop.provider.url, apiKey: "test", fetch }).beta.messages.toolRunner({
        model: "claude-opus-5-5",
        max_tokens: 100,
        thread: false,
        messages: [{ role: "user", content: "Look." }],
        tools: [
          {
            name: "look",
            input_schema: { type: "object" },
            parse: (input) => input,
            run: guardTool(shop.session, "look", () => ++runs && blocks()),
          },
        ],
      });
    await run(shop.recording);
    const fetch = replayFetch(shop.session);
    await run(fetch);
    expect([await fetch.finish(), runs]).toEqual([{ requests: 2, results: 1 }, 1]);
  });

  test("is compared as it was redacted, also by a hook that changes its own output", async () => {
    const redact = (text) => text.replace(/card \S+/g, "card <hidden> x");
    const script = (request) => ({ ...clerk(request), text: "Noted card 4242." });
    const shop = await world({ script, store: { redact } });
    const task = "Refund order 7 to card 4242 please.";
    await shop.record({ task });
    for (const session of [await replaySession(shop.session), await replaySession(await shop.exported(), { redact })]) {
      await shop.agent(ledgerFetch(session), session, { task });
      expect(await session.finish()).toEqual({ requests: 3, results: 1 });
    }
  });

  test.each([
    [
      "/v1/chat/completions",
      (results) => results.map(([id, content]) => ({ role: "tool", tool_call_id: id, content })),
    ],
    [
      "/v1/messages",
      (results) => [
        { role: "user", content: results.map(([id, content]) => ({ type: "tool_result", tool_use_id: id, content })) },
      ],
    ],
  ])("may list a step's results in another order, but not swap them, at %s", async (path, itemsOf) => {
    const shop = await world({
      script: inTurn({ calls: ["a", "b"].map((id) => ({ id, name: "t", input: {} })) }, { text: "Done." }),
    });
    async function run(fetch, results) {
      const post = async (messages) => {
        const body = JSON.stringify({ model: "any", max_tokens: 99, messages });
        return (await fetch(shop.provider.url + path, { method: "POST", body })).json();
      };
      const task = { role: "user", content: "Go." };
      const { choices, content } = await post([task]);
      await post([task, choices?.[0].message ?? { role: "assistant", content }, ...itemsOf(Object.entries(results))]);
    }
    await run(shop.recording, { a: "1", b: "2" });
    const [same, swapped] = [replayFetch(shop.session), replayFetch(shop.session)];
    await run(same, { b: "2", a: "1" });
    expect(await same.finish()).toEqual({ requests: 2, results: 0 });
    expect((await failureOf(swapped, run(swapped, { b: "1", a: "2" }))).divergence).toMatchObject({
      expected: "1",
      got: "2",
    });
  });

  test("sends nothing that is no model call", async () => {
    const shop = await world();
    await shop.record();
    for (const fetch of [replayFetch(shop.session), ledgerFetch(await replaySession(shop.session))]) {
      const response = await fetch(`${shop.provider.url}/v1/models`);
      expect([response.status, (await response.json()).error.code]).toEqual([404, "not_recorded"]);
    }
    await shop.expectUntouched();
  });
});

describe("a run that differs", () => {
  test.each([
    [{ system: "You handle returns for the shop." }, 1, "messages[0].content", "in the system prompt"],
    [{ task: "Refund order 8." }, 1, "messages[1].content", "in a user message"],
    [{ orderType: "string" }, 1, "tools[1].function.parameters.properties.order.type", "in the tool refund"],
    [{ found: "Order 7 was lost." }, 2, "messages[3].content", "in the result of lookup"],
    [{ params: { temperature: 0.5 } }, 1, "temperature", "at temperature:"],
    [{ params: { model: "gpt-5" } }, 1, "model", "at model:"],
    [{ parse: () => ({ order: 70 }) }, 2, "input.order", "in the call of refund"],
  ])("in %o is stopped at request %i, at %s", async (changes, request, path, words) => {
    const shop = await world();
    await shop.record();
    const fetch = replayFetch(shop.session);
    const running = shop.agent(fetch, shop.session, changes);
    await expect(running).rejects.toMatchObject({ code: "replay_diverged" });
    const { code, message, divergence } = await failureOf(fetch);
    const { seq } = (await eventsOf(shop.session, "model.requested"))[request - 1];
    expect({ code, divergence }).toMatchObject({
      code: "replay_diverged",
      divergence: { session: "s", request, seq, path },
    });
    expect(message).toContain(words);
    expect(shop.effects).not.toContain("refund");
    await shop.expectUntouched();
  });

  test("in one word of a long text is shown that word, and where else it differs", async () => {
    const shop = await world();
    const system = words(2000);
    await shop.record({ system });
    const fetch = replayFetch(shop.session);
    const changes = { system: system.replace("line 70 of its story", "line 70 of her story"), task: "Go." };
    expect((await failureOf(fetch, shop.agent(fetch, shop.session, changes))).message).toMatchInlineSnapshot(`
      "The run differs from request 1 of session "s" (seq 5) at messages[0].content, in the system prompt:
        expected: …\\nthe text goes on here with line 70 of its story\\nthe text goes on here with line …
        got:      …\\nthe text goes on here with line 70 of her story\\nthe text goes on here with line …
      It also differs at messages[1].content."
    `);
  });

  test("in a number that a double cannot tell apart is stopped", async () => {
    const shop = await world();
    const post = (fetch, seed) =>
      fetch(`${shop.provider.url}/v1/chat/completions`, {
        method: "POST",
        body: `{"model":"gpt-5.2","seed":${seed},"messages":[{"role":"user","content":"Hi"}]}`,
      });
    await post(shop.recording, "9007199254740993");
    const [same, other] = [replayFetch(shop.session), replayFetch(shop.session)];
    expect((await post(same, "9007199254740993")).status).toBe(200);
    expect((await failureOf(other, post(other, "9007199254740992"))).divergence.path).toBe("seed");
  });

  test("by ending early, or before its last guarded call, fails at its finish", async () => {
    const shop = await world();
    await shop.record();
    const fetch = replayFetch(shop.session);
    const { code, message } = await failureOf(fetch, shop.agent(fetch, shop.session, { steps: 1 }));
    expect([code, message]).toEqual([
      "replay_diverged",
      expect.stringMatching(/^The run ended before request 2 of session "s"/),
    ]);

    const cut = await world();
    await cut.record({ steps: 2 });
    await cut.session.runTool((await cut.session.openCalls())[0], () => "refunded");
    const again = replayFetch(cut.session);
    expect((await failureOf(again, cut.agent(again, cut.session, { steps: 2 }))).message).toMatch(
      /ended without the call of "refund"/,
    );
  });

  test("by going on is told where the recording ends, and gets nothing more", async () => {
    const shop = await world({ script: () => ({ text: "Hello." }) });
    await shop.ask(shop.recording, "Hi");
    await shop.ask(shop.recording, "Name this chat", { headers: { "runledger-thread": "title" } });
    const fetch = replayFetch(shop.session);
    await shop.ask(fetch, "Hi");
    await expect(shop.ask(fetch, ["Hi", "Hello.", "And?"])).rejects.toThrow(
      /another request after request 1 of session "s"/,
    );
    await expect(shop.ask(fetch, "Name this chat")).rejects.toMatchObject({ status: 400, code: "replay_diverged" });
  });

  test.each([
    ["system", { system: "Be kind." }, { task: "Go." }],
    ["tools", { orderType: "string" }, { system: "Be kind." }],
    ["results", { found: "Lost." }, { task: "Go." }],
    [
      "timestamps",
      { task: "At 2031-02-03T04:05:06.789Z, 9:41 PM on 2031-02-04." },
      { task: "On 2031-02-03T04:05:06Z, 9:41 on 2031-02-04." },
    ],
    ["uuids", { found: "Id 00000000-0000-4000-8000-00000000000b." }, { found: "Id 0." }],
    [
      "metadata.run",
      { params: { metadata: { run: "b", team: "x" } } },
      { params: { metadata: { run: "a", team: "y" } } },
    ],
    ["messages[*].content", { task: "Go.", found: "Lost." }, { orderType: "string" }],
    [/\bId \S+/, { found: "Id 5" }, { found: "No 5" }],
  ])("only in %s passes if that is ignored", async (ignored, allowed, refused) => {
    const shop = await world();
    const recorded = {
      task: "At 2027-01-01T10:00:00.000Z, 10:15 AM on 2027-01-02.",
      found: "Id 123e4567-e89b-42d3-a456-426614174000.",
      params: { metadata: { run: "a", team: "x" } },
    };
    await shop.record(recorded);
    const outcomeOf = async (changes, ignore) => {
      const fetch = replayFetch(shop.session, { ignore });
      await shop.agent(fetch, shop.session, { ...recorded, ...changes }).catch(() => {});
      return fetch.finish().then(
        () => "passes",
        ({ code }) => code,
      );
    };
    expect([
      await outcomeOf(allowed, [ignored]),
      await outcomeOf(allowed, []),
      await outcomeOf(refused, [ignored]),
    ]).toEqual(["passes", "replay_diverged", "replay_diverged"]);
  });
});

describe("threads", () => {
  const echo = ({ body }) => ({ text: `Re: ${body.messages.at(-1).content}` });
  const chat = async (shop, fetch, topic, word = "more") => {
    const first = await shop.ask(fetch, `Tell me about ${topic}.`);
    return shop.ask(fetch, [`Tell me about ${topic}.`, first, `Say ${word} on ${topic}.`]);
  };

  test("may come in any order, from a session or its export", async () => {
    const shop = await world({ script: echo });
    const topics = ["ants", "bees", "cats"];
    await Promise.all(topics.map((topic) => chat(shop, shop.recording, topic)));
    expect(await shop.session.threads()).toHaveLength(2);
    for (const source of [shop.session, await shop.exported()]) {
      const fetch = replayFetch(source);
      for (const topic of topics.toReversed()) expect(await chat(shop, fetch, topic)).toBe(`Re: Say more on ${topic}.`);
      expect(await fetch.finish()).toEqual({ requests: 6, results: 0 });
    }
  });

  test("that differ are told by the one that is nearest, and one that is left out is missed", async () => {
    const shop = await world({ script: echo });
    for (const topic of ["ants", "bees", "cats"]) await chat(shop, shop.recording, topic);
    const divergenceOf = async (run) => {
      const fetch = replayFetch(shop.session);
      return (await failureOf(fetch, run(fetch))).divergence;
    };
    expect(await divergenceOf((fetch) => chat(shop, fetch, "cats", "less"))).toMatchObject({
      session: "s/thread/2",
      request: 2,
      path: "messages[2].content",
    });
    expect(await divergenceOf((fetch) => chat(shop, fetch, "beds"))).toMatchObject({
      session: "s/thread/1",
      request: 1,
    });
    expect(
      await divergenceOf((fetch) => chat(shop, fetch, "ants").then(() => chat(shop, fetch, "cats"))),
    ).toMatchObject({
      session: "s/thread/1",
      request: 1,
    });
  });

  test("that ran inside a guarded tool are not missed", async () => {
    const shop = await world({
      script: (request) => (request.toolNames.length > 0 ? clerk(request) : { text: "refunded" }),
    });
    await shop.record({
      pay: () => shop.ask(shop.recording, "Pay it back.", { headers: { "runledger-thread": "payer" } }),
    });
    expect(await shop.session.threads()).toEqual(["payer"]);
    const fetch = replayFetch(shop.session);
    await shop.agent(fetch, shop.session);
    expect(await fetch.finish()).toEqual({ requests: 3, results: 1 });
  });

  test("whose history the ledger supplies keep their order", async () => {
    const shop = await world({ script: inTurn({ text: "1" }, { text: "2" }, { text: "3" }) });
    const recording = ledgerFetch(shop.session, { history: "new" });
    for (const text of ["Start", "Next", "Stop"]) await shop.ask(recording, text);
    const fetch = replayFetch(shop.session);
    expect(await shop.ask(fetch, "Start")).toBe("1");
    expect((await failureOf(fetch, shop.ask(fetch, "Stop"))).divergence).toMatchObject({
      request: 2,
      expected: "Next",
      got: "Stop",
    });
  });
});

describe("what we did on the way", () => {
  const refusal = (status, message) => ({ error: { status, body: { error: { message, code: "their_code" } } } });

  test("retries stay out of sight, and a failure that the caller met is met again", async () => {
    const busy = refusal(503, "Busy.");
    const shop = await world({
      script: inTurn(busy, { text: "One." }, busy, busy, refusal(503, "Still busy."), { text: "Two." }),
    });
    const run = async (fetch) => [
      await shop.ask(fetch, "A"),
      await shop.ask(fetch, ["A", "One.", "B"]).catch(({ status, code, message }) => ({ status, code, message })),
      await shop.ask(fetch, ["A", "One.", "B"]),
    ];
    const first = await run(shop.recording);
    expect(first).toEqual(["One.", { status: 503, code: "their_code", message: "503 Still busy." }, "Two."]);
    const fetch = replayFetch(shop.session);
    expect(await run(fetch)).toEqual(first);
    expect(await fetch.finish()).toEqual({ requests: 3, results: 0 });
  });

  test("under observe, the client's own retry is not needed again", async () => {
    const busy = { error: { status: 503, headers: { "retry-after-ms": "1" } } };
    const shop = await world({ script: inTurn(busy, { text: "One." }), settings: { policy: "observe" } });
    await shop.ask(shop.recording, "A");
    const fetch = replayFetch(shop.session);
    expect([await shop.ask(fetch, "A"), await fetch.finish()]).toEqual(["One.", { requests: 1, results: 0 }]);
  });

  test("an output cap that we lowered is no difference", async () => {
    const shop = await world({ script: () => ({ text: "Yes." }), provider: { maxOutputTokens: 1000 } });
    const run = async (fetch, max_completion_tokens = 5000) => {
      await shop.ask(fetch, "A", { max_completion_tokens: 5000 });
      await shop.ask(fetch, ["A", "Yes.", "B"], { max_completion_tokens });
    };
    await run(shop.recording);
    expect(shop.provider.requests.map(({ body }) => body.max_completion_tokens)).toEqual([5000, 1000, 1000]);
    const [same, other] = [replayFetch(shop.session), replayFetch(shop.session)];
    await run(same);
    expect(await same.finish()).toEqual({ requests: 2, results: 0 });
    expect((await failureOf(other, run(other, 1000))).divergence).toMatchObject({ expected: 5000, got: 1000 });
  });

  test("a context that could not fit is refused again", async () => {
    const shop = await world({ settings: { window: 2000, summariser: false } });
    const run = (fetch) =>
      shop.ask(fetch, "A", { tools: [{ type: "function", function: { name: "t", description: words(5000) } }] });
    await expect(run(shop.recording)).rejects.toMatchObject({ code: "context_too_large" });
    const fetch = replayFetch(shop.session);
    await expect(run(fetch)).rejects.toMatchObject({ code: "context_too_large" });
    expect(await fetch.finish()).toEqual({ requests: 1, results: 0 });
  });

  test("the words of a round of Read that a stream had shown are no difference", async () => {
    // The round is held until its words have reached the caller.
    const shown = gate();
    const read = {
      text: "Let me see. ",
      calls: [{ name: "Read", input: { ref: "ledger://search?q=order" } }],
      hold: shown.opened,
    };
    const script = inTurn(read, { text: "Now.", calls: [{ name: "lookup", input: {} }] }, { text: "Done." });
    const shop = await world({ script });
    const sent = [];
    const recording = (url, init) => sent.push(init.body) && shop.recording(url, init).finally(shown.open);
    await shop.agent(recording, shop.session, { stream: true });
    expect(sent[1]).toContain("Let me");
    const fetch = replayFetch(shop.session);
    expect(await shop.agent(fetch, shop.session, { stream: true })).toBe("Done.");
    expect(await fetch.finish()).toEqual({ requests: 2, results: 0 });
  });

  test("a stream that broke breaks again, after the same words", async () => {
    const shop = await world({ script: inTurn({ text: words(60), die: true, after: 2 }) });
    const run = async (fetch) => {
      const body = JSON.stringify({ model: "gpt-5.2", stream: true, messages: [{ role: "user", content: "A" }] });
      const text = await (await fetch(`${shop.provider.url}/v1/chat/completions`, { method: "POST", body })).text();
      const events = [...text.matchAll(/^data: (\{.*)$/gm)].map(([, data]) => JSON.parse(data));
      const choices = events.flatMap(({ choices = [] }) => choices);
      const said = choices.map(({ delta }) => delta.content ?? "").join("");
      return { said, failed: "error" in events.at(-1), ended: choices.some(({ finish_reason }) => finish_reason) };
    };
    const first = await run(shop.recording);
    expect(first).toEqual({ said: expect.stringMatching(/^the/), failed: true, ended: false });
    expect(await run(replayFetch(shop.session))).toEqual(first);
  });

  test("a repeat under a request id gets its answer again", async () => {
    const shop = await world({ script: inTurn({ text: "Once." }) });
    const twice = async (fetch) => {
      const headers = { "runledger-request-id": "r1" };
      return [await shop.ask(fetch, "A", { headers }), await shop.ask(fetch, "A", { headers })];
    };
    await twice(shop.recording);
    expect(await twice(replayFetch(shop.session))).toEqual(["Once.", "Once."]);
  });
});

describe("a source that cannot be replayed", () => {
  test.each([
    ["tool.finished", 0, 2],
    ["tool.finished", 1, 2],
    ["model.responded", 2, 3],
    ["user.message", 0, 1],
  ])("stops where %s %i is erased, also if the replay may go live", async (type, index, request) => {
    const shop = await world();
    await shop.record();
    const { seq } = (await eventsOf(shop.session, type))[index];
    await shop.store.ledger.erase("s", seq);
    await shop.recorded();
    for (const live of [false, true]) {
      const fetch = replayFetch(shop.session, { live });
      const { code, message } = await failureOf(fetch, shop.agent(fetch, shop.session));
      expect([code, message]).toEqual(["erased", expect.stringMatching(`request ${request} .* was erased`)]);
    }
    await shop.expectUntouched();
  });

  test("is named for what it is", async () => {
    const shop = await world();
    await say(shop.session, "Hello.");
    await expect(replaySession(shop.session)).rejects.toThrow(/cannot be replayed: it has no request/);
    const file = join(shop.store.dir, "chat.json");
    writeFileSync(file, JSON.stringify({ messages: [{ role: "user", content: "Hi" }] }));
    await expect(replaySession(file)).rejects.toThrow(/is a transcript/);
    await expect(replaySession(`${file}.gone`)).rejects.toThrow(/chat.json.gone/);
    await expect(replaySession(shop.session, { from: 99 })).rejects.toThrow(/has events 1 to 2, not 99/);
    expect(() => replayFetch(shop.store.ledger)).toThrow(/needs a session/);
    expect(() => replayFetch(shop.session, { ignore: ["a..b"] })).toThrow(/Cannot ignore "a..b"/);
    expect(() => replayFetch(shop.session, { ignored: [] })).toThrow(/no option "ignored"/);
    expect(() => replayFetch(file, { live: true })).toThrow(/needs a ledger/);
    expect(() => replayFetch(shop.session, { live: { after: 3 } })).toThrow(/no option "after"/);
  });
});
