import { expect, test } from "vitest";
import { eventsOf, testSession } from "../support/harness.ts";

// This must be the file's first test: the first `sync` waits for its code to load, and the second does not.
test("sync takes a body as it stands at the call, on first use and after", async () => {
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
