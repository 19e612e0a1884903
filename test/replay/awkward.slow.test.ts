// Replays through fetch of runs that are awkward: crashed, restarted, concurrent, or live at a bad moment.
import { GoogleGenAI } from "@google/genai";
import { guardTool, ledgerFetch } from "@runledger/adapters/fetch";
import { replayFetch, replaySession } from "@runledger/replay";
import OpenAI from "openai";
import { expect, test } from "vitest";
import { eventsOf, gate, png } from "../support/harness.ts";
import { failureOf, world } from "./support.ts";

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const clientOf = (shop, fetch) => new OpenAI({ baseURL: `${shop.provider.url}/v1`, apiKey: "test", fetch });
const declared = [{ type: "function", function: { name: "refund", parameters: { type: "object" } } }];
const once = ({ lastResults }) =>
  lastResults.length ? { text: "Done." } : { calls: [{ name: "refund", input: { order: 7 } }] };
const echo = ({ body }) => ({ text: `Re: ${body.messages.at(-1).content}` });
async function loop(shop, fetch, tool, { task = "Go", headers } = {}) {
  const messages = [{ role: "user", content: task }];
  for (;;) {
    const [{ message }] = (
      await clientOf(shop, fetch).chat.completions.create({ model: "gpt-5.2", messages, tools: declared }, { headers })
    ).choices;
    if (!message.tool_calls?.length) return message.content;
    messages.push(message);
    for (const call of message.tool_calls)
      messages.push({
        role: "tool",
        tool_call_id: call.id,
        content: await tool(JSON.parse(call.function.arguments), call),
      });
  }
}
/** The recording ends with a call of refund that never started. */
async function crashed() {
  const shop = await world({ script: once });
  await loop(shop, shop.recording, () => Promise.reject(new Error("crash"))).catch(() => {});
  await shop.recorded();
  return shop;
}

test("replayFetch guards its source from the start, before its first request", async () => {
  const shop = await crashed();
  const fetch = replayFetch(shop.session);
  // What an agent does at start-up, after a crash.
  for (const call of await shop.session.openCalls())
    await shop.session.runTool(call, () => shop.effects.push("refund")).catch(() => {});
  await fetch.finish().catch(() => {});
  expect(shop.effects).toEqual([]);
  await shop.expectUntouched();
});

test("one replay's finish does not hand another's tool to the source", async () => {
  const shop = await crashed();
  const [a, b] = [replayFetch(shop.session), replayFetch(shop.session)];
  const refund = guardTool(shop.session, "refund", () => shop.effects.push("refund") && "paid");
  const [asked, go] = [gate(), gate()];
  const slow = loop(shop, a, async (...args) => {
    asked.open();
    await go.opened;
    return refund(...args);
  }).catch(() => {});
  await asked.opened;
  await loop(shop, b, () => Promise.reject(new Error("crash"))).catch(() => {});
  await b.finish().catch(() => {});
  go.open();
  await slow;
  expect(shop.effects).toEqual([]);
  await shop.expectUntouched();
});

test.each(["ledger.session", "actingAs"])("replayFetch also guards a handle from %s", async (how) => {
  const shop = await crashed();
  const handle = how === "actingAs" ? shop.session.actingAs("bot") : await shop.store.ledger.session("s");
  await loop(
    shop,
    replayFetch(shop.session),
    guardTool(handle, "refund", () => shop.effects.push("refund") && "paid"),
  ).catch(() => {});
  expect(shop.effects).toEqual([]);
});

test("replaySession does not take over the real session's tools", async () => {
  const shop = await world({ script: (r) => once(r) });
  const refund = guardTool(shop.session, "refund", () => shop.effects.push("refund") && "paid");
  await loop(shop, shop.recording, refund);
  await shop.recorded();
  // The real agent has a new answer, and someone replays the session before its tool starts.
  await loop(
    shop,
    shop.recording,
    async (...args) => {
      const replay = await replaySession(shop.session);
      await loop(
        shop,
        ledgerFetch(replay),
        guardTool(replay, "refund", () => "x"),
      );
      return refund(...args).finally(() => replay.finish().catch(() => {}));
    },
    { task: "Another" },
  );
  expect(shop.effects).toEqual(["refund"]);
});

