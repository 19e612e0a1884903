import { expect, test } from "vitest";
import {
  answer,
  call,
  finish,
  png,
  readAll,
  refOf,
  say,
  shown,
  testSession,
  toolStep,
  words,
  work,
} from "../support/harness.ts";

const refsIn = (text, lead) => [...text.matchAll(new RegExp(`${lead} (ledger://[\\w/-]+)`, "g"))].map(([, ref]) => ref);

test.each([
  ["summarise", (ref) => ({ ref }), false],
  ["post_to_thread", (ref) => ({ text: ref }), false],
  ["read_notes", (ref) => ({ text: `${ref} has the log` }), false],
  ["read_file", (ref) => ({ path: ref }), true],
  ["LedgerRead", (ref) => ({ ref }), true],
])("the placeholder of a result of %s leads to what it hides", async (name, input, isPage) => {
  const { session } = await testSession({ window: 20_000 });
  await say(session, "Go.");
  const source = refOf((await toolStep(session, ["source"])).results[0]);
  const { results } = await toolStep(session, [words(20_000)], { name, input: input(source) });
  await session.fit();
  expect(refsIn(await shown(session), "Read all of it at")).toEqual([isPage ? source : refOf(results[0])]);
});

test("a part that a provider cannot take is named by a ref that can be read", async () => {
  const { session } = await testSession();
  await say(session, [{ type: "url", url: "https://films.example/a.mp4", mediaType: "video/mp4" }]);
  const [ref] = refsIn(await shown(session), "can be read at");
  expect(await readAll(session, ref)).toContain("https://films.example/a.mp4");
});

test("an excluded step takes with it a result that came after its call was closed", async () => {
  const { session } = await testSession();
  await say(session, "Go.");
  const step = await answer(session, [call("get")]);
  await answer(session, "Moving on.");
  const late = await finish(session, step, 0, "needle");
  await session.exclude(step.seq);
  await expect(session.read({ ref: refOf(late) })).rejects.toMatchObject({ code: "ref_not_found" });
  expect(await readAll(session, "ledger://search?q=needle")).toBe("No match.\n");
});

test("a search for a percent escape finds it as typed and as decoded", async () => {
  const { session } = await testSession();
  for (const text of ["my%20file.txt", "my file.txt", "my_file.txt"]) await say(session, text);
  const found = await readAll(session, "ledger://search?q=my%20file.txt");
  expect(found.match(/my.{1,3}file/g)).toEqual(["my file", "my%20file"]);
});

test("the media of an injected message whose text is bounded can be retired", async () => {
  const { session } = await testSession({ window: 30_000, policy: { maxRequestBytes: 350_000 } });
  const image = (fill) => png(64, 64, 150_000, fill);
  await say(session, "Go.");
  await say(session, [{ type: "text", text: words(20_000) }, image(1)], { origin: "injected" });
  await session.fit({ dialect: "anthropic" });
  await answer(session, "Seen.");
  await say(session, "Next.");
  await answer(session, "Ready.");
  await say(session, [image(2)]);
  const { reason, actions } = await session.fit({ dialect: "anthropic" });
  expect([reason, actions.map(({ type }) => type)]).toEqual(["no-pressure", ["retire-media"]]);
});

test("shortening a call's arguments never changes the digits of an id", async () => {
  const { session } = await testSession({ window: 11_000, policy: { pruneArguments: true } });
  await say(session, "Go.");
  const written = `{"id":1234567890123456789,"text":"${"long text ".repeat(900)}"}`;
  const step = await answer(session, [{ ...call("write"), arguments: written }]);
  await finish(session, step, 0, "ok");
  const binding = { sha256: "0".repeat(64), bytes: 0 };
  const items = [{ eventId: step.id, seq: step.seq, ...binding, reason: "arguments" }];
  await work(session, 1, 10);
  await session.append([{ type: "context.pruned", payload: { items } }]);
  expect(await shown(session, "openai-chat")).toContain("1234567890123456789");
});
