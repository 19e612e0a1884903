// Frameworks take a stream that ends cleanly in mid-answer for a whole answer, as when a proxy gives up.
// And they take a whole one for failed, or wait for ever, if its connection then resets or stays open.
import { once } from "node:events";
import { describe, expect, test } from "vitest";
import { eventsOf } from "../support/harness.ts";
import { agent } from "./ai-support.ts";
import * as langchain from "./langchain-setup.ts";
import * as openaiAgents from "./openai-agents-support.ts";

/** Each streams a run whose tool `work` adds to `runs`. */
const FRAMEWORKS = {};
for (const [major, vendor] of [
  [7, "anthropic"],
  [6, "openai"],
  [7, "chat"],
  [6, "google"],
]) {
  FRAMEWORKS[`AI SDK ${major} on ${vendor}`] = async (reply, runs) => {
    const { session, provider, steps, tools } = await agent(major, [reply], { vendor });
    return { session, provider, go: () => steps(true, { tools: tools({ work: (input) => runs.push(input) }) }) };
  };
}
for (const { api, streams } of langchain.MODES.filter((mode) => mode.streams)) {
  FRAMEWORKS[`LangChain${streams === true ? "" : "'s events"} on ${api}`] = async (reply, runs) => {
    const renamed = { ...reply, calls: reply.calls?.map((call) => ({ ...call, name: "pay" })) };
    const { session, provider, agent } = await langchain.setUp([renamed], {
      api,
      pay: (input) => String(runs.push(input)),
    });
    return { session, provider, go: () => langchain.run(agent, [{ role: "user", content: "Go." }], streams) };
  };
}
for (const api of ["chat", "responses"]) {
  FRAMEWORKS[`OpenAI Agents on ${api}`] = async (reply, runs) => {
    const [script, work] = [openaiAgents.inTurn(reply), { execute: (input) => String(runs.push(input)) }];
    const { session, provider, go } = await openaiAgents.setUp({ api, stream: true, script, work });
    return { session, provider, go: () => go("Go.") };
  };
}

async function stopReasons(session) {
  const reasons = [];
  for await (const { type, payload } of session.events())
    if (type === "model.responded") reasons.push(payload.stopReason);
  return reasons;
}

describe.each(Object.keys(FRAMEWORKS))("%s", (name) => {
  test("a stream that ends after a call, with no reason, is an interrupted answer whose calls never run", async () => {
    const runs = [];
    const reply = {
      ...openaiAgents.calling(1, 2),
      text: "On it.",
      endEarly: true,
      after: name.endsWith("google") ? 2 : 5,
    };
    const { session, go } = await FRAMEWORKS[name](reply, runs);
    await expect(go()).rejects.toThrow("ended before the answer was complete");
    for (const call of await session.openCalls()) await session.runTool(call, (input) => runs.push(input));
    expect(runs).toEqual([]);
    expect(await stopReasons(session)).toEqual(["error"]);
  });

  test("a whole stream whose connection resets or stays open is recorded as if it had closed", async () => {
    const outcomes = [];
    for (const after of [(response) => response.end(), (response) => response.socket.destroySoon(), () => {}]) {
      const [runs, closed] = [[], []];
      const { session, provider, go } = await FRAMEWORKS[name]({ ...openaiAgents.calling(1), text: "On it." }, runs);
      provider.afterStream = (response) => {
        closed.push(once(response, "close"));
        // The rest of the run is the same for all three.
        provider.afterStream = (next) => next.end();
        response.write("", () => after(response));
      };
      await go();
      await closed[0];
      const events = await eventsOf(session, "model.responded", "model.failed");
      const answers = events.map(({ payload: { stopReason, usage, content } }) => ({
        stopReason,
        counted: usage?.outputTokens > 0,
        parts: content?.map(({ type, text, arguments: written }) => [type, text, written]),
      }));
      outcomes.push({ runs, answers });
    }
    expect(outcomes[0]).toMatchObject({ runs: [{ n: 1 }], answers: [{ counted: true }, { stopReason: "end" }] });
    expect(outcomes.slice(1)).toEqual([outcomes[0], outcomes[0]]);
  });

  // That SDK's Responses model throws there, with or without the ledger.
  if (name === "OpenAI Agents on responses") return;
  test("a stream that ends at the output cap is not taken for a cut one", async () => {
    const { session, go } = await FRAMEWORKS[name]({ text: "It begins", stop: "length" }, []);
    await go();
    expect(await stopReasons(session)).toEqual(["length"]);
  });
});

test.each(Object.keys(FRAMEWORKS).filter((name) => /anthropic|chat/.test(name)))(
  "%s asks again after a stream that ends before any output",
  async (name) => {
    const { session, go } = await FRAMEWORKS[name]({ text: "Lost.", endEarly: true, after: 0 }, []);
    await go();
    expect(await stopReasons(session)).toEqual(["end"]);
  },
);