test("two replayFetch at once both pass", async () => {
  const shop = await world({ script: once });
  const refund = guardTool(shop.session, "refund", () => "paid");
  await loop(shop, shop.recording, refund);
  const reports = await Promise.all(
    [0, 1].map(async () => {
      const f = replayFetch(shop.session);
      await loop(shop, f, refund);
      return f.finish();
    }),
  );
  expect(reports).toEqual([
    { requests: 2, results: 1 },
    { requests: 2, results: 1 },
  ]);
});

test("a guarded call that the run no longer makes is noticed", async () => {
  const shop = await world({ script: once });
  const run = (fetch, guard, calls) => {
    const refund = guardTool(guard, "refund", () => "ok");
    return loop(shop, fetch, async (...args) => {
      if (calls) await refund(...args);
      return "ok";
    });
  };
  await run(shop.recording, shop.session, true);
  const replay = await replaySession(shop.session);
  await failureOf(replay, run(ledgerFetch(replay), replay, false));
});

test("null added to an enum is noticed", async () => {
  const shop = await world({ script: echo });
  const tools = (values) => [
    { type: "function", function: { name: "f", parameters: { type: "object", properties: { a: { enum: values } } } } },
  ];
  await shop.ask(shop.recording, "A", { tools: tools(["x"]) });
  const fetch = replayFetch(shop.session);
  await failureOf(fetch, shop.ask(fetch, "A", { tools: tools(["x", null]) }));
});

test("a changed image is noticed", async () => {
  const shop = await world({ script: () => ({ text: "Ok." }) });
  const ask = (fetch, fill) =>
    clientOf(shop, fetch).chat.completions.create({
      model: "gpt-5.2",
      messages: [
        {
          role: "user",
          content: [
            {
              type: "image_url",
              image_url: { url: `data:image/png;base64,${png(8, 8, 5000, fill).data.toString("base64")}` },
            },
          ],
        },
        { role: "assistant", content: "Hello" },
        { role: "user", content: "Hi" },
      ],
    });
  await ask(shop.recording, 0);
  let fetch = replayFetch(await shop.exported());
  await ask(fetch, 0);
  await fetch.finish();
  fetch = replayFetch(shop.session);
  await failureOf(fetch, ask(fetch, 1));
});

test("a tool that returned just after its timeout times out again", async () => {
  const shop = await world({ script: once });
  const run = (fetch, guard) => {
    const refund = guardTool(guard, "refund", () => sleep(40).then(() => "paid"), { timeoutMs: 5 });
    // The wait stands for a slower tool of the same step.
    return loop(shop, fetch, async (...args) => (await Promise.all([refund(...args), sleep(150)]))[0]);
  };
  await run(shop.recording, shop.session);
  const replay = await replaySession(shop.session);
  await run(ledgerFetch(replay), replay);
  await expect(replay.finish()).resolves.not.toHaveProperty("fork");
});

test.each([[undefined], [null], [5], [""], [[]], [{ a: 1 }], [true]])(
  "a guarded tool's %j comes back, also when the caller rewords it",
  async (value) => {
    const shop = await world({ script: once });
    const run = (fetch, guard) => {
      const refund = guardTool(guard, "refund", () => value);
      return loop(shop, fetch, async (...args) => `Result: ${JSON.stringify(await refund(...args))}`);
    };
    await run(shop.recording, shop.session);
    const replay = await replaySession(shop.session);
    await run(ledgerFetch(replay), replay);
    await expect(replay.finish()).resolves.not.toHaveProperty("fork");
  },
);

