// A regression test that needs no key and pays nobody. In a built clone:  npx vitest run examples
import { replaySession } from "runledger/replay";
import { expect, test, vi } from "vitest";
import { refundAgent } from "./refund-agent.mjs";

test("order A-17 is refunded as it was in production", async () => {
  const session = await replaySession(new URL("refund.jsonl", import.meta.url));
  const pay = vi.fn();

  const answer = await refundAgent(session, { pay, request: "Refund order A-17.", apiKey: "none" });

  expect(answer).toBe("I have refunded $25 for order A-17.");
  expect(pay).not.toHaveBeenCalled();
  await session.finish();
});
