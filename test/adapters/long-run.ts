// The run that every adapter must complete. An agent is a program in agents/, which does the task of agents/job.mjs
// with a real client or framework and prints its final answer. To resume, it is simply started again.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startProvider } from "../provider/index.ts";
import { CLI } from "../support/cli.ts";
import { refusals } from "../support/driver.ts";
import { eventsOf, testStore } from "../support/harness.ts";

const PAGES = 60;

/** One client cannot send the header, so a summary request is known by its words. */
const isSummary = ({ text }) => /Write the notes (?:now|from which)/.test(text);

/** A model that goes only by what is in the request. */
function reader(request) {
  const { text, lastResults, toolNames } = request;
  const done = Math.max(0, ...[...text.matchAll(/PAGE (\d+)/g)].map(([, page]) => Number(page)));
  if (isSummary(request)) return { text: `Pages are being fetched in order, and the last was PAGE ${done}.` };
  const read = (ref) => ({ name: toolNames.find((name) => name.endsWith("Read")), input: { ref } });
  const last = lastResults.map((result) => result.text).join("\n");
  if (done < PAGES) {
    const next = { name: "fetch_page", input: { page: done + 1 } };
    // One batch mixes a call of Read with one of the caller's own.
    return { thinking: true, calls: done === 20 ? [read("ledger://history/6-9"), next] : [next] };
  }
  const [hit] = /(?<=result of fetch_page, )ledger:\/\/archive\/[^\]\s]+/.exec(last) ?? [];
  if (hit) return { thinking: true, calls: [read(hit)] };
  const [phrase] = /orchid-\d+/.exec(last) ?? [];
  return phrase
    ? { thinking: true, text: `The phrase is ${phrase}.` }
    : { thinking: true, text: "Let me look.", calls: [read("ledger://search?q=access phrase is")] };
}

const runsIn = ({ dir }) => readFileSync(join(dir, "runs.txt"), "utf8").trim().split("\n").map(Number);

/** `before` is a command that runs the agent, if one does. */
export function start(agent, env, before = []) {
  const child = spawn(process.execPath, [...before, join(import.meta.dirname, "agents", agent)], {
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"])
    child[name].on("data", (data) => Object.assign(output, { [name]: output[name] + data }));
  onTestFinished(() => child.kill("SIGKILL"));
  return { child, ended: once(child, "close").then(([code, signal]) => ({ code, signal, ...output })) };
}

/**
 * Declares the tests for one agent: streaming and not, each straight through and with a kill half-way. Each run is then
 * replayed from its export, in the other form. Its `tool` is "guarded", "unguarded", or "outside" behind a gateway.
 */
export function longRun(title, agent, env = {}, tool = "guarded") {
  const cases = [false, true].flatMap((streams) => [false, true].map((killed) => ({ streams, killed })));
  // Outside CI two of the four stand for all, which still covers each of the conditions.
  const chosen = cases.filter(({ streams, killed }) => process.env.CI || streams === killed);
  test.each(chosen)(
    `${title} completes the long run (streaming: $streams, killed half-way: $killed)`,
    async ({ streams, killed }) => {
      const store = await testStore();
      let victim = null;
      const script = (request) => {
        const reply = reader(request);
        if (!victim || reply.calls?.[0].input.page !== PAGES / 2 + 1) return reply;
        victim.kill("SIGKILL");
        return { die: true };
      };
      const provider = await startProvider({ window: 20_000, binding: true, script });
      onTestFinished(() => provider.close());
      const all = { ...env, PROVIDER_URL: provider.url, STORE: store.dir, STREAM: streams ? "1" : "" };
      if (killed) {
        const first = start(agent, all);
        victim = first.child;
        expect(await first.ended).toMatchObject({ signal: "SIGKILL" });
        victim = null;
      }
      const { code, stdout, stderr } = await start(agent, all).ended;
      expect(code, stderr).toBe(0);

      expect(refusals(provider)).toEqual([]);
      expect(stdout).toContain("The phrase is orchid-4217.");
      expect(runsIn(store)).toEqual(Array.from({ length: PAGES }, (_, index) => index + 1));
      const requests = provider.requests.filter((request) => !isSummary(request));
      expect(
        requests.filter(({ text, stream }) => text.match(/THE TASK/g)?.length !== 1 || stream !== streams),
      ).toHaveLength(0);
      // Thinking that no edit has voided must really go back, or binding would prove nothing.
      if (requests[0].dialect === "anthropic")
        expect(requests.some(({ raw }) => raw.includes('"signature"'))).toBe(true);

      const session = await store.ledger.session("long-run");
      expect(await eventsOf(session, "user.message", "context.rewound")).toMatchObject([{ type: "user.message" }]);
      expect(await session.openCalls()).toEqual([]);
      const report = await store.ledger.verify("long-run", { requests: true });
      const recorded = await eventsOf(session, "model.requested");
      expect(report).toMatchObject({ ok: true, sessions: [{ requests: recorded.length }] });
      expect(recorded.filter(({ payload }) => payload.purpose === "agent")).toHaveLength(requests.length);
      // Each process may end between recording a summary request and sending it.
      expect(killed ? [0, 1, 2] : [0, 1]).toContain(recorded.length - provider.requests.length);

      // After the kill, a program without guards sent none of its earlier steps. That was another run, with its own replay.
      const asked = await eventsOf(session, "model.requested", "model.responded");
      const lost = asked.find(
        ({ seq, payload }) => payload.attempt && !asked.some((each) => each.payload.request === seq),
      );
      const from = killed && tool !== "guarded" ? lost.seq + 1 : 1;
      const pages = from === 1 ? PAGES : PAGES / 2;
      const file = join(store.dir, "run.jsonl");
      await writeFile(file, store.ledger.export("long-run"));
      const sent = provider.requests.length;
      const command = tool === "outside" ? [CLI, "replay", file, "--from", `${from}`, "--", process.execPath] : [];
      const replayed = await start(agent, { ...all, REPLAY: file, FROM: from, STREAM: streams ? "" : "1" }, command)
        .ended;
      expect(replayed.code, replayed.stderr).toBe(0);
      expect(replayed.stdout).toContain("The phrase is orchid-4217.");
      const results = tool === "guarded" ? PAGES : 0;
      if (tool === "outside") expect(replayed.stderr).toContain(`Replayed ${pages + 1} requests`);
      else expect(replayed.stdout).toContain(JSON.stringify({ requests: pages + 1, results }));
      expect(provider.requests).toHaveLength(sent);
      expect(runsIn(store)).toHaveLength(PAGES + pages - results);
    },
  );
}