test("a program that starts its turn again after a failure replays", async () => {
  let fails = 3;
  const shop = await world({
    script: (r) => (r.lastResults.length && fails-- > 0 ? { error: { status: 500 } } : once(r)),
  });
  const run = (fetch, guard) => {
    const refund = guardTool(guard, "refund", () => shop.effects.push("refund") && "paid");
    return loop(shop, fetch, refund).catch(() => loop(shop, fetch, refund));
  };
  expect(await run(shop.recording, shop.session)).toBe("Done.");
  expect(shop.effects).toEqual(["refund"]);
  const replay = await replaySession(shop.session);
  await run(ledgerFetch(replay), replay);
  await expect(replay.finish()).resolves.not.toHaveProperty("fork");
});

test("a chat with edits and regenerations replays, and goes live at each point", async () => {
  let n = 0;
  const shop = await world({ script: () => ({ text: `Answer ${++n}` }) });
  const run = async (fetch) => {
    const a = await shop.ask(fetch, "A");
    const b = await shop.ask(fetch, ["A", a, "B"]);
    const b2 = await shop.ask(fetch, ["A", a, "B"]);
    const c = await shop.ask(fetch, ["A", a, "C"]);
    const d = await shop.ask(fetch, ["A", a, "B", b, "D"]);
    const e = await shop.ask(fetch, "A2");
    return [a, b, b2, c, d, e, await shop.ask(fetch, ["A2", e, "F"])];
  };
  const seen = await run(shop.recording);
  const fetch = replayFetch(await shop.exported());
  expect(await run(fetch)).toEqual(seen);
  await fetch.finish();
  const end = shop.session.seq;
  for (let at = 1; at <= end; at++) {
    const f = replayFetch(shop.session, { live: { at } });
    await run(f);
    await f.finish();
  }
  expect((await shop.store.ledger.verify(undefined, { requests: true })).findings).toEqual([]);
});

test("the last message of a chat, changed, is told at its own request", async () => {
  const shop = await world({ script: echo });
  const run = async (fetch, second) => {
    await shop.ask(fetch, "Title this chat");
    await shop.ask(fetch, "Hello");
    await shop.ask(fetch, ["Hello", "Re: Hello", second]);
    await shop.ask(fetch, ["Hello", "Re: Hello", "What about Paris?"]);
  };
  await run(shop.recording, "What about Rome?");
  const fetch = replayFetch(shop.session);
  expect((await failureOf(fetch, run(fetch, "What about Parma?"))).divergence.expected).toBe("What about Rome?");
});

test("steps of one conversation that change places are noticed", async () => {
  const shop = await world({ script: echo });
  const headers = { "runledger-thread": "main" };
  const [first, edit] = [
    (f) => shop.ask(f, "Draft", { headers }),
    (f) => shop.ask(f, ["Draft", "Re: Draft", "More"], { headers }),
  ];
  await first(shop.recording);
  await edit(shop.recording);
  const fetch = replayFetch(shop.session);
  await failureOf(
    fetch,
    edit(fetch).then(() => first(fetch)),
  );
});

test("expected-seq holds across the fork", async () => {
  const shop = await world({ script: once });
  const run = async (inner, guard, result) => {
    let seq = "";
    const fetch = async (url, init) => {
      const headers = new Headers(init.headers);
      if (seq) headers.set("runledger-expected-seq", seq);
      const r = await inner(url, { ...init, headers });
      seq = r.headers.get("runledger-seq");
      expect(seq).toBeTruthy();
      return r;
    };
    const refund = guardTool(guard, "refund", () => "paid");
    await loop(shop, fetch, async (...a) => `${await refund(...a)}${result}`);
  };
  await run(shop.recording, shop.session, "");
  const replay = await replaySession(shop.session, { live: true });
  await run(ledgerFetch(replay), replay, "!");
  expect(shop.provider.requests.at(-1).lastResults[0].text).toBe("paid!");
});

