import { openLedger } from "@runledger/runtime";
import { expect, test } from "vitest";
import { answer, call, eventsOf, gate, say, testSession } from "../support/harness.ts";

test("sync takes a body as it stands at the call", async () => {
  const { store } = await testSession();
  for (const name of ["first", "second"]) {
    const session = await store.ledger.session(name);
    const part = { type: "text", text: "Hello." };
    const messages = [{ role: "user", content: [part] }];
    const syncing = session.sync("openai-chat", { messages });
    part.text = "Changed.";
    messages.push({ role: "user", content: "Later." });
    await syncing;
    const recorded = await eventsOf(session, "user.message");
    expect(recorded.map(({ payload }) => JSON.stringify(payload.content))).toEqual([expect.stringContaining("Hello.")]);
  }
});

/** Each makes one call, in a session whose event 2 is a message and whose event 3 has an open call. */
const EDITS = [
  ["pin", ["context.pinned"], (session) => session.pin(2)],
  ["exclude", ["context.excluded"], (session) => session.exclude(2)],
  ["rewind", ["context.rewound"], (session) => session.rewind(2)],
  ["configure", ["session.configured"], (session) => session.configure({ system: "Be brief." })],
  ["settle", ["tool.finished"], (session, open) => session.settle(open, { outcome: "ok" })],
  ["resolveApproval", ["approval.resolved"], (session, open) => session.resolveApproval(open, { approved: true })],
  [
    "sync",
    ["tool.finished", "user.message", "history.sent"],
    (session) => session.sync("anthropic", { messages: [{ role: "user", content: "More." }] }, { history: "new" }),
  ],
];

test.each(EDITS)("a %s that is not awaited keeps its place and outlives a close", async (_, types, edit) => {
  const { store } = await testSession();
  for (const name of ["first", "second"]) {
    const ledger = await openLedger(store.dir);
    const session = await ledger.session(name);
    await say(session, "Pay.");
    const step = await answer(session, [call("pay")]);
    const note = () => session.append([{ type: "custom", payload: { name: "note" } }]);
    await Promise.all([note(), edit(session, { eventId: step.id, index: 0 }), note(), ledger.close()]);
    const events = await eventsOf(await store.ledger.session(name));
    expect(events.slice(3).map((event) => event.type)).toEqual(["custom", ...types, "custom"]);
  }
});

test("a call that waits its turn takes its body as it stood, and one that fails holds up no other", async () => {
  const { session } = await testSession();
  const messages = [{ role: "user", content: "Hello." }];
  const calls = Promise.allSettled([session.pin(99), session.sync("openai-chat", { messages }), session.pin(2)]);
  messages[0].content = "Changed.";
  expect((await calls).map(({ status }) => status)).toEqual(["rejected", "fulfilled", "fulfilled"]);
  expect(JSON.stringify(await eventsOf(session))).toContain("Hello.");
});

test("a model call sees what was asked for before it, and holds up neither a later call nor a close", async () => {
  const { store, session } = await testSession();
  const [sent, held] = [gate(), gate()];
  const send = (body) => {
    sent.open(JSON.stringify(body));
    return held.opened;
  };
  const early = [say(session, "HIDDEN"), session.exclude(2), say(session, "SHOWN")];
  const calling = session.callModel("openai-chat", send).catch((error) => error);
  expect((await sent.opened).match(/HIDDEN|SHOWN/g)).toEqual(["SHOWN"]);
  await Promise.all([...early, session.pin(4)]);
  await store.reopen();
  held.open({ choices: [{ message: { role: "assistant", content: "Late." }, finish_reason: "stop" }] });
  expect(await calling).toMatchObject({ code: "closed" });
});
