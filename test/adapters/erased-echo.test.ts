import { expect, test } from "vitest";
import { eventsOf } from "../support/harness.ts";
import { fetchWorld } from "./fetch-clients.ts";

test.each([["model.responded"], ["user.message"], ["user.message", "model.responded"]])(
  "a caller that resends what was erased stays in its conversation, and those words are not sent: %s",
  async (...types) => {
    const { post, provider, session, store } = await fetchWorld([{ text: "Answer of model.responded" }]);
    const messages = [{ role: "user", content: "Question of user.message" }];
    const chat = async () => (await post("/v1/chat/completions", { model: "gpt-5.2", messages })).json();
    messages.push((await chat()).choices[0].message, { role: "user", content: "Thanks." });
    for (const { seq } of await eventsOf(session, ...types)) await store.ledger.erase(session.id, seq);
    await chat();
    expect(provider.requests[1].text).toContain("Thanks.");
    for (const type of types) expect(provider.requests[1].text).not.toContain(type);
    expect(await session.threads()).toEqual([]);
  },
);