test("previous_response_id replays with a guarded tool", async () => {
  const shop = await world();
  let n = 0;
  const upstream = async () =>
    Response.json({
      id: `resp_${++n}`,
      object: "response",
      status: "completed",
      model: "gpt-5.2",
      usage: { input_tokens: 1, output_tokens: 1 },
      output:
        n < 3
          ? [{ type: "function_call", id: `fc_${n}`, call_id: `call_${n}`, name: "refund", arguments: "{}" }]
          : [
              {
                type: "message",
                id: "msg_1",
                role: "assistant",
                content: [{ type: "output_text", text: "Done.", annotations: [] }],
              },
            ],
    });
  const run = async (session) => {
    const client = clientOf(shop, ledgerFetch(session, { fetch: upstream }));
    const refund = guardTool(session, "refund", () => `paid ${shop.effects.push("refund")}`);
    const base = { model: "gpt-5.2", tools: [{ type: "function", name: "refund", parameters: { type: "object" } }] };
    let r = await client.responses.create({ ...base, input: "Go" });
    while (r.output[0].type === "function_call")
      r = await client.responses.create({
        ...base,
        previous_response_id: r.id,
        input: [{ type: "function_call_output", call_id: r.output[0].call_id, output: await refund({}, r.output[0]) }],
      });
    return r.output_text;
  };
  await run(shop.session);
  const replay = await replaySession(shop.session);
  expect(await run(replay)).toBe("Done.");
  expect(await replay.finish()).toEqual({ requests: 3, results: 2 });
});

test.each([false, true])("identical Gemini calls without ids, in two threads at once: %s", async (two) => {
  const shop = await world({
    script: ({ body }) =>
      body.contents.length > 3 ? { text: "Done." } : { calls: [1, 2].map(() => ({ name: "roll", input: {} })) },
  });
  let n = 0;
  const run = async (session, delays) => {
    const ai = new GoogleGenAI({
      apiKey: "test",
      httpOptions: { baseUrl: shop.provider.url, fetch: ledgerFetch(session) },
    });
    const roll = guardTool(session, "roll", () => `rolled ${++n}`);
    const agent = async (task, delay) => {
      await sleep(delay);
      const contents = [{ role: "user", parts: [{ text: task }] }];
      for (;;) {
        const r = await ai.models.generateContent({
          model: "gemini-2.5-flash",
          contents,
          config: { tools: [{ functionDeclarations: [{ name: "roll" }] }] },
        });
        if (!r.functionCalls) return;
        contents.push(r.candidates[0].content, {
          role: "user",
          parts: await Promise.all(
            r.functionCalls.map(async (c) => ({
              functionResponse: { name: c.name, response: { output: await roll(c.args, c) } },
            })),
          ),
        });
      }
    };
    await Promise.all([agent("A", delays[0]), two && agent("B", delays[1])]);
  };
  await run(shop.session, [0, 300]);
  const replay = await replaySession(shop.session);
  await run(replay, [0, 0]);
  await expect(replay.finish()).resolves.not.toHaveProperty("fork");
});

test("an erasure in one thread does not hide a difference in another", async () => {
  const shop = await world({ script: echo });
  const headers = { "runledger-thread": "title" };
  await shop.ask(shop.recording, "Hello there");
  await shop.ask(shop.recording, "Title: secret", { headers });
  const thread = await shop.session.thread("title");
  await shop.store.ledger.erase(thread.id, (await eventsOf(thread, "user.message"))[0].seq, { reason: "r" });
  const fetch = replayFetch(shop.session);
  expect((await failureOf(fetch, shop.ask(fetch, "Hello here"))).message).toMatch(/differs from request 1/);
});

test("a thread that is left out is missed, though an earlier tool never ended", async () => {
  const shop = await world({ script: (r) => (r.toolNames.includes("refund") ? once(r) : echo(r)) });
  const run = async (fetch, guard, checks) => {
    const refund = guardTool(guard, "refund", () => new Promise(() => {}));
    await loop(shop, fetch, (...a) => Promise.race([refund(...a), sleep(50)]).then(() => "started"));
    if (checks) await shop.ask(fetch, "Is this safe?", { headers: { "runledger-thread": "check" } });
  };
  await run(shop.recording, shop.session, true);
  const replay = await replaySession(shop.session);
  await failureOf(replay, run(ledgerFetch(replay), replay, false));
});

