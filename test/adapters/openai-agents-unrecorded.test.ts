import { Runner } from "@openai/agents";
import { expect, test } from "vitest";
import { ledgerProvider } from "../../packages/adapters/src/openai-agents/index.ts";
import { eventsOf } from "../support/harness.ts";
import { calling, inTurn, setUp } from "./openai-agents-support.ts";

async function underProvider(options = {}, config = (_bare) => ({})) {
  const world = await setUp({ script: inTurn(calling(1)), ...options });
  const modelProvider = ledgerProvider(world.session, { getModel: () => world.bare });
  const runner = new Runner({ modelProvider, ...config(world.bare) });
  const warnings = () => world.store.notices.filter(({ code }) => code === "model-not-recorded");
  return { ...world, warnings, ask: (fields) => runner.run(world.agentWith(fields), "Go.") };
}

test.each(["responses", "chat"])(
  "an agent with a bare %s model fails before it sends or runs anything",
  async (api) => {
    const { ask, bare, provider, runs } = await underProvider({ api });
    await expect(ask({ model: bare })).rejects.toThrow(/"a" has a Model object.*ledgerModel\(session, model\)/);
    expect([provider.requests, runs]).toEqual([[], []]);
  },
);

test("a model that is named or wrapped is recorded, with no warning", async () => {
  const { ask, model, session, runs, warnings } = await underProvider();
  await ask({ model: "gpt-5" });
  await ask({ model, tools: [] });
  expect([runs, warnings(), (await eventsOf(session, "model.responded")).length > 1]).toEqual([[1], [], true]);
});

test.each([
  ["model", [1]],
  ["bare", []],
])("a model of the caller's own around the %s one is warned of, and only recorded calls run", async (inner, ran) => {
  const world = await underProvider();
  const model = { getResponse: (request) => world[inner].getResponse(request) };
  await world.ask({ model }).catch((error) => expect(error.message).toContain("Wrap the model"));
  expect([world.runs, world.warnings()]).toMatchObject([ran, [{ level: "warning" }]]);
});

test("the runner's own Model object runs no wrapped tool", async () => {
  const { ask, runs } = await underProvider({}, (model) => ({ model }));
  await expect(ask({ model: undefined })).rejects.toThrow("Wrap the model");
  expect(runs).toEqual([]);
});

test("a wrapped tool that is not enabled stays hidden", async () => {
  const { ask, provider } = await underProvider({ work: { isEnabled: false }, script: inTurn() });
  await ask({ model: "gpt-5" });
  expect(JSON.stringify(provider.requests[0].body)).not.toContain('"work"');
});

test("a provider that was never asked for a model is warned of when the ledger closes", async () => {
  const { ask, bare, store, warnings } = await underProvider({ script: inTurn() });
  await ask({ model: bare, tools: [] });
  await ledgerProvider(await store.ledger.session("used"), { getModel: () => bare }).getModel("gpt-5");
  await store.ledger.close();
  expect(warnings()).toMatchObject([{ session: "s", message: expect.stringContaining("recorded nothing") }]);
});
