// Replays of `callModel` with edits, failures and unusual results, and what their live forks send.
import { replaySession } from "@runledger/replay";
import OpenAI from "openai";
import { expect, test } from "vitest";
import { eventsOf, say } from "../support/harness.ts";
import { world } from "./support.ts";

const tools = ["lookup", "refund"].map((name) => ({ name, parameters: { type: "object" } }));
const echo = ({ body }) => ({ text: `Re: ${JSON.stringify(body.messages.at(-1).content).slice(0, 30)}` });
async function loopWorld(script, settings = {}) {
  const shop = await world({ script, settings: { tools, ...settings } });
  const client = new OpenAI({ baseURL: `${shop.provider.url}/v1`, apiKey: "test", maxRetries: 0 });
  const send = (body, info) => client.chat.completions.create(body, info);
  const step = (session, more = {}) =>
    session.callModel("openai-chat", send, {
      params: { model: "gpt-5.2" },
      retry: { delayMs: 1, attempts: 2 },
      ...more,
    });
  const lastSent = () =>
    shop.provider.requests
      .at(-1)
      .body.messages.map(
        ({ role, content }) => `${role}: ${typeof content === "string" ? content : JSON.stringify(content)}`,
      );
  return { ...shop, step, send, lastSent };
}

test("live, where the recording broke off, sends the user's message once", async () => {
  let stop = new AbortController();
  const shop = await loopWorld((r) =>
    stop && r.text.includes("Pay Bob") ? (stop.abort() ?? { hold: new Promise(() => {}) }) : { text: "Ok." },
  );
  const run = async (session, signal) => {
    await say(session, "Hi");
    await shop.step(session);
    await say(session, "Pay Bob $5");
    await shop.step(session, { signal });
  };
  await run(shop.session, stop.signal).catch(() => {});
  stop = undefined;
  await run(await replaySession(shop.session, { live: true }));
  expect(shop.lastSent()).toEqual(["user: Hi", "assistant: Ok.", "user: Pay Bob $5"]);
});

test("live, after a replayed failure, sends the user's message once", async () => {
  let fails = true;
  const shop = await loopWorld(() => (fails ? { error: { status: 500 } } : { text: "Ok." }));
  await say(shop.session, "Pay Bob $5");
  await shop.step(shop.session).catch(() => {});
  fails = false;
  const session = await replaySession(shop.session, { live: true });
  await say(session, "Pay Bob $5");
  await shop.step(session).catch(() => shop.step(session));
  expect(shop.lastSent()).toEqual(["user: Pay Bob $5"]);
});

const both = ({ text }) =>
  text.includes("Order")
    ? { text: "Done." }
    : {
        calls: [
          { name: "lookup", input: {} },
          { name: "refund", input: {} },
        ],
      };
test("live shows the changed result of an unguarded tool that ran before a guarded one", async () => {
  const shop = await loopWorld(both);
  const run = async (session, found) => {
    await say(session, "Go");
    const {
      calls: [lookup, refund],
    } = await shop.step(session);
    await session.append([
      {
        type: "tool.finished",
        payload: { call: { eventId: lookup.eventId, index: lookup.index }, outcome: "ok", content: found },
      },
    ]);
    await session.runTool(refund, () => "refunded");
    await shop.step(session);
  };
  await run(shop.session, "Order paid");
  await run(await replaySession(shop.session, { live: true }), "Order lost");
  expect(shop.lastSent().slice(2)).toEqual(["tool: Order lost", "tool: refunded"]);
});

test("live replaces a message that came while a tool ran", async () => {
  const shop = await loopWorld(both);
  const run = async (session, word) => {
    await say(session, "Go");
    const {
      calls: [lookup, refund],
    } = await shop.step(session);
    await session.runTool(lookup, () => "Order paid");
    await say(session, word);
    await session.runTool(refund, () => "refunded");
    await shop.step(session);
  };
  await run(shop.session, "Hurry");
  await run(await replaySession(shop.session, { live: true }), "Slow down");
  expect(shop.lastSent().slice(4)).toEqual(["user: Slow down"]);
});

test("an id from before the fork names the same message after it", async () => {
  const shop = await loopWorld(() => ({ text: "Ok." }));
  const run = async (session, word) => {
    const said = [];
    for (const text of ["one", "two", "secret", word]) {
      said.push(await say(session, text));
      await shop.step(session);
    }
    await session.exclude(said[2].id);
    await say(session, "five");
    await shop.step(session);
  };
  await run(shop.session, "four");
  const recorded = shop.lastSent();
  await run(await replaySession(shop.session, { live: true }), "FOUR");
  expect(shop.lastSent()).toEqual(recorded.map((each) => each.replace("four", "FOUR")));
});

