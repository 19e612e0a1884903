// Runs one scenario of one agent inside the isolation, and leaves a store and traffic.json in the folder.
//
//   agent ──▶ tap ──▶ gateway ──▶ scripted provider
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as pause } from "node:timers/promises";
import { DRIVERS } from "./drivers/index.mjs";
import { requireIsolation } from "./isolation.mjs";
import { scriptedModel } from "./model.mjs";
import { CLI, write } from "./program.mjs";
import { brokenRules, startProvider } from "./provider.mjs";
import { replayAgent } from "./replay.mjs";
import { INSTRUCTION, SCENARIOS } from "./scenarios.mjs";
import { startTap, TAP_HEADER } from "./tap.mjs";

const TIMEOUT_MS = 240_000;

/** `node` is the Node that the project was installed for, which its SQLite binding needs. */
async function startGateway(node, folder, upstream, window) {
  const args = ["--store", join(folder, "store"), "--json", "serve", "--port", "0", "--upstream", upstream];
  const child = spawn(node, [CLI, ...args, ...(window ? ["--window", String(window)] : [])], {
    stdio: ["ignore", "pipe", openSync(join(folder, "gateway.log"), "w")],
  });
  const exited = once(child, "exit");
  const { value } = await createInterface({ input: child.stdout })[Symbol.asyncIterator]().next();
  if (!value) throw new Error("The gateway did not start. See gateway.log.");
  return { url: JSON.parse(value).gateway, stop: () => child.kill() && exited };
}

requireIsolation();
const [agent, scenario, folder, gatewayNode] = process.argv.slice(2);
const driver = DRIVERS[agent];
const place = { home: join(folder, "home"), project: join(folder, "project"), log: join(folder, "agent.log") };
mkdirSync(join(place.home, "tmp"), { recursive: true });
write(join(place.project, driver.instructionsFile), `${INSTRUCTION}\n`);

const { tasks, play, window, compacts = true, replays } = SCENARIOS[scenario](driver, place);
// `replayAgent` runs this file again, under `runledger replay`.
if (process.env.RUNLEDGER_REPLAY_URL) {
  place.url = process.env.RUNLEDGER_REPLAY_URL;
  await play();
  process.exit();
}
const model = scriptedModel(tasks);
const provider = await startProvider({ script: model.script, window });
const gateway = await startGateway(gatewayNode, folder, provider.url, window);
const tap = await startTap(gateway.url);
place.url = tap.url;

const failure = await Promise.race([play(), pause(TIMEOUT_MS, "The agent did not finish in time.")]).catch(String);
await gateway.stop();
const unfinished = Object.keys(tasks).filter((task) => !model.finished.includes(task));
// A refusal is the agent's own doing if the request that it sent breaks the same rules.
for (const arrival of provider.requests.filter(({ refusal, dialect }) => refusal && dialect)) {
  const { body } = tap.requests[arrival.headers[TAP_HEADER]];
  arrival.sentMalformed = arrival.refusal === brokenRules(arrival.dialect, JSON.parse(body));
}
const traffic = { failure, unfinished, compacts, sent: tap.requests, arrived: [...provider.requests] };
const replayed = replays && !failure ? await replayAgent(gatewayNode, folder, place, driver.replay) : undefined;
write(join(folder, "traffic.json"), {
  ...traffic,
  replayed,
  sentInReplay: provider.requests.length - traffic.arrived.length,
});
process.exit();
