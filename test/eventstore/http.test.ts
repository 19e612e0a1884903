import { openLedger } from "@runledger/runtime";
import { expect, it, onTestFinished } from "vitest";
import { say, scratch } from "../ledger/support.ts";
import { at, outcome, testServer, until } from "../server/support.ts";
import { StandIn } from "./server.ts";

it("the HTTP API appends, streams, renders, forks, lists and verifies on EventStoreDB", async () => {
  const ledger = await openLedger((await StandIn.start()).url(), { projections: scratch(), onNotice: () => {} });
  onTestFinished(() => ledger.close());
  const { api } = await testServer({ store: { ledger } });
  expect(await api.ok("/health")).toEqual({ status: "ok" });
  await api.ok("/v1/sessions", { id: "team/é" });
  const stream = await api.subscribe(at("team/é", "events/stream"));

  const batch = { events: [say("Fix the build")], expectedSeq: 1, idempotencyKey: "first" };
  expect(await api.ok(at("team/é", "events"), batch)).toMatchObject({ seq: 2, repeated: false });
  expect(await api.ok(at("team/é", "events"), batch)).toMatchObject({ seq: 2, repeated: true });
  const stale = await api.post(at("team/é", "events"), { events: [say("Late")], expectedSeq: 1 });
  expect(outcome(stale)).toEqual([409, "conflict"]);
  await until(() => expect(stream.seqs()).toEqual([1, 2]));

  await api.ok(at("team/é", "fork"), { id: "retry" });
  const { body } = await api.ok(at("retry", "context"), { dialect: "openai-chat" });
  expect(body.messages).toEqual([{ role: "user", content: "Fix the build" }]);
  const { events } = await api.ok(at("retry", "events?order=desc"));
  expect(events.map(({ seq }) => seq)).toEqual([3, 2, 1]);
  const first = await api.ok("/v1/sessions?limit=1");
  const second = await api.ok(`/v1/sessions?after=${first.next}`);
  expect([...first.sessions, ...second.sessions].map(({ id }) => id)).toEqual(["team/é", "retry"]);
  expect(await api.ok(at("retry", "inspect"))).toMatchObject({ parent: { id: "team/é", seq: 2 } });
  expect(await api.ok("/v1/verify")).toMatchObject({ ok: true, findings: [] });
});
