// What a tool is given, and whose words the ledger and the model take for its result.
import { expect, test, vi } from "vitest";
import { answer, call, eventsOf, finish, say, shown, testSession } from "../support/harness.ts";

async function called(written = "{}") {
  const { session, store } = await testSession();
  const prompt = await say(session, "Go.");
  const step = await answer(session, [{ ...call("work"), arguments: written }]);
  return { session, store, prompt, step, ref: { eventId: step.id, index: 0 } };
}

test.each([
  "1234567890123456789",
  "-9007199254740993",
  "1234567890123456800",
  "10000000000000000000",
  "1.234567890123456789e18",
  "0.1234567890123456789",
  "1e999",
  "1e-999",
])("a call with the number %s does not run, and the model is told why", async (number) => {
  const { session, ref } = await called(`{"a":[{"id":${number}}]}`);
  const tool = vi.fn();
  expect(await session.runTool(ref, tool)).toMatchObject({ outcome: "not-run" });
  expect(tool).not.toHaveBeenCalled();
  expect(await shown(session)).toContain(`a number (${number}) that is too large or too precise`);
});

test("numbers that a double holds run, however they are written, and so do digits in a string", async () => {
  const written =
    '[9007199254740991,-0,0.0,1.50,1E+3,0.1,0.30000000000000004,6.022e23,1e18,5e-324,"\\"1234567890123456789"]';
  const { session, ref } = await called(written);
  expect(await session.runTool(ref, (input) => input)).toMatchObject({ outcome: "ok", value: JSON.parse(written) });
});

test("a link that a tool returns is data, unless it has a media type", async () => {
  const link = { type: "url", url: "https://example.com/page" };
  for (const [part, isImage] of [
    [link, false],
    [{ ...link, mediaType: "image/png" }, true],
  ]) {
    const { session, ref } = await called();
    await session.runTool(ref, () => [part]);
    const body = await shown(session);
    expect([body.includes(link.url), body.includes('"type":"image"')]).toEqual([true, isImage]);
  }
});

test("an operator's words are marked as such in the ledger and to the model", async () => {
  const { session, ref } = await called();
  await session.settle(ref, { outcome: "ok", content: "Paid." });
  expect(await eventsOf(session, "tool.finished")).toMatchObject([{ actor: "operator", payload: { settled: true } }]);
  expect(await shown(session)).toContain("The operator, not the tool, says:\\nPaid.");
});

test.each([
  ["tool.started", {}],
  ["tool.finished", { outcome: "ok", content: "Paid." }],
  ["approval.requested", {}],
  ["approval.resolved", { approved: true }],
])("`append` refuses a %s for a call that does not exist", async (type, rest) => {
  const { session, store, prompt, step, ref } = await called();
  const other = await answer(await store.ledger.session("other"), [call("work")]);
  const { seq } = session;
  for (const named of [{ ...ref, index: 1 }, { ...ref, eventId: prompt.id }, { ...ref, eventId: other.id }, null]) {
    const events = [
      { type: "custom", payload: { name: "first" } },
      { type, payload: { call: named, ...rest } },
    ];
    await expect(session.append(events as never)).rejects.toThrow("events[1].payload.call");
  }
  expect(session.seq).toBe(seq);
  await answer(session, "Later.");
  await store.ledger.erase("s", step.seq);
  expect(await finish(await store.ledger.fork("s", "fork"), step, 0, "Late.")).toHaveProperty("seq");
});
