import { openLedger } from "@runledger/runtime";
import { expect, onTestFinished, test } from "vitest";
import { fetchWorld, parameters } from "../adapters/fetch-clients.ts";
import { StandIn } from "../eventstore/server.ts";
import { scratch } from "../ledger/support.ts";
import { PARAMS, refusals } from "../support/driver.ts";
import { eventsOf, say, shown, words } from "../support/harness.ts";
import { holding, SECRET } from "./support.ts";

test.each([
  ["user.message", 0],
  ["user.message", 5],
  ["model.responded", 8],
  ["model.responded", 11],
  ["tool.finished", 1],
  ["tool.finished", 5],
  ["context.compacted", 0],
])("Anthropic's client goes on with bound thinking once %s %i is erased", async (type, index) => {
  const script = ({ purpose, lastResults }) =>
    purpose === "summary"
      ? { text: "The user has had several folders listed, and all went well." }
      : { thinking: true, ...(lastResults.length > 0 ? { text: "Listed." } : { calls: [{ name: "ls", input: {} }] }) };
  const { store, session, provider, anthropic } = await fetchWorld([], {
    provider: { binding: true, script },
    window: 6000,
  });
  const messages = [];
  const send = async (content) => {
    messages.push({ role: "user", content });
    const tools = [{ name: "ls", input_schema: parameters }];
    const reply = await anthropic.messages.create({ ...PARAMS.anthropic, messages, tools });
    messages.push({ role: "assistant", content: reply.content });
    return reply.content.at(-1);
  };
  const round = async (at) => {
    const own = (kind) => `${type === kind && at === index ? SECRET : "Nothing"} ${at}`;
    const { id } = await send(`${own("user.message")}\n${words(700, `ask${at}`)}`);
    await send([{ type: "tool_result", tool_use_id: id, content: own("tool.finished") }]);
  };
  for (let at = 0; at < 6; at++) await round(at);
  expect(await session.checkpoints()).not.toEqual([]);
  const events = (await eventsOf(session, type)).filter(({ payload }) => payload.purpose !== "summary");
  await store.ledger.erase("s", events[index].seq);
  for (let at = 6; at < 8; at++) await round(at);

  expect(refusals(provider)).toEqual([]);
  expect(await eventsOf(session, "context.rewound")).toEqual([]);
  expect(await eventsOf(session, "tool.finished")).toHaveLength(8);
  expect(holding(store.dir, SECRET)).toEqual([]);
  expect((await store.ledger.verify("s", { requests: true })).findings).toEqual([]);
});

test("EventStoreDB refuses to erase, and deletes a session that a fork goes on from", async () => {
  const ledger = await openLedger((await StandIn.start()).url(), { projections: scratch() });
  onTestFinished(() => ledger.close());
  const session = await ledger.session("s");
  const { seq } = await say(session, "Kept.");
  const fork = await ledger.fork("s", "fork");
  const last = await say(session, SECRET);
  await expect(ledger.erase("s", seq)).rejects.toMatchObject({ code: "unsupported" });
  const remains = [{ code: "unscavenged", message: expect.stringContaining("scavenge") }];
  expect(await ledger.delete("s")).toEqual({
    session: "s",
    events: last.seq,
    left: { forks: ["fork"] },
    kept: { throughSeq: last.seq, forks: ["fork"] },
    remains,
  });
  await expect(say(session, "More.")).rejects.toMatchObject({ code: "session_not_found" });
  expect(await shown(fork)).toContain("Kept.");
  expect((await ledger.verify()).findings).toEqual([]);
  expect(await ledger.expire({ olderThanMs: 0 })).toEqual([{ session: "fork", events: seq + 1, remains }]);
  expect((await ledger.verify()).sessions).toEqual([]);
});
