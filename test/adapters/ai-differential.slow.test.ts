import { ledgerMiddleware, ledgerTools } from "@runledger/adapters/ai";
import { describe, expect, onTestFinished, test } from "vitest";
import { startProvider } from "../provider/index.ts";
import { refusals } from "../support/driver.ts";
import { asWritten } from "../support/faithful.ts";
import { eventsOf, testSession } from "../support/harness.ts";
import { load } from "./agents/ai-models.mjs";
import { CONVERSATIONS } from "./ai-conversations.ts";
import { PROGRAMS, reader } from "./ai-programs.ts";
import { runner } from "./ai-support.ts";

/** The ids and signatures that a provider makes up. It checks them itself when they come back. */
const ISSUED = /\b[a-z]+_\d+x\d{6}\b|[\w+/]{64,}={0,2}/g;

/** The bodies in an order, and with ids, that do not depend on timing. */
function comparable(bodies) {
  const texts = bodies.map((body) => {
    const seen = new Map();
    return JSON.stringify(body).replace(ISSUED, (id) => seen.get(id) ?? seen.set(id, `issued ${seen.size}`).get(id));
  });
  return texts.sort().map((text) => JSON.parse(text));
}

/** A conversation's messages, each as its words and calls. */
async function linesOf(session) {
  const textOf = (part) =>
    part.type === "call" ? `${part.name}${part.arguments}` : part.type === "text" ? part.text : [];
  const lines = [];
  for await (const {
    payload: { content },
  } of session.messages())
    lines.push(typeof content === "string" ? content : content.flatMap(textOf).join(" "));
  return lines;
}

async function outcomeOf(name, { major, vendor, streams, asAgent }, session) {
  const provider = await startProvider({ script: reader });
  onTestFinished(() => provider.close());
  // Later Claudes refuse prefill.
  const { sdk, model: bare } = await load(
    major,
    vendor,
    provider.url,
    name === "prefill" ? "claude-sonnet-4-5" : undefined,
  );
  const model = session ? sdk.wrapLanguageModel({ model: bare, middleware: ledgerMiddleware(session) }) : bare;
  const guard = (tools) => (session ? ledgerTools(session, tools) : tools);
  const runs = [];
  const { text } = await PROGRAMS[name]({ sdk, model, guard, runs, run: runner(sdk, model, streams, asAgent) });
  expect(refusals(provider)).toEqual([]);
  const bodies = provider.requests.map(({ raw }) =>
    session ? asWritten(JSON.parse(raw), { tools: [] }) : JSON.parse(raw),
  );
  return { text, runs: runs.sort(), bodies: comparable(bodies) };
}

const SETUPS = ["anthropic", "openai", "chat", "google"].flatMap((vendor, at) =>
  [6, 7]
    .flatMap((major) => [false, true].map((streams) => ({ vendor, major, streams, asAgent: at < 2 === streams })))
    // Outside CI half of them stand for all, which still meets each vendor in both versions and both modes.
    .filter(({ major, streams }) => process.env.CI || (at + major + Number(streams)) % 2 === 0),
);

describe.each(SETUPS)("AI SDK $major on $vendor, streaming: $streams, as ToolLoopAgent: $asAgent", (setup) => {
  // Gemini refuses prefill.
  const names = Object.keys(PROGRAMS).filter((name) => name !== "prefill" || setup.vendor !== "google");

  test.each(names)("the provider gets the same requests as without us: %s", async (name) => {
    const bare = await outcomeOf(name, setup);
    const { store, session } = await testSession();
    expect(await outcomeOf(name, setup, session)).toEqual(bare);

    const threads = await Promise.all((await session.threads()).map((thread) => session.thread(thread)));
    const [main, ...others] = await Promise.all([session, ...threads].map(linesOf));
    expect({ main, threads: others.sort() }).toEqual({ threads: [], ...CONVERSATIONS[name] });
    // A thread that was forked inherits its parent's requests.
    const requests = await Promise.all([session, ...threads].map((each) => eventsOf(each, "model.requested")));
    expect(new Set(requests.flat().map(({ id }) => id)).size).toBe(bare.bodies.length);
    const { ok, sessions } = await store.ledger.verify(undefined, { requests: true });
    expect([ok, sessions.reduce((sum, each) => sum + each.requests, 0)]).toEqual([true, requests.flat().length]);
  });
});
