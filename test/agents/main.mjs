// npm run test:agents [-- AGENT… SCENARIO…]. See CONTRIBUTING.md.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { check } from "./checks/index.mjs";
import { DRIVERS } from "./drivers/index.mjs";
import { isolated, isolationProblem, SYSTEM_PATH } from "./isolation.mjs";
import { SCENARIOS } from "./scenarios.mjs";

const HERE = import.meta.dirname;
const SHOWN_PROBLEMS = 8;

function fail(message) {
  console.error(message);
  process.exit(2);
}

function node24() {
  const node = process.env.RUNLEDGER_AGENTS_NODE ?? process.execPath;
  const { stdout } = spawnSync(node, ["-p", "JSON.stringify([process.version, process.execPath])"]);
  const [version = "not a Node", path] = stdout?.length ? JSON.parse(stdout) : [];
  if (Number.parseInt(version.slice(1), 10) >= 24) return path;
  fail(`The agents need Node 24, and ${node} is ${version}. Set RUNLEDGER_AGENTS_NODE to the path of one.`);
}

/** Installs the agents unless their lock file is as it was last time. No install script runs. */
function install(node) {
  const lock = readFileSync(join(HERE, "package-lock.json"), "utf8");
  const stamp = join(HERE, "node_modules/.installed");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === lock) return;
  console.error("Installing the agents, which take about 1.5 GB.");
  const env = { ...process.env, PATH: `${dirname(node)}:${process.env.PATH}` };
  const args = ["ci", "--ignore-scripts", "--no-audit", "--no-fund"];
  if (spawnSync("npm", args, { cwd: HERE, env, stdio: "inherit" }).status !== 0) fail("The agents were not installed.");
  writeFileSync(stamp, lock);
}

const words = process.argv.slice(2);
const known = [...Object.keys(DRIVERS), ...Object.keys(SCENARIOS)];
const unknown = words.find((word) => !known.includes(word));
if (unknown) fail(`There is no agent or scenario "${unknown}". Choose from: ${known.join(", ")}.`);
const chosen = (all) => Object.keys(all).filter((name) => words.includes(name) || !words.some((word) => word in all));

if (process.platform !== "linux" || process.arch !== "x64") fail("The agents are run on Linux on x64 only.");
const problem = isolationProblem();
if (problem) fail(`No agent is run without namespaces of its own, which take \`unshare\` and \`ip\`: ${problem}`);
const node = node24();
install(node);

const root = mkdtempSync(join(tmpdir(), "runledger-agents-"));
let failed = false;
for (const scenario of chosen(SCENARIOS)) {
  const table = {};
  for (const agent of chosen(DRIVERS)) {
    const folder = join(root, `${agent}-${scenario}`);
    mkdirSync(folder);
    const command = isolated([node, join(HERE, "run.mjs"), agent, scenario, folder, process.execPath]);
    const { status } = spawnSync(...command, { env: { PATH: SYSTEM_PATH }, stdio: "inherit" });
    const { counts, problems } = status === 0 ? await check(scenario, folder) : { problems: ["The run broke off."] };
    table[agent] = { ...counts, problems: problems.length };
    for (const text of problems.slice(0, SHOWN_PROBLEMS)) console.error(`${agent}, ${scenario}: ${text}`);
    failed ||= problems.length > 0;
  }
  console.log(scenario);
  console.table(table);
}
if (failed) console.error(`The traffic, stores and logs are in ${root}`);
else rmSync(root, { recursive: true });
process.exitCode = failed ? 1 : 0;