test("a helper that is asked both inside and outside a guarded tool replays", async () => {
  const shop = await world({ script: (r) => (r.toolNames.includes("refund") ? once(r) : echo(r)) });
  const run = async (fetch, guard) => {
    const helper = (text) => shop.ask(fetch, text, { headers: { "runledger-thread": "helper" } });
    await loop(
      shop,
      fetch,
      guardTool(guard, "refund", () => helper("Check order 7")),
    );
    await helper("Write a title");
  };
  await run(shop.recording, shop.session);
  const replay = await replaySession(shop.session);
  await run(ledgerFetch(replay), replay);
  await expect(replay.finish()).resolves.not.toHaveProperty("fork");
});

test("a tool that is due while another thread goes live gives its result, and does not run", async () => {
  const shop = await world({ script: (r) => (r.toolNames.includes("refund") ? once(r) : echo(r)) });
  const run = async (fetch, guard, word) => {
    const refund = guardTool(guard, "refund", () => shop.effects.push("refund") && { paid: 7 });
    await loop(shop, fetch, async (...a) => {
      await shop.ask(fetch, word, { headers: { "runledger-thread": "check" } });
      return JSON.stringify(await refund(...a));
    });
  };
  await run(shop.recording, shop.session, "A");
  await shop.recorded();
  const replay = await replaySession(shop.session, { live: true });
  await run(ledgerFetch(replay), replay, "B");
  expect([shop.effects, shop.provider.requests.at(-1).lastResults[0].text]).toEqual([[], '{"paid":7}']);
});

test("live.at does not fail a thread that merely comes sooner", async () => {
  const shop = await world({ script: echo });
  const main = async (f) => {
    await shop.ask(f, "A");
    await shop.ask(f, ["A", "Re: A", "B"]);
  };
  const side = (f) => shop.ask(f, "Title", { headers: { "runledger-thread": "title" } });
  await main(shop.recording);
  await sleep(20);
  await side(shop.recording);
  const fetch = replayFetch(shop.session, { live: { at: shop.session.seq } });
  await side(fetch);
  await main(fetch);
  expect([(await fetch.finish()).requests, shop.provider.requests.length]).toEqual([2, 4]);
});

test("live keeps a thread's history from before `from`", async () => {
  const shop = await world({ script: echo });
  const headers = { "runledger-thread": "helper" };
  const real = ledgerFetch(shop.session, { history: "new" });
  await shop.ask(real, "A");
  await shop.ask(real, "My name is Ann", { headers });
  await sleep(20);
  const from = shop.session.seq + 1;
  await shop.ask(real, "B");
  await shop.ask(real, "Who am I?", { headers });
  const fetch = replayFetch(shop.session, { from, live: true, history: "new" });
  await shop.ask(fetch, "C");
  await shop.ask(fetch, "Who am I?", { headers });
  expect(shop.provider.requests.at(-1).text).toContain("Ann");
});

test("live does not give one thread's `history: new` to another", async () => {
  const shop = await world({ script: echo });
  const run = async (session, word) => {
    await shop.ask(ledgerFetch(session, { history: "new" }), "A");
    const helper = ledgerFetch(session, { thread: "helper" });
    await shop.ask(helper, "H");
    await shop.ask(helper, ["H", "Re: H", word]);
    return shop.provider.requests.at(-1).body.messages.map((m) => m.content);
  };
  expect(await run(shop.session, "x")).toEqual(["H", "Re: H", "x"]);
  expect(await run(await replaySession(shop.session, { live: true }), "y")).toEqual(["H", "Re: H", "y"]);
});

