import { textOf } from "@runledger/events";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { expect } from "vitest";
import { eventsOf, readAll, refOf, shown, testStore } from "../support/harness.ts";
import { forEachRealSession } from "../support/real-sessions.ts";
import { violations } from "../support/wire-rules.ts";

const DIALECTS = ["anthropic", "openai-chat"];

/** The text in a body, without the base64 of media and signatures, which is not billed as text. */
function textIn(value) {
  if (typeof value === "string") return /^[\w+/=:;,-]{200,}$/.test(value) ? "" : value;
  return typeof value === "object" && value !== null ? Object.values(value).map(textIn).join(" ") : "";
}

forEachRealSession("imports, fits 32,000 tokens, reads back, verifies and rebuilds", async (real) => {
  const store = await testStore();
  const imported = await store.ledger.import(real.file, { session: "s" });
  expect(imported).toMatchObject({
    toolCalls: real.toolCallOccurrences,
    toolResults: real.toolResultOccurrences,
    checkpoints: real.compactions,
  });

  const bodies = [];
  for (const id of ["s", ...imported.children]) {
    const session = await store.ledger.session(id);
    for (const dialect of DIALECTS) expect(violations(dialect, await session.render(dialect))).toEqual([]);
    await session.configure({ window: 32_000 });
    await session.fit();
    for (const dialect of DIALECTS) {
      const body = await session.render(dialect);
      expect(violations(dialect, body)).toEqual([]);
      expect(countTokens(textIn(body), { disallowedSpecial: new Set() })).toBeLessThan(32_000);
      bodies.push({ id, dialect, text: JSON.stringify(body) });
    }
    for (const event of await eventsOf(session, "tool.finished")) {
      expect(await readAll(session, refOf(event))).toBe(textOf(event.payload.content));
    }
  }
  expect((await store.ledger.verify()).findings).toEqual([]);

  const ledger = await store.reopen(store.deleteProjections);
  for (const { id, dialect, text } of bodies) expect(await shown(await ledger.session(id), dialect)).toBe(text);
});
