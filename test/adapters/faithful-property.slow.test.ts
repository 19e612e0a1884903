// A client that edits its history at random, in each dialect, with restarts.
import { ledgerFetch } from "@runledger/adapters/fetch";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createProvider } from "../provider/index.ts";
import { PARAMS } from "../support/driver.ts";
import { allEvents, asWritten } from "../support/faithful.ts";
import { testSession, words } from "../support/harness.ts";

/** How each dialect writes a history of `{ role, text, call, result }`, and reads the call in an answer. */
const WRITERS = {
  "openai-chat": {
    path: "/v1/chat/completions",
    body: (system, items) => ({
      tools: [{ type: "function", function: { name: "get" } }],
      messages: [{ role: "system", content: system }, ...items],
    }),
    words: (role, content) => [{ role, content }],
    step: ({ id, input }, content) => [
      {
        role: "assistant",
        tool_calls: [{ id, type: "function", function: { name: "get", arguments: JSON.stringify(input) } }],
      },
      { role: "tool", tool_call_id: id, content },
    ],
  },
  "openai-responses": {
    path: "/v1/responses",
    body: (instructions, input) => ({ instructions, input, tools: [{ type: "function", name: "get" }] }),
    words: (role, content) => [{ role, content }],
    step: ({ id, input }, output) => [
      { type: "function_call", call_id: id, name: "get", arguments: JSON.stringify(input) },
      { type: "function_call_output", call_id: id, output },
    ],
  },
  anthropic: {
    path: "/v1/messages",
    body: (system, messages) => ({
      max_tokens: 300,
      system,
      messages,
      tools: [{ name: "get", input_schema: { type: "object" } }],
    }),
    words: (role, content) => [{ role, content }],
    step: ({ id, input }, content) => [
      { role: "assistant", content: [{ type: "tool_use", id, name: "get", input }] },
      { role: "user", content: [{ type: "tool_result", tool_use_id: id, content }] },
    ],
  },
  gemini: {
    path: "/v1beta/models/gemini-2.5-pro:generateContent",
    body: (text, contents) => ({
      systemInstruction: { parts: [{ text }] },
      contents,
      tools: [{ functionDeclarations: [{ name: "get" }] }],
    }),
    words: (role, text) => [{ role: role === "user" ? role : "model", parts: [{ text }] }],
    step: ({ input }, output) => [
      { role: "model", parts: [{ functionCall: { name: "get", args: input } }] },
      { role: "user", parts: [{ functionResponse: { name: "get", response: { output } } }] },
    ],
  },
};

/** Each changes a history in place. `at` is one of its positions, and `fresh` gives a text that was never used. */
const EDITS = {
  none() {},
  reword: (all, at, fresh) => all.splice(at, 1, { ...all[at], text: fresh() }),
  editArguments: (all, at, fresh) =>
    all[at].call && all.splice(at, 1, { ...all[at], call: { ...all[at].call, input: { q: fresh(0) } } }),
  drop: (all, at) => at > 0 && all.splice(at, 1),
  slide: (all, at) => all.splice(1, at),
  insert: (all, at, fresh) => all.splice(at, 0, { role: "user", text: fresh() }),
  regenerate: (all, at) => all.splice(at + 1),
  swap: (all, at) => at > 1 && all.splice(at - 1, 2, all[at], all[at - 1]),
  clear: (all, _, fresh) => all.splice(0, all.length, { role: "user", text: fresh() }),
};

const action = fc.record({
  edit: fc.oneof(fc.constant("none"), fc.constantFrom(...Object.keys(EDITS))),
  at: fc.nat(99),
  /** The edit is made for this request only, as middleware does. */
  once: fc.boolean(),
  calls: fc.boolean(),
  system: fc.nat(1),
  restart: fc.nat(5).map((n) => n === 0),
});

const marksIn = (text) => new Set(text.match(/<\d+>/g));

