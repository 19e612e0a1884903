import { callsOf } from "@runledger/events";
import { expect, test } from "vitest";
import { SECRETS } from "../conversation/support.ts";
import { answer, call, DIALECTS, finish, say, testSession } from "../support/harness.ts";
import { messagesOf, text, trajectoryOf } from "./support.ts";

const KEY = `AKIA${"QWERTY12".repeat(2)}`;
const everyFormat = (ledger, options = {}) =>
  Promise.all([trajectoryOf(ledger, "s", options), ...DIALECTS.map((each) => messagesOf(ledger, each, "s", options))]);

async function argumentsOf(ledger) {
  const { parsed } = await messagesOf(ledger, "openai-chat");
  return parsed.messages.flatMap(({ content }) => callsOf(content)).map((each) => each.arguments);
}

test("every well-known kind of secret is masked wherever it stands, unless masking is off", async () => {
  const all = SECRETS.map((secret) => secret.text).join("\n");
  const tools = [{ name: "run", description: all, parameters: { type: "object", default: { all } } }];
  const { store, session } = await testSession({ system: all, tools });
  const native = { dialect: "anthropic", fields: { citations: [{ type: "char_location", cited_text: all }] } };
  const block = { type: "opaque", dialect: "anthropic", data: { type: "later_block", all } };
  await say(session, all);
  const content = [{ type: "reasoning", text: all }, { ...text(all), native }, block, call("run", { all })];
  await finish(session, await answer(session, content), 0, JSON.stringify({ all }));
  const pieces = SECRETS.flatMap((secret) => secret.pieces);
  for (const { json, masked, maskedKinds } of await everyFormat(store.ledger)) {
    expect(pieces.filter((piece) => json.includes(piece))).toEqual([]);
    expect(masked).toBeGreaterThanOrEqual(SECRETS.length);
    expect(maskedKinds).toEqual(expect.arrayContaining(["aws", "github", "private key"]));
  }
  for (const { json, masked } of await everyFormat(store.ledger, { mask: false })) {
    expect(pieces.filter((piece) => !json.includes(piece))).toEqual([]);
    expect(masked).toBe(0);
  }
});

test("arguments stay JSON with all their members and digits, and are untouched if they hold no secret", async () => {
  const { store, session } = await testSession();
  const line = "A".repeat(64);
  const [begin, end] = ["BEGIN", "END"].map((word) => `-----${word} RSA PRIVATE KEY-----`);
  const written = [
    '{ "plain": 1.0 }',
    `{"id":9007199254740993,"key":"${KEY}"}`,
    JSON.stringify({ headers: { Authorization: `Bearer ${"t0ken".repeat(6)}` } }),
    JSON.stringify({ before: `${begin}\nMII${line}\n${line}`, count: 2, after: end }),
    JSON.stringify({ [KEY]: true }),
  ];
  await say(session, "Go.");
  for (const each of written)
    await finish(session, await answer(session, [{ ...call("run"), arguments: each }]), 0, "ok");
  expect(await argumentsOf(store.ledger)).toEqual([
    written[0],
    '{"id":9007199254740993,"key":"[masked: aws]"}',
    '{"headers":{"Authorization":"Bearer [masked: token]"}}',
    JSON.stringify({ before: "[masked: private key]", count: 2, after: end }),
    '{"[masked: aws]":true}',
  ]);
  expect((await trajectoryOf(store.ledger)).json).toContain('{"id":9007199254740993,"key":"[masked: aws]"}');
});

test("a signature that looks like a key is left whole, and reasoning that was masked loses its signature", async () => {
  const { store, session } = await testSession();
  const signature = `Zm9v/${KEY}/YmFy`;
  const thought = (words, fields) => ({ type: "reasoning", text: words, native: { dialect: "anthropic", fields } });
  await say(session, "Go.");
  const sound = [thought("Hm.", { signature }), thought("", { type: "redacted_thinking", data: signature })];
  await answer(session, [...sound, text("One.")]);
  expect((await trajectoryOf(store.ledger)).masked).toBe(0);
  await say(session, "Again.");
  await answer(session, [thought(`The key is ${KEY}.`, { signature: "c3RhbGU=" }), text("Two.")]);

  const { body, omitted, masked } = await messagesOf(store.ledger, "anthropic");
  expect(body.messages[1].content).toMatchObject([{ thinking: "Hm.", signature }, { data: signature }, text("One.")]);
  expect(body.messages[3].content).toEqual([text("Two.")]);
  expect({ omitted, masked }).toEqual({ omitted: { reasoning: 1 }, masked: 1 });
  const { json, trajectory } = await trajectoryOf(store.ledger);
  expect(json).toContain(signature);
  expect(json).not.toContain("c3RhbGU=");
  expect(trajectory.steps[3].reasoning_content).toBe("The key is [masked: aws].");
});