const undoing =
  (shop) =>
  async (session, { undo, last = "three" }) => {
    const first = await say(session, "secret");
    await shop.step(session);
    await say(session, "two");
    const excluded = await session.exclude(first.seq);
    await shop.step(session);
    if (undo) await session.undo(excluded.seq);
    await say(session, last);
    await shop.step(session);
  };
test("a new undo is a difference", async () => {
  const shop = await loopWorld(() => ({ text: "Ok." }));
  await undoing(shop)(shop.session, { undo: false });
  await expect(undoing(shop)(await replaySession(shop.session), { undo: true })).rejects.toMatchObject({
    code: "replay_diverged",
  });
});
test("an undo reaches the fork", async () => {
  const shop = await loopWorld(() => ({ text: "Ok." }));
  await undoing(shop)(shop.session, { undo: true });
  expect(shop.lastSent()).toContain("user: secret");
  await undoing(shop)(await replaySession(shop.session, { live: true }), { undo: true, last: "3" });
  expect(shop.lastSent()).toContain("user: secret");
});

test("sync with callModel replays, with an edit and a regeneration, and goes live", async () => {
  const shop = await loopWorld(echo);
  const run = async (session, last = "D") => {
    const turn = async (messages) => {
      const { params } = await session.sync("openai-chat", {
        model: "gpt-5.2",
        messages: [{ role: "system", content: "S" }, ...messages],
      });
      return { role: "assistant", content: (await shop.step(session, { params })).text };
    };
    const u = (content) => ({ role: "user", content });
    const a = await turn([u("A")]);
    await turn([u("A"), a, u("B")]);
    await turn([u("A"), a, u("B")]);
    const c = await turn([u("A"), a, u("C")]);
    const d = await turn([u("A2"), a, u("C"), c, u("E")]);
    await turn([u("A2"), a, u("C"), c, u("E"), d, u(last)]);
    return shop.lastSent();
  };
  const sent = await run(shop.session);
  const session = await replaySession(shop.session);
  await run(session);
  expect(await session.finish()).toMatchObject({ requests: 6 });
  expect(await run(await replaySession(shop.session, { live: true }), "Z")).toEqual([...sent.slice(0, -1), "user: Z"]);
});

const one = ({ body }) => (body.messages.length > 1 ? { text: "Done." } : { calls: [{ name: "refund", input: {} }] });
test.each(["timeout", "late", "denied", "settled", "throws", "undefined", "abort"])(
  "a call that is %s gives the loop the same again",
  async (how) => {
    const shop = await loopWorld(one);
    const run = async (session) => {
      await say(session, "Go");
      const {
        calls: [call],
      } = await shop.step(session);
      const seen = [];
      const note = ({ outcome, text, value }) => seen.push({ outcome, text, value });
      const never = () => new Promise(() => {});
      if (how === "timeout" || how === "settled") note(await session.runTool(call, never, { timeoutMs: 5 }));
      if (how === "settled" && seen[0].outcome === "unknown") {
        await session.settle(call, { outcome: "ok", content: "It went through." });
        await say(session, "I checked by hand.");
      }
      if (how === "late") {
        note(await session.runTool(call, () => new Promise((r) => setTimeout(r, 40, "paid")), { timeoutMs: 5 }));
        await new Promise((r) => setTimeout(r, 150));
      }
      if (how === "denied") {
        if ((await session.runTool(call, never, { approval: true })).outcome === "pending")
          await session.resolveApproval(call, { approved: false, actor: "me", reason: "no" });
        note(await session.runTool(call, never));
      }
      if (how === "throws")
        note(
          await session.runTool(call, () => {
            throw new TypeError("bad");
          }),
        );
      if (how === "undefined") note(await session.runTool(call, () => {}));
      if (how === "abort")
        note(await session.runTool(call, never, { signal: AbortSignal.abort() }).catch((e) => ({ outcome: e.name })));
      await shop.step(session);
      return seen;
    };
    const seen = await run(shop.session);
    const session = await replaySession(shop.session);
    expect(await run(session)).toEqual(seen);
    await session.finish();
  },
);

test("a failure, a broken stream and an abort inside callModel replay", async () => {
  let n = 0;
  const shop = await loopWorld(
    () =>
      [
        { error: { status: 400 } },
        { text: "Some long answer in words", die: true, after: 2 },
        { text: "Another long answer", hold: new Promise(() => {}), after: 2 },
      ][n++] ?? { text: "Ok." },
  );
  const run = async (session) => {
    const seen = [];
    for (const at of [0, 1, 2, 3]) {
      await say(session, `m${at}`);
      const stop = new AbortController();
      let text = "";
      const onEvent = (e) => {
        text += e.choices?.[0]?.delta?.content ?? "";
        if (at === 2 && text) stop.abort();
      };
      seen.push(
        await shop.step(session, { params: { model: "gpt-5.2", stream: true }, onEvent, signal: stop.signal }).then(
          (a) => a.text,
          (e) => (at === 2 ? e.name : "failed"),
        ),
      );
    }
    return seen;
  };
  const seen = await run(shop.session);
  const session = await replaySession(shop.session);
  expect(await run(session)).toEqual(seen);
  await session.finish();
});