/** Plays the actions. `check` gets the body that was written, and the requests that the provider got for it. */
async function play(dialect, actions, { window, tokens }, check) {
  const { store, session } = await testSession({ window });
  const writer = WRITERS[dialect];
  let [count, reply, current] = [0, {}, session];
  const fresh = (size = tokens) => `<${++count}>${size ? ` ${words(size, `text${count}`)}` : ""}`;
  // The summariser keeps every mark that it is shown, so a summary cannot hide one that should have gone.
  const script = ({ purpose, text }) =>
    purpose === "summary" ? { text: `They spoke of ${[...marksIn(text)].join(" ")}.` } : reply;
  const provider = createProvider({ script, window });
  const fetch = async (_url, { body, headers }) => {
    const purpose = headers.get("runledger-purpose") ?? undefined;
    const model = dialect === "gemini" ? "gemini-2.5-pro" : undefined;
    return Response.json(await provider.send(dialect, JSON.parse(body), { model, purpose }));
  };
  let history = [{ role: "user", text: fresh() }];
  for (const { edit, at, once, calls, system, restart } of actions) {
    if (restart) current = await (await store.reopen()).session("s");
    const sent = [...history];
    EDITS[edit](sent, at % sent.length, fresh);
    // A turn that is sent again from its start is one that crashed, whose steps are supplied. That has its own tests.
    if (sent.at(-1).role === "assistant" || (edit !== "none" && edit !== "reword" && edit !== "editArguments") || once)
      sent.push({ role: "user", text: fresh() });
    const items = sent.flatMap(({ role, text, call }) => (call ? writer.step(call, text) : writer.words(role, text)));
    const body = { ...(dialect !== "gemini" && PARAMS[dialect]), ...writer.body(`Prompt ${system}.`, items) };
    const call = calls ? { id: `call_${++count}`, input: { q: fresh(0) } } : undefined;
    reply = call
      ? { calls: [{ name: "get", ...call, ...(dialect === "gemini" && { id: undefined }) }] }
      : { text: fresh(0) };
    provider.requests.length = 0;
    const response = await ledgerFetch(current, { fetch })(`http://127.0.0.1${writer.path}`, {
      method: "POST",
      body: JSON.stringify(body),
    });
    const text = await response.text();
    expect([response.status, marksIn(text)], text).toEqual([200, marksIn(JSON.stringify(reply))]);
    await store.summarised();
    check(body, provider.requests);
    history = [
      ...(once ? history : sent),
      call ? { role: "tool", call, text: fresh() } : { role: "assistant", text: reply.text },
    ];
  }
  expect((await store.ledger.verify(undefined, { requests: true })).findings).toEqual([]);
  const events = await allEvents(store.ledger);
  await store.dispose();
  return events;
}

const RUNS = { seed: Number(process.env.SEED ?? 14), numRuns: Number(process.env.RUNS ?? 12) };

describe.each(Object.keys(WRITERS))("%s", (dialect) => {
  test("without pressure, the provider gets each request as it was written", async () => {
    await fc.assert(
      fc.asyncProperty(fc.array(action, { minLength: 8, maxLength: 16 }), async (actions) => {
        await play(dialect, actions, { tokens: 0 }, (body, requests) =>
          expect(requests.map((each) => JSON.stringify(asWritten(each.body, body)))).toEqual([JSON.stringify(body)]),
        );
      }),
      RUNS,
    );
  });

  test("under pressure, it gets the latest message, nothing that the request does not hold, and refuses nothing", async () => {
    const types = new Set();
    await fc.assert(
      fc.asyncProperty(fc.array(action, { minLength: 16, maxLength: 24 }), async (actions) => {
        const events = await play(dialect, actions, { window: 3000, tokens: 600 }, (body, requests) => {
          const held = marksIn(JSON.stringify(body));
          for (const { raw, refusal } of requests)
            expect([refusal, [...marksIn(raw)].filter((mark) => !held.has(mark))]).toEqual([undefined, []]);
          expect(requests.findLast(({ purpose }) => purpose !== "summary").raw).toContain(
            [...marksIn(JSON.stringify(body.messages ?? body.input ?? body.contents))].at(-1),
          );
        });
        for (const { type } of events) types.add(type);
      }),
      { ...RUNS, numRuns: RUNS.numRuns / 2, endOnFailure: true },
    );
    expect([...types]).toEqual(expect.arrayContaining(["context.compacted", "context.reverted"]));
  });
});
