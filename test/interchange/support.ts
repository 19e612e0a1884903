import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseRequest } from "@runledger/formats";
import { exportAtif, exportMessages } from "@runledger/interchange";
import { expect } from "vitest";
import { violations } from "../provider/index.ts";
import { DIALECTS, testStore } from "../support/harness.ts";
import { atifViolations } from "./atif-rules.ts";

export const text = (words) => ({ type: "text", text: words });
const partsOf = (content) => (typeof content === "string" ? [text(content)] : content);

/** Writes a file below a store's folder, and gives its path. */
export function writeIn(store, name, data) {
  const path = join(store.dir, "files", name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof data === "string" || Buffer.isBuffer(data) ? data : JSON.stringify(data, null, 2));
  return path;
}

/** A session as a trajectory, which is checked against the specification. */
export async function trajectoryOf(ledger, id = "s", options = {}) {
  const exported = await exportAtif(ledger, id, options);
  const trajectory = JSON.parse(exported.json);
  expect(atifViolations(trajectory)).toEqual([]);
  return { ...exported, trajectory };
}

/** What a round trip must keep, read with no code of the exporter's: the messages, each result with its call. */
export async function conversationOf(ledger, id) {
  const session = await ledger.session(id, { create: false });
  const [said, answers] = [[], new Map()];
  const shown = (content) => partsOf(content).filter((part) => part.text !== "" || part.native);
  for await (const { id: eventId, type, payload, session: owner } of session.messages()) {
    const { content, call, outcome, usage, origin, stopReason } = payload;
    const entry = { type, content: shown(content), outcome, origin, stopReason, results: {} };
    if (call) answers.get(call.eventId).results[call.index] = entry;
    else said.push({ ...entry, usage: owner === session.uid ? usage : undefined });
    answers.set(eventId, said.at(-1));
  }
  return said;
}

async function usageOf(ledger, id) {
  return (await (await ledger.session(id)).status()).cost.total.usage;
}

/** Exports a session, imports that into an empty store, and checks that the conversations are the same. */
export async function roundTrip(ledger, id = "s") {
  const { json, trajectory } = await trajectoryOf(ledger, id, { mask: false });
  const store = await testStore();
  const warnings = [];
  const file = writeIn(store, "trajectory.json", json);
  const result = await store.ledger.import(file, { onWarning: (each) => warnings.push(each) });
  expect(warnings).toEqual([]);
  expect(result.session).toBe(id);
  for (const name of [id, ...result.children])
    expect(await conversationOf(store.ledger, name), name).toEqual(await conversationOf(ledger, name));
  expect(await usageOf(store.ledger, id)).toEqual(await usageOf(ledger, id));
  expect(await store.ledger.verify(id)).toMatchObject({ ok: true });
  expect(await store.ledger.import(file)).toMatchObject({ events: 0 });
  return { trajectory, result, copy: store.ledger };
}

/** Words that renderers and planners put into requests. */
const OURS =
  /"Continue\."|The conversation starts here|\[The tool|\[This call|This call was|is not shown|\[Attachment|\[Late result|was erased|ledger:\/\/|machine-written/;

/** The body as a request: with the user's next message, if it ends with an answer. */
export function asRequest(dialect, body) {
  const key = ["contents", "input", "messages"].find((name) => name in body);
  const next = dialect === "gemini" ? { parts: [{ text: "Thanks." }] } : { content: "Thanks." };
  const isAnswered = /assistant|model/.test(body[key].at(-1).role);
  return isAnswered ? { ...body, [key]: [...body[key], { role: "user", ...next }] } : body;
}

/** A session's messages in one dialect, checked to be valid and to hold no words of ours. */
export async function messagesOf(ledger, dialect, id = "s", options = {}) {
  const exported = await exportMessages(ledger, id, dialect, options);
  const body = JSON.parse(exported.json);
  // The strict provider refuses an empty Chat result, which stays empty here because any words would be ours.
  const empty = (body.messages ?? []).flatMap(({ role, content }, at) =>
    role === "tool" && content === "" ? `messages.${at}.content: blank text` : [],
  );
  expect(violations(dialect, asRequest(dialect, body)), dialect).toEqual(empty);
  expect(exported.json, dialect).not.toMatch(OURS);
  return { ...exported, parsed: parseRequest(dialect, body) };
}

/** Each text, call and result that a parsed request holds, as `role: words`. */
export function linesOf({ messages }) {
  return messages.flatMap(({ role, content }) =>
    partsOf(content).flatMap((part) => {
      if (part.type === "call") return `call: ${part.name} ${part.arguments}`;
      return part.type === "text" ? `${role}: ${part.text}` : `${role}: (${part.type})`;
    }),
  );
}

export async function expectLines(ledger, lines, id = "s") {
  for (const dialect of DIALECTS)
    expect(linesOf((await messagesOf(ledger, dialect, id)).parsed), dialect).toEqual(lines);
}
