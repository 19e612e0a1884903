import { expect } from "vitest";
import { createProvider } from "../provider/index.ts";
import { PARAMS, refusals, sendTo } from "../support/driver.ts";
import { DIALECTS, eventsOf, testStore } from "../support/harness.ts";
import { MESSAGE_TYPES } from "../support/histories.ts";
import { forEachRealSession } from "../support/real-sessions.ts";

// Outside CI the smallest window, which prunes and compacts the most, stands for all.
const WINDOWS = process.env.CI ? [32_000, 64_000, 200_000] : [32_000];

/** A recorded message as a new event. Its usage counted another prompt, so it is left out. */
async function copyOf(source, { id, type, payload: { usage: _, ...payload } }, ids) {
  if (Array.isArray(payload.content) && payload.content.some((part) => part.type === "media")) {
    const media = [];
    for (let next = `ledger://archive/${id}`; next; ) {
      const page = await source.read({ ref: next, maxBytes: 65_536 });
      media.push(...(page.parts ?? []));
      next = page.next;
    }
    payload.content = payload.content.map((part) => (part.type === "media" ? media.shift() : part));
  }
  if (payload.call) payload.call = { ...payload.call, eventId: ids.get(payload.call.eventId) };
  return { type, payload };
}

forEachRealSession("is replayed step by step in every dialect and window without a refusal", async ({ file }) => {
  const { ledger } = await testStore();
  await ledger.import(file, { session: "source" });
  const source = await ledger.session("source");
  const [configured] = await eventsOf(source, "session.configured");
  const messages = await eventsOf(source, ...MESSAGE_TYPES);
  for (const window of WINDOWS) {
    const provider = createProvider({ window, foreignSignatures: "accept", logBodies: false });
    const session = await ledger.session(`replay-${window}`, { ...configured?.payload, window });
    const ids = new Map();
    for (const event of messages) {
      for (const dialect of event.type === "model.responded" ? DIALECTS : []) {
        const context = await session.context(dialect, { params: PARAMS[dialect] });
        await sendTo(provider, dialect)(context.body, context).catch(() => {});
      }
      ids.set(event.id, (await session.append([await copyOf(source, event, ids)])).events[0].id);
    }
    expect(refusals(provider)).toEqual([]);
    const accepted = provider.requests.filter(({ status }) => status === 200);
    expect(accepted).toHaveLength(messages.filter(({ type }) => type === "model.responded").length * DIALECTS.length);
  }
});
