import { generateKeyPairSync } from "node:crypto";
import { join } from "node:path";
import axe from "axe-core";
import Database from "better-sqlite3";
import { expect } from "vitest";
import { answer, call, finish, say, words, work } from "../support/harness.ts";

export const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
export const LONG_LOG = `${words(20_000, "log")}\nthe NEEDLE is here\n${words(20_000, "rest")}\nthe last line`;
export const AWKWARD = 'say("C:\\temp\\日本語")';

const filler = (length) => "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7".repeat(8).slice(0, length);
const pem = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs8", format: "pem" });

/** Made-up secrets, each with the text that holds it. They are put together here, so that no scanner takes them for real. */
export const SECRETS = Object.entries({
  OpenAI: [`sk-${"proj"}-${filler(74)}T3Blbk${"FJ"}${filler(74)}`],
  "old OpenAI": [`sk-${filler(20)}T3Blbk${"FJ"}${filler(20)}`],
  Anthropic: [`sk-${"ant"}-api03-${filler(93)}AA`],
  "Anthropic OAuth": [`sk-${"ant"}-oat01-${filler(95)}`],
  Google: [`AI${"za"}${filler(35)}`],
  "AWS key id": [`AK${"IA"}${filler(16).toUpperCase()}`],
  "AWS secret": [`${filler(38)}/x`, (key) => `aws_secret_access_key = ${key}`],
  "AWS secret in JSON": [`${filler(38)}+y`, (key) => `{"SecretAccessKey": "${key}"}`],
  GitHub: [`gh${"p"}_${filler(36)}`],
  "fine-grained GitHub": [`github_${"pat"}_${filler(82)}`],
  Slack: [`xo${"xb"}-1234567890-1234567890123-${filler(24)}`],
  Stripe: [`sk_${"live"}_${filler(32)}`],
  npm: [`np${"m"}_${filler(36)}`],
  bearer: [`z${filler(30)}`, (key) => `Authorization: Bearer ${key}`],
  PostgreSQL: ["s3cr3tPgW0rd", (key) => `postgres://app:${key}@db.internal:5432/orders`],
  MongoDB: ["s3cr3tM0ngo", (key) => `mongodb+srv://app:${key}@cluster.internal/orders`],
  "SQL Server": ["s3cr3tSqlSrv", (key) => `Server=db;User Id=app;Password=${key};`],
  Redis: ["s3cr3tRed1s", (key) => `redis://:${key}@cache:6379`],
  "private key": [pem.trim()],
}).map(([name, [key, within = (text) => text]]) => ({
  name,
  text: within(key),
  /** Pieces of it, none of which may be left. */
  pieces: (key.startsWith("-") ? key.split("\n").slice(1, -2) : [key]).flatMap((line) => [
    line.slice(0, 16),
    line.slice(-10),
  ]),
}));

/** One call with its result. */
export async function run(session, name, input, result, outcome = "ok") {
  const step = await answer(session, [
    typeof input === "string" ? { type: "call", name, arguments: input } : call(name, input),
  ]);
  return { step, result: await finish(session, step, 0, result, outcome) };
}

/** A coding agent's session, with an edit, a long log, a picture, a subagent, a thread and each edit of the context. */
export async function recordChat(ledger, id = "chat") {
  const session = await ledger.session(id, {
    metadata: { cwd: "/repo" },
    summariser: () => "The cart was fixed.\nTests pass.",
  });
  const asked = await say(session, "Fix the **rounding** in the cart.");
  const edit = await answer(
    session,
    [
      { type: "reasoning", text: "Floats drift.\nCents would be safer." },
      { type: "text", text: "I will count in cents." },
      call("Edit", {
        file_path: "/repo/src/cart.ts",
        old_string: "start\nsum(prices)",
        new_string: `start\n${AWKWARD}`,
      }),
    ],
    { origin: { model: "claude-sonnet-4-5" }, usage: { inputTokens: 100_000, outputTokens: 10_000 } },
  );
  await finish(session, edit, 0, "Edited.");
  const log = await run(session, "Bash", { command: "npm test" }, LONG_LOG, "error");
  const picture = await run(session, "screenshot", {}, [{ type: "media", mediaType: "image/png", data: PIXEL }]);
  const task = await answer(session, [call("Task", { description: "Check the docs" })]);
  const helper = await ledger.session(`${id}.helper`, {
    metadata: { cwd: "/repo" },
    spawnedBy: { session: id, call: { eventId: task.id, index: 0 } },
  });
  await say(helper, "Bring the docs up to date.");
  await run(helper, "Write", { file_path: "/repo/docs/cart.md", content: "Prices are in cents.\n" }, "Written.");
  await answer(helper, "The docs now say cents.");
  await finish(session, task, 0, "Docs checked.");
  await work(session, 60, 30);
  const wrong = await say(session, "Ignore the needle, that was for another chat.");
  await session.append([
    { type: "context.excluded", payload: { seq: wrong.seq, reason: "wrong chat" } },
    { type: "model.failed", payload: { kind: "throttled", message: "Slow down." } },
  ]);
  await say(session, "Go on.");
  await session.compact();
  const last = await answer(session, "All done, with no needle left.");
  return { session, asked, edit, log, picture, task, wrong, last };
}

/** Changes the last byte of a stored record. Doing it again puts the record back. */
export function flip(dir, seq) {
  const db = new Database(join(dir, "ledger.db"));
  const { name } = db.pragma("table_info(events)").findLast(({ type }) => type === "BLOB");
  const { bytes } = db.prepare(`SELECT ${name} AS bytes FROM events WHERE seq = ?`).get(seq);
  const changed = Buffer.from(bytes);
  changed[changed.length - 3] ^= 0x55;
  db.prepare(`UPDATE events SET ${name} = ? WHERE seq = ? AND ${name} = ?`).run(changed, seq, bytes);
  db.close();
}

export async function expectAccessible(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ preload: false, resultTypes: ["violations"] }));
  expect(violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 200)}`))).toEqual([]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(
    page.viewportSize().width,
  );
}
