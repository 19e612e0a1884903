import { parseRequest } from "@runledger/formats";
import { beforeAll, describe, expect, test } from "vitest";
import { exchange } from "../../packages/agent/src/send/exchange.ts";
import { hasTraffic, recordedExchanges } from "../support/traffic.ts";
import { createProvider } from "./index.ts";

/** Failures that no request shows: a model that does not exist, a link that cannot be fetched, a bad generation. */
const NOT_THE_REQUEST = /not_found|cannot fetch|tool_use_failed/i;

function replay({ dialect, path, body }) {
  const model = body.model ?? /models\/([^:]+)/.exec(path)?.[1];
  const provider = createProvider({ foreignSignatures: "accept" });
  return provider.send(dialect, body, { model, stream: false, compact: path.endsWith("/compact") });
}

/** What `attempt` throws for each of the exchanges for which it does. */
async function failures(exchanges, attempt) {
  const found = [];
  for (const each of exchanges) {
    try {
      await attempt(each);
    } catch (error) {
      found.push(`${each.name}: ${error.message}`);
    }
  }
  return found;
}

describe.skipIf(!hasTraffic)("exchanges recorded from real providers", { timeout: 120_000 }, () => {
  let accepted = [];
  let refused = [];
  beforeAll(() => {
    const all = recordedExchanges();
    accepted = all.filter(({ status }) => status === 200);
    refused = all.filter(({ status, text }) => status !== 200 && !NOT_THE_REQUEST.test(text));
    expect(Math.min(accepted.length, refused.length)).toBeGreaterThan(0);
  }, 60_000);

  test("the strict provider accepts each request that a real one accepted", async () => {
    expect(await failures(accepted, replay)).toEqual([]);
  });

  test("it refuses each request that a real one found fault with", async () => {
    expect(await failures(refused, (each) => expect(replay(each)).rejects.toMatchObject({ status: 400 }))).toEqual([]);
  });

  test("each accepted request parses", async () => {
    expect(await failures(accepted, ({ dialect, body }) => parseRequest(dialect, body))).toEqual([]);
  });

  test("each answer assembles and parses, unless its stream ends in the provider's error", async () => {
    const found = await failures(accepted, async ({ dialect, type, text }) => {
      const { error } = await exchange(dialect, () => new Response(text, { headers: { "content-type": type } }));
      expect(error?.name).toBe(/^event: error$/m.test(text) ? "ProviderError" : undefined);
    });
    expect(found).toEqual([]);
  });
});