test("a live fork keeps the actor", async () => {
  const shop = await loopWorld(() => ({ text: "Ok." }));
  const run = async (session, text) => {
    const me = session.actingAs("alice");
    await say(me, text);
    await shop.step(me);
    await say(me, "more");
    return (await eventsOf(session, "user.message")).map((e) => e.actor);
  };
  const actors = await run(shop.session, "A");
  expect(await run(await replaySession(shop.session, { live: true }), "B")).toEqual(actors);
});

test("`from` at the seq of the second run's request or message", async () => {
  const shop = await loopWorld(echo);
  await say(shop.session, "A");
  await shop.step(shop.session);
  const { seq } = await say(shop.session, "B");
  await shop.step(shop.session);
  for (const from of [seq, seq + 1]) {
    const session = await replaySession(shop.session, { from });
    await say(session, "B");
    await shop.step(session);
    await session.finish();
  }
  const session = await replaySession(shop.session, { from: seq, live: true });
  await say(session, "C");
  await shop.step(session);
  expect(shop.lastSent()).toEqual(["user: A", 'assistant: Re: "A"', "user: C"]);
});

test("live.at at every seq sends what the recording sent", async () => {
  const shop = await loopWorld(both);
  const run = async (session) => {
    for (const text of ["Go", "Thanks"]) {
      await say(session, text);
      for (let a = await shop.step(session); a.calls.length > 0; a = await shop.step(session))
        for (const c of a.calls) await session.runTool(c, () => shop.effects.push(c.name) && "Order ok");
    }
  };
  await run(shop.session);
  const sent = shop.lastSent();
  for (let at = 1, end = shop.session.seq; at <= end; at++) {
    const session = await replaySession(shop.session, { live: { at } });
    await run(session);
    await session.finish();
    expect(shop.lastSent(), `at ${at}`).toEqual(sent);
  }
});

test("a seq from before the fork is refused after it, where it would name another event", async () => {
  const shop = await loopWorld(() => ({ text: "Ok." }));
  const run = async (session, word) => {
    const answers = [];
    for (const text of ["one", "two", "three", "four", word]) {
      await say(session, text);
      answers.push(await shop.step(session));
    }
    await session.rewind(answers[2].seq);
    await say(session, "again");
    await shop.step(session);
    return shop.lastSent();
  };
  await run(shop.session, "five");
  await expect(run(await replaySession(shop.session, { live: true }), "FIVE")).rejects.toThrow(
    /Name the event by its id/,
  );
});

test.each(["regeneration", "edit", "append"])("sync with callModel replays: %s", async (how) => {
  const shop = await loopWorld(echo);
  const run = async (session, last = "D") => {
    const u = (content) => ({ role: "user", content });
    const turn = async (messages) => {
      const { params } = await session.sync("openai-chat", { model: "gpt-5.2", messages });
      return { role: "assistant", content: (await shop.step(session, { params })).text };
    };
    const a = await turn([u("A")]);
    const b = await turn([u("A"), a, u("B")]);
    await turn(
      { regeneration: [u("A"), a, u("B")], edit: [u("A"), a, u("C")], append: [u("A"), a, u("B"), b, u(last)] }[how],
    );
  };
  await run(shop.session);
  const session = await replaySession(shop.session);
  await run(session);
  await session.finish();
  if (how !== "append") return;
  await run(await replaySession(shop.session, { live: true }), "Z");
  expect(shop.lastSent().map((each) => each.slice(0, 7))).toEqual([
    "user: A",
    "assista",
    "user: B",
    "assista",
    "user: Z",
  ]);
});

test("a call that was left waiting for approval stops being pending once the run resolves it", async () => {
  const shop = await loopWorld(one);
  await say(shop.session, "Go");
  await shop.session.runTool((await shop.step(shop.session)).calls[0], () => "paid", { approval: true });
  const session = await replaySession(shop.session, { live: true });
  await say(session, "Go");
  const [call] = (await shop.step(session)).calls;
  await session.runTool(call, () => "paid", { approval: true });
  await session.resolveApproval(call, { approved: true, actor: "me" });
  expect((await session.runTool(call, () => "paid", { approval: true })).outcome).not.toBe("pending");
});
