import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { decompress, unpack } from "@runledger/events";
import Sqlite from "better-sqlite3";
import { say, toolStep, work } from "../support/harness.ts";

export const SECRET = "sk-live-4f9a1c77e2b04d6f";

/** A model that repeats the secret whenever a request holds it, summaries too. */
export const parrot = async (body) => ({
  role: "assistant",
  stop_reason: "end_turn",
  content: [{ type: "text", text: JSON.stringify(body).includes(SECRET) ? `Noted ${SECRET}.` : "Nothing to note." }],
});
export const discreet = async () => ({
  role: "assistant",
  stop_reason: "end_turn",
  content: [{ type: "text", text: "Fine." }],
});
export const ask = (session, send = discreet) =>
  session.callModel("anthropic", send, { params: { model: "claude-opus-5-5", max_tokens: 500 } });

export function rowsOf(dir, file, query) {
  const db = new Sqlite(join(dir, file), { readonly: true });
  try {
    return db.prepare(query).raw().all();
  } finally {
    db.close();
  }
}

/** Every value that the two files hold: the bytes as they are stored, and as they read. */
export function storedValues(dir, files = ["ledger.db", "projections.db"]) {
  const of = (file, query, body) =>
    files.includes(file) ? rowsOf(dir, file, query).map(([bytes]) => body(bytes)) : [];
  const packed = [
    ...of("ledger.db", "SELECT record FROM events", (bytes) => unpack(bytes).at(-1)),
    ...of(
      "projections.db",
      "SELECT value FROM rows UNION ALL SELECT value FROM snapshots",
      (bytes) => unpack(bytes)[1],
    ),
    ...of("projections.db", "SELECT data FROM chunks", (bytes) => bytes),
  ];
  return packed
    .filter(({ length }) => length > 0)
    .map((bytes) => ({ bytes: Buffer.from(bytes), text: decompress(bytes).toString() }));
}

export const holding = (dir, text, files) => storedValues(dir, files).filter((value) => value.text.includes(text));

/** What to look for in a store's files once a text should be gone: the text, and each compressed value that holds it. */
export const tracesOf = (dir, text) => [text, ...holding(dir, text).map(({ bytes }) => bytes)];

/** The files of a store, WALs too, in which any of these bytes occur. It is for another process's store, or a closed one. */
export function filesWith(dir, ...needles) {
  return readdirSync(dir).filter((file) => {
    const bytes = readFileSync(join(dir, file));
    return needles.some((needle) => bytes.includes(needle));
  });
}

export const summariser = { dialect: "anthropic", params: { model: "claude-opus-5-5" }, send: parrot };

/** Gives a session a secret that is then sent, and summarised twice. */
export async function leakInto(session) {
  await say(session, "Check the environment.");
  const before = await ask(session);
  const [leak] = (await toolStep(session, [`API_KEY=${SECRET}`])).results;
  const holder = await ask(session);
  for (const label of ["a", "b"]) {
    await work(session, 8, 700, label);
    await session.compact();
  }
  await ask(session);
  return { leak, before, holder };
}

/** A Chat Completions response with this text. */
export const completion = (content) =>
  Response.json({ choices: [{ index: 0, finish_reason: "stop", message: { role: "assistant", content } }] });
