import { expect } from "vitest";
import { testStore } from "../support/harness.ts";
import { forEachRealSession } from "../support/real-sessions.ts";
import { exported, requestsIn, tokensIn, total } from "./support.ts";

forEachRealSession(
  "exports as one whole trace, with the requests and tokens that `usage` reports",
  async ({ file }) => {
    const { ledger } = await testStore();
    await ledger.import(file, { session: "s" });
    const spans = await exported(ledger, "s", { content: true });
    const { rows } = await ledger.usage();
    const used = (name) => total(rows.map((row) => row[name]));
    expect(requestsIn(spans)).toHaveLength(used("requests"));
    expect(tokensIn(spans)).toEqual({
      input: used("inputTokens"),
      output: used("outputTokens"),
      cacheRead: used("cacheReadTokens"),
      cacheWrite: used("cacheWriteTokens"),
    });
    const ids = new Set(spans.map(({ spanId }) => spanId));
    expect(ids.size).toBe(spans.length);
    expect(spans.filter(({ parentSpanId }) => !ids.has(parentSpanId))).toHaveLength(Math.min(1, spans.length));
  },
);