test("`history: new` switched on or off is noticed", async () => {
  const shop = await world({ script: echo });
  const real = ledgerFetch(shop.session, { history: "new" });
  await shop.ask(real, "A");
  await shop.ask(real, "B");
  const replay = await replaySession(shop.session);
  const fetch = ledgerFetch(replay, { history: "full" });
  await failureOf(
    replay,
    shop.ask(fetch, "A").then(() => shop.ask(fetch, "B")),
  );
});

test("live does not repeat the guarded call of a turn that the program starts again", async () => {
  let fails = 3;
  const shop = await world({
    script: (r) => (r.lastResults.length && fails-- > 0 ? { error: { status: 500 } } : once(r)),
  });
  const run = (fetch, guard) => {
    const refund = guardTool(guard, "refund", () => shop.effects.push("refund") && "paid");
    return loop(shop, fetch, refund).catch(() => loop(shop, fetch, refund));
  };
  await run(shop.recording, shop.session);
  await shop.recorded();
  const replay = await replaySession(shop.session, { live: true });
  await run(ledgerFetch(replay), replay);
  expect(shop.effects).toEqual([]);
});

test("live does not repeat a guarded call when the user regenerates the turn", async () => {
  const shop = await world({ script: once });
  const run = async (fetch, guard) => {
    const refund = guardTool(guard, "refund", () => shop.effects.push("refund") && "paid");
    await loop(shop, fetch, refund);
    await loop(shop, fetch, refund);
  };
  await run(shop.recording, shop.session);
  const effects = shop.effects.length;
  await shop.recorded();
  const plain = await replaySession(shop.session);
  await run(ledgerFetch(plain), plain);
  await plain.finish();
  const replay = await replaySession(shop.session, {
    live: { at: (await eventsOf(shop.session, "model.responded"))[1].seq },
  });
  await run(ledgerFetch(replay), replay);
  expect(shop.effects.length).toBe(effects - 1);
});

test("a guarded tool of an abandoned run does not run after finish", async () => {
  const shop = await crashed();
  const fetch = replayFetch(shop.session);
  const refund = guardTool(shop.session, "refund", () => shop.effects.push("refund") && "paid");
  const [asked, go] = [gate(), gate()];
  const running = loop(shop, fetch, async (...a) => {
    asked.open();
    await go.opened;
    return refund(...a);
  }).catch(() => {});
  await asked.opened;
  await fetch.finish().catch(() => {});
  go.open();
  await running;
  expect(shop.effects).toEqual([]);
});

test.each(["differs", "is slower"])(
  "live.at does not repeat the guarded call of an earlier thread that %s",
  async (how) => {
    const shop = await world({ script: (r) => (r.toolNames.includes("refund") ? once(r) : echo(r)) });
    const run = async (session, isReplay) => {
      const fetch = ledgerFetch(session);
      const task = isReplay && how === "differs" ? "Go now" : "Go";
      const helper = () =>
        loop(
          shop,
          fetch,
          guardTool(session, "refund", () => shop.effects.push("refund") && "paid"),
          { task, headers: { "runledger-thread": "helper" } },
        );
      const second = () => shop.ask(fetch, ["A", "Re: A", "B"]);
      await shop.ask(fetch, "A");
      for (const each of isReplay && how === "is slower" ? [second, helper] : [helper, second]) await each();
    };
    await run(shop.session, false);
    await shop.recorded();
    // The helper was over before this message was recorded.
    const { seq: at } = (await eventsOf(shop.session, "user.message")).at(-1);
    const replay = await replaySession(shop.session, { live: { at } });
    await run(replay, true).catch(() => {});
    await replay.finish().catch((e) => e.message);
    expect(shop.effects).toEqual([]);
  },
);

test("a guarded tool's changed input stops a live run too, since its call is one that was replayed", async () => {
  const shop = await world();
  await shop.record();
  const fetch = replayFetch(shop.session, { live: true });
  const error = await failureOf(fetch, shop.agent(fetch, shop.session, { parse: () => ({ order: 8 }) }));
  expect([error.divergence.path, shop.effects]).toEqual(["input.order", ["lookup"]]);
});
