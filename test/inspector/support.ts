import { expect, vi } from "vitest";
import { answer, call, finish, say, toolStep, words, work } from "../support/harness.ts";

export const MARKUP =
  '<img src=x onerror=alert(1)><script>alert(2)</script><a href="/away" class="injected">x</a><style>*{display:none}</style>';
const HOSTILE = `${MARKUP} [link](/away) http://127.0.0.1/away \u202egnp.exe \u001b[31m\u200b`;
export const HOSTILE_ID = '<img src=x onerror=alert(3)>/"?a=1&b#%2e';
export const BIG_RESULT = `${words(12_000, "log")}\nthe last line`;
const LONG_MESSAGE = `${words(1200, "brief")}\nthe end of the brief`;
const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const SVG = Buffer.from('<svg xmlns="http://www.w3.org/2000/svg" onload="alert(4)"><script>alert(5)</script></svg>');

export const hashOf = (session, view = "context", params = {}) =>
  `#/${view}?${new URLSearchParams({ session, ...params })}`;
export const paramsOf = (page) => Object.fromEntries(new URLSearchParams(page.url().split("?")[1]));
export const eventually = (read) => expect.poll(read, { timeout: 30_000, interval: 25 });
export const shows = (locator, text) =>
  vi.waitFor(async () => expect(await locator.innerText()).toMatch(text), { timeout: 30_000, interval: 25 });

/** One recorded request, and the seq of its event. `refusals` come before the answer. */
export async function ask(session, content, { refusals = [], model = "scripted" } = {}) {
  const send = async () =>
    refusals.shift() ?? { choices: [{ message: { role: "assistant", content }, finish_reason: "stop" }] };
  await session.callModel("openai-chat", send, { params: { model } });
  return session.seq - 1;
}

/** An agent's run that meets a cut result, a changed system prompt, an overflow, a checkpoint and an open call. */
export async function recordRun(ledger) {
  const summariser = () => "A short summary.";
  const session = await ledger.session("run", { window: 16_000, summariser, system: "You review code.\nBe brief." });
  await say(session, LONG_MESSAGE);
  const first = await ask(session, "I will read the log.");
  const big = (await toolStep(session, [BIG_RESULT])).results[0];
  const second = await ask(session, "The log is long.");
  await session.configure({ system: "You review code.\nBe thorough." });
  const picture = (await toolStep(session, [[{ type: "media", mediaType: "image/png", data: PNG }]])).results[0];
  const third = await ask(session, "I see one pixel.");
  await work(session, 4, 600);
  await say(session, "Go on.");
  const message = "This model's maximum context length is 5000 tokens. However, your messages resulted in 9000 tokens.";
  const refusal = Response.json({ error: { message, code: "context_length_exceeded" } }, { status: 400 });
  const last = await ask(session, "Done.", { refusals: [refusal] });
  const step = await answer(session, [call("deploy", { target: "production" })]);
  await session.append([{ type: "tool.started", payload: { call: { eventId: step.id, index: 0 } } }]);
  await ledger.fork("run", "run-retry", { at: second + 1 });
  await ledger.fork("run-retry", "third-try");
  return { session, first, second, third, last, big, picture };
}

/** Markup wherever an application, a model or a tool can put text. */
export async function recordMarkup(ledger) {
  const tools = [{ name: HOSTILE, description: HOSTILE, parameters: { type: "object", title: HOSTILE } }];
  const session = await ledger.session(HOSTILE_ID, {
    system: HOSTILE,
    tools,
    summariser: () => HOSTILE,
    metadata: { [HOSTILE]: HOSTILE },
  });
  const link = { type: "url", url: `javascript:alert(6)//${MARKUP}` };
  const content = [{ type: "text", text: HOSTILE }, link];
  await session.append([{ type: "user.message", payload: { content }, actor: MARKUP }], { idempotencyKey: MARKUP });
  const step = await answer(session, [
    { type: "reasoning", text: HOSTILE },
    { type: "opaque", dialect: "anthropic", data: { type: HOSTILE }, text: HOSTILE },
    { type: "call", id: HOSTILE, name: HOSTILE, arguments: HOSTILE },
    call(HOSTILE, { path: HOSTILE }, "second"),
  ]);
  const drawing = { type: "media", mediaType: "image/svg+xml", filename: HOSTILE, data: SVG };
  const result = await finish(session, step, 0, [{ type: "text", text: HOSTILE }, drawing], "error");
  await finish(session, step, 1, HOSTILE, "unknown");
  await session.append([
    { type: "system.message", payload: { content: HOSTILE } },
    { type: "model.failed", payload: { kind: "other", message: HOSTILE, raw: HOSTILE } },
    { type: "custom", payload: { name: HOSTILE, data: HOSTILE } },
  ]);
  const request = await ask(session, HOSTILE, { model: HOSTILE });
  await work(session, 3, 500, MARKUP);
  await say(session, HOSTILE);
  await session.compact();
  await ledger.fork(HOSTILE_ID, `${HOSTILE_ID} again`);
  return { session, request, result };
}
