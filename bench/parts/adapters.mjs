// The time that each adapter adds to a call, with 100,000 tokens of context resent every time.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { openLedger } from "runledger";
import { SUBJECTS } from "../support/adapter-clients.mjs";
import { CLI, ROOT } from "../support/files.mjs";
import { median } from "../support/measure.mjs";
import { verdict } from "../support/report.mjs";
import { sourceText } from "../workload.mjs";

const CONTEXT_TOKENS = 100_000;
const TARGET_MS = 15;
const WARM_UP = 30;
const CALLS = 100;

/** Alternating messages of source text, 2,000 characters each. */
function history() {
  const messages = [];
  for (let tokens = 0; tokens < CONTEXT_TOKENS || messages.length % 2; ) {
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

/** The two arms take turns on the same growing history, so that a busy moment costs both alike. */
async function compare(arms, stream) {
  const messages = history();
  const times = arms.map(() => []);
  for (let round = 0; round < WARM_UP + CALLS; round++) {
    messages.push({ role: "user", content: `Question ${round}.` });
    for (const index of round % 2 ? [0, 1] : [1, 0]) {
      let first = 0;
      const start = performance.now();
      await arms[index](messages, stream && (() => (first ||= performance.now())));
      if (stream && !first) throw new Error("A stream gave no text.");
      if (round >= WARM_UP) times[index].push((stream ? first : performance.now()) - start);
    }
    messages.push({ role: "assistant", content: "Noted." });
  }
  return times.map(median);
}

export default async function adapters({ report, scratch }) {
  const store = join(scratch, "adapters");
  const ledger = await openLedger(store);
  try {
    const { url } = await startServer(join(ROOT, "bench/children/canned-provider.mjs"));
    const { gateway } = await startServer(
      CLI,
      "serve",
      "--upstream",
      url,
      "--port",
      "0",
      "--window",
      "200000",
      "--store",
      store,
      "--json",
    );
    const rows = [];
    for (const [name, subject] of Object.entries(SUBJECTS)) {
      const figures = [];
      for (const stream of [false, true]) {
        // The default policy would soon fold this history, and leave less to send.
        const session = await ledger.session(`${name} ${stream}`, { window: 200_000, policy: "when-full" });
        const through = `${gateway}/s/${encodeURIComponent(session.id)}`;
        const [bare, ours] = await compare([await subject({ url }), await subject({ url, session, through })], stream);
        const audit = await ledger.verify(session.id, { requests: true });
        if (!audit.ok || audit.sessions[0].requests !== WARM_UP + CALLS)
          throw new Error(`${name} did not record every request: ${JSON.stringify(audit)}`);
        figures.push({ bare, added: ours - bare, ratio: ours / bare });
      }
      const [call, chunk] = figures;
      const met = figures.every(({ added }) => added <= TARGET_MS);
      rows.push({
        Adapter: name,
        "Bare call": call.bare,
        Added: call.added,
        Ratio: call.ratio,
        "Bare first chunk": chunk.bare,
        "Added to it": chunk.added,
        [`≤ ${TARGET_MS} ms`]: verdict(met),
      });
    }
    report.table(`Adapters, medians of ${CALLS} calls in ms`, rows);
  } finally {
    for (const child of children) child.kill();
    await Promise.all([ledger.close(), ...children.map((child) => once(child, "close"))]);
  }
}
