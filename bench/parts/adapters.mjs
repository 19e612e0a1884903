// The time that each adapter adds to a call whose whole history is resent every time.
import { spawn } from "node:child_process";
import { hash } from "node:crypto";
import { once } from "node:events";
import { join } from "node:path";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import OpenAI from "openai";
import { openLedger } from "runledger";
import { chat, SUBJECTS } from "../support/adapter-clients.mjs";
import { CLI, ROOT } from "../support/files.mjs";
import { median } from "../support/measure.mjs";
import { bareTable } from "../support/sqlite.mjs";
import { sourceText } from "../workload.mjs";

const [USUAL_TOKENS, LONG_TOKENS] = [100_000, 500_000];
/** The default policy would soon compact these histories, and leave less to send. */
const SETTINGS = { window: 1_000_000, policy: "when-full" };
/** The most that a call may take, as a multiple of the bare call. */
const GOALS = { "fetch, OpenAI Chat": 2, Gateway: 2.5 };
const WARM_UP = 30;
const CALLS = 100;

/** Alternating messages of source text, 2,000 characters each. */
function history(size) {
  const messages = [];
  for (let tokens = 0; tokens < size || messages.length % 2; ) {
    const content = sourceText(messages.length * 2000, 2000, 0);
    tokens += countTokens(content, { disallowedSpecial: new Set() });
    messages.push({ role: messages.length % 2 ? "assistant" : "user", content });
  }
  return messages;
}

const children = [];
async function startServer(...args) {
  const child = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "ignore"] });
  children.push(child);
  return JSON.parse((await once(child.stdout, "data"))[0]);
}

/** The median time of each arm. They take turns as their histories grow, so that a busy moment costs all alike. */
async function compare(arms, stream = false) {
  const runs = arms.map(({ call, tokens = USUAL_TOKENS }) => ({ call, messages: history(tokens), times: [] }));
  for (let round = 0; round < WARM_UP + CALLS; round++) {
    for (const { call, messages, times } of round % 2 ? runs : runs.toReversed()) {
      messages.push({ role: "user", content: `Question ${round}.` });
      let first = 0;
      const start = performance.now();
      await call(messages, stream && (() => (first ||= performance.now())));
      if (stream && !first) throw new Error("A stream gave no text.");
      if (round >= WARM_UP) times.push((stream ? first : performance.now()) - start);
      messages.push({ role: "assistant", content: "Noted." });
    }
  }
  return runs.map(({ times }) => median(times));
}

/** The least that recording a call takes: its body is parsed and hashed, and its message, request and answer are synced. */
function leastRecorder(url, insert) {
  const recording = async (input, init) => {
    insert.run(JSON.stringify(JSON.parse(init.body).messages.at(-1)));
    insert.run(hash("sha256", init.body));
    const response = await fetch(input, init);
    const answer = await response.text();
    insert.run(answer);
    return new Response(answer, response);
  };
  return chat(new OpenAI({ baseURL: `${url}/v1`, apiKey: "none", fetch: recording }));
}

export default async function adapters({ report, scratch }) {
  const store = join(scratch, "adapters");
  const ledger = await openLedger(store);
  const { db, insert } = bareTable(join(scratch, "adapters.db"));
  try {
    const { url } = await startServer(join(ROOT, "bench/children/canned-provider.mjs"));
    const flags = ["--upstream", url, "--port", "0", "--window", String(SETTINGS.window), "--store", store, "--json"];
    const { gateway } = await startServer(CLI, "serve", ...flags);

    /** For each size of history, the times of the bare call and of the recorded one. */
    async function measure(name, sizes, stream = false) {
      const [arms, sessions] = [[], []];
      for (const tokens of sizes) {
        const session = await ledger.session(`${name} ${sizes} ${tokens} ${stream}`, SETTINGS);
        const through = `${gateway}/s/${encodeURIComponent(session.id)}`;
        for (const way of [{ url }, { url, session, through }]) arms.push({ call: await SUBJECTS[name](way), tokens });
        sessions.push(session);
      }
      const times = await compare(arms, stream);
      for (const { id } of sessions) {
        const audit = await ledger.verify(id, { requests: true });
        if (!audit.ok || audit.sessions[0].requests !== WARM_UP + CALLS)
          throw new Error(`${name} did not record every request: ${JSON.stringify(audit)}`);
      }
      return sizes
        .map((_, at) => times.slice(2 * at, 2 * at + 2))
        .map(([bare, ours]) => ({ bare, ours, added: ours - bare }));
    }

    const rows = [];
    for (const name of Object.keys(SUBJECTS)) {
      const [{ bare, ours, added }] = await measure(name, [USUAL_TOKENS]);
      const [chunk] = await measure(name, [USUAL_TOKENS], true);
      rows.push({
        Adapter: name,
        "Bare call": bare,
        "Added to it": added,
        "Bare first chunk": chunk.bare,
        "Added to that": chunk.added,
      });
      if (!(name in GOALS)) continue;
      const goal = ["≤", GOALS[name]];
      report.target(`${name}: a call with 100,000 tokens`, {
        ours,
        other: bare,
        against: "bare call",
        unit: "ms",
        goal,
      });
      const [usual, long] = await measure(name, [USUAL_TOKENS, LONG_TOKENS]);
      report.target(`${name}: time added at 500,000`, {
        ours: long.added,
        other: usual.added,
        against: "at 100,000",
        unit: "ms",
        goal: ["≤", 5],
      });
    }
    const arms = [{ call: SUBJECTS["fetch, OpenAI Chat"]({ url }) }, { call: leastRecorder(url, insert) }];
    const [other, ours] = await compare(arms);
    report.target("Only parse, hash and three synced inserts", { ours, other, against: "bare call", unit: "ms" });
    report.table(`Adapters, medians of ${CALLS} calls in ms`, rows);
  } finally {
    db.close();
    for (const child of children) child.kill();
    await Promise.all([ledger.close(), ...children.map((child) => once(child, "close"))]);
  }
}
